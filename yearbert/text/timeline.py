"""The normalized time axis on which curves and year embeddings are smoothed."""

import numpy as np
from numpy.typing import ArrayLike

MAX_BIN_COUNT = 32
# Longer gaps are shortened, so that one misdated document cannot squeeze the rest into one bin.
MAX_GAP_TO_MEDIAN_RATIO = 10
RBF_WIDTH = 0.8  # The standard deviation of a basis function, in units of their spacing.


class Timeline:
    """Maps years to time coordinates from 0 to 1, and groups them into narrow bins.

    Attributes:
        years_with_text: The distinct years that the corpus has, sorted.
        years: Every year from the first to the last. The model has a token for each.
        bin_coordinates: The mean time coordinate of each bin.
    """

    def __init__(self, years_with_text: ArrayLike) -> None:
        self.years_with_text = np.unique(years_with_text).astype(np.int64)
        self.years = np.arange(self.years_with_text[0], self.years_with_text[-1] + 1)

        gaps = np.diff(self.years_with_text)
        clipped_gaps = np.minimum(gaps, MAX_GAP_TO_MEDIAN_RATIO * np.median(gaps))
        offsets = np.concatenate([[0], clipped_gaps.cumsum()])
        self._coordinates = offsets / offsets[-1]

        grid_indexes = np.rint(self._coordinates * (MAX_BIN_COUNT - 1))
        _, self._bin_indexes = np.unique(grid_indexes, return_inverse=True)
        coordinate_sums = np.bincount(self._bin_indexes, self._coordinates)
        self.bin_coordinates = coordinate_sums / np.bincount(self._bin_indexes)

    def normalize_years(self, years: ArrayLike) -> np.ndarray:
        """Return the time coordinate, from 0 to 1, of each of `years`."""
        return np.interp(np.asarray(years), self.years_with_text, self._coordinates)

    def find_bin_indexes(self, years: np.ndarray) -> np.ndarray:
        """Return the bin of each of `years`, all of which must have text."""
        return self._bin_indexes[np.searchsorted(self.years_with_text, years)]

    def build_rbf_basis(self, max_size: int) -> np.ndarray:
        """Return Gaussian radial basis functions, (years, size), with rows that sum to 1."""
        size = min(max_size, len(self.years_with_text))
        offsets = self.normalize_years(self.years)[:, None] - np.linspace(0, 1, size)
        activations = np.exp(-0.5 * (offsets * (size - 1) / RBF_WIDTH) ** 2)
        return activations / activations.sum(axis=1, keepdims=True)
