"""Pages and their fragments, one module per area. They read; the JSON API makes changes."""
