"""Ranges of token positions."""

from typing import NamedTuple

import numpy as np


class Spans(NamedTuple):
    """Half-open ranges [start, end) in a token array, such as the occurrences of a term."""

    starts: np.ndarray
    ends: np.ndarray

    @property
    def size(self) -> int:
        """The number of spans."""
        return len(self.starts)

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def take(self, selection: np.ndarray) -> "Spans":
        """Select spans by an array of indexes or a boolean mask."""
        return Spans(self.starts[selection], self.ends[selection])

    def list_positions(self) -> np.ndarray:
        """Return every position of every span, concatenated in order."""
        lengths = self.lengths
        offsets = self.ends - lengths.cumsum()
        return np.arange(lengths.sum()) + np.repeat(offsets, lengths)
