"""Download of newspaper text, with an equal quota for each year."""

from yearbert.fetch.download import fetch

__all__ = ["fetch"]
