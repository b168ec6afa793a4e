"""Users, tokens, stored secrets, and what a team's columns may reach."""
