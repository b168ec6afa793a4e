"""What the studio can do, with no HTTP in it. Pages and the JSON API both call these."""
