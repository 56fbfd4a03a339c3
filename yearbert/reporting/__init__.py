"""Presentations: `outline` runs the analyses, and `pptx` or `html` renders the sections."""
