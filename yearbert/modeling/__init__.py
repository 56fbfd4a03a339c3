"""The masked language model: its sizes, forward pass, files, and the encoders built on it."""
