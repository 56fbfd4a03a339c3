"""A web page for a study. The page only renders: every number comes from the Python API."""
