"""Testing agents against cases: running them, reusing traces and storing the results."""
