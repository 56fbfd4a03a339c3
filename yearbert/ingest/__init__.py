"""Turn input files into a study's corpus. `pipeline.py` runs the steps in order."""
