"""Titles, and text widths in terminal columns."""

import pytest

from yearbert import YearbertError
from yearbert.plotting.style import check_figure_capacity, format_title, truncate_text


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (["wire"], "Drift of “wire”"),
        (["wire", "horse", "radio"], "Drift of “wire”, “horse” and “radio”"),
        (
            ["telegraph", "telephone", "wireless set"],
            "Drift of telegraph, telephone and wireless set",
        ),
        (["a long phrase"] * 4, "Drift of 4 terms"),
    ],
)
def test_title_drops_quotation_marks_and_then_terms_to_fit(terms, expected):
    assert format_title("Drift of", terms) == expected


def test_truncation_counts_chinese_character_as_two_columns():
    assert truncate_text("market", 7) == "market"
    assert truncate_text("市场经济改革", 7) == "市场经…"


def test_capacity_error_names_limit_and_count():
    check_figure_capacity(20, 20, "terms")
    with pytest.raises(YearbertError, match="20 terms at most, not 21"):
        check_figure_capacity(21, 20, "terms")
