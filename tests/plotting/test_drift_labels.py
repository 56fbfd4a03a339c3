"""The placement of labels in the drift figure."""

import itertools

import numpy as np
import pandas as pd
import pytest

from yearbert.plotting.drift import plot_drift


def create_coincident_curves(term_count):
    """Return a drift table whose curves are all equal, with a gap in the middle year."""
    terms = [f"$5 to $10 for a long phrase {index}" for index in range(term_count)]
    rows = itertools.product(terms, ["yearbert", "sgns"], [1850, 1900, 1950])
    table = pd.DataFrame(rows, columns=["term", "method", "year"])
    return table.assign(
        first_year=table["year"],
        last_year=table["year"],
        basis="",
        distance=np.where(table["year"] == 1900, np.nan, 0.1),
        low=0.0,
        high=0.05,
        uses=30,
        turn=1900.0,
    )


@pytest.mark.parametrize("term_count", [1, 5, 7])
def test_labels_lie_within_the_figure_and_do_not_overlap(term_count):
    figure = plot_drift(create_coincident_curves(term_count), "A corpus", "A note")
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for axes in figure.axes for text in axes.texts]
    assert len(boxes) == 4 * term_count  # A name and a change point, for each of two methods.
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
    assert np.isnan(figure.axes[0].lines[0].get_ydata()[1])
