"""Results rendered for terminals, browsers, spreadsheets and CI."""
