"""The prepared corpus: token arrays, an inverted index, excerpt metadata and filtered views."""
