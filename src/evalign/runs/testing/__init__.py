"""Testing agents against cases: running, reusing, summarising and comparing."""
