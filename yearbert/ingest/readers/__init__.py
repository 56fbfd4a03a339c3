"""Input formats. Each has a module with a reader, which `registry.py` selects by file suffix."""

from yearbert.ingest.readers.inputs import Input, read_documents

__all__ = ["Input", "read_documents"]
