"""Benchmarks. Run each from the root of the source tree, as `python -m benchmarks.NAME`."""
