"""The study directory: its file format, atomic writes, checksums and cache."""
