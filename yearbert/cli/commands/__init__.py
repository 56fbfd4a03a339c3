"""Each command is a `run_*` function, followed by the `_format_*` function of its tables."""
