"""Agent runs as ordered steps: recording them and reading them from files."""
