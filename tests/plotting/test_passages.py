"""Cropping a passage around its term."""

import pytest
from rich.cells import cell_len

from yearbert.plotting.passages import format_quotation

UNSEGMENTED_TEXT = "国家的发展" * 30 + "市场" + "改革" * 80
SEGMENTED_TEXT = "word " * 90 + "市场 " + "and " * 70


@pytest.mark.parametrize("max_lines", [1, 2])
@pytest.mark.parametrize("text", [UNSEGMENTED_TEXT, SEGMENTED_TEXT], ids=["no-spaces", "spaces"])
def test_cropped_quotation_contains_term_and_fits_width(text, max_lines):
    lines = format_quotation(text, "市场", line_width=80, max_lines=max_lines).splitlines()
    assert "市场" in "".join(lines)
    assert len(lines) == max_lines
    assert max(cell_len(line) for line in lines) <= 82


@pytest.mark.parametrize("term_offset", range(0, 60, 7))
def test_cropped_quotation_contains_the_term(term_offset):
    words = ["some words"] * term_offset + ["New-York"] + ["other words"] * (60 - term_offset)
    quotation = format_quotation(" ".join(words), "new york", 50, 2, "1900: ")
    assert "New-York" in quotation.replace("\n", "")
