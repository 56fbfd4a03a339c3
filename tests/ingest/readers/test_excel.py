"""Excel workbooks."""

from datetime import datetime

import openpyxl

from tests.ingest.sample_files import read_fields


def test_header_is_detected_below_a_title_and_on_a_later_sheet(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the text"])
    sheet = workbook.create_sheet()
    rows = [
        ["Articles"],
        [],
        [None, "Date", "Text"],
        [None, datetime(1901, 2, 3), "One."],
        [],
        [None, 1665, "Two."],
    ]
    for row in rows:
        sheet.append(row)
    workbook.save(tmp_path / "A.XLSX")

    expected = [(1901, "1901-02-03", "", "One."), (1665, "1665", "", "Two.")]
    assert read_fields(tmp_path / "A.XLSX") == expected
