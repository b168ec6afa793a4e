"""Agent runs as ordered steps: reading and writing them, and hiding their credentials."""
