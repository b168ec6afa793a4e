"""Test runs rendered for terminals, browsers, spreadsheets and CI."""
