"""Parsing of years and dates, in values and in paths."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ingest.sample_files import read_input, write_files
from tests.properties import seeded
from yearbert.ingest.dates import normalize_date, parse_year

SUPPORTED_DATES = st.dates(date(1000, 1, 1), date(2199, 12, 31))
FULL_DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%Y%m%d", "%b. %d, %Y"]
ALL_DATE_FORMATS = [
    *FULL_DATE_FORMATS,
    "%Y-%m-%dT10:30:00.1999+1100",
    "%Y.0",
    "%Y%m%d01",
    "%Y%m%d103000",
    "%A, %dth %B %Y",
    "%Y%m",
]


@seeded
@given(SUPPORTED_DATES, st.sampled_from(ALL_DATE_FORMATS))
def test_year_is_parsed_from_every_date_format(value, date_format):
    assert parse_year(value.strftime(date_format)) == value.year


@seeded
@given(SUPPORTED_DATES, st.sampled_from(FULL_DATE_FORMATS))
def test_date_is_normalized_to_iso_unless_ambiguous(value, date_format):
    text = value.strftime(date_format)
    is_ambiguous = "/" in date_format and value.day <= 12 and value.day != value.month
    expected = text if is_ambiguous else value.isoformat()
    assert normalize_date(text, value.year) == expected


@pytest.mark.parametrize("value", ["1,861", "1861,0", "03091861", "c. 1861", "[1861?]"])
def test_year_is_parsed_from_spreadsheet_and_catalogue_notation(value):
    assert parse_year(value) == 1861


@pytest.mark.parametrize("value", [None, "", "3/9/61", "1850-1860", 18930, True, "nan", -1850])
def test_missing_or_ambiguous_year_is_none(value):
    assert parse_year(value) is None


@pytest.mark.parametrize(
    ("relative_path", "expected_date"),
    [
        ("1893.txt", "1893"),
        ("Herald 1893-05-01 p2.TXT", "1893-05-01"),
        ("herald_18930501_0002.txt", "1893-05-01"),
        ("1893/05/01/1.txt", "1893-05-01"),
        ("1893/1571.txt", "1893"),
        ("1890s/1893_1200.txt", "1893"),
        ("1850-1899/herald-1893/a.txt", "1893"),
        ("1890/1893.txt", "1893"),
        ("1996/rfc2003.txt", "1996"),
        ("1890/herald1893.txt", "1893"),
        ("rfc1453_1993.txt", "1993"),
        ("herald1893.txt", "1893"),
        ("texts-20240115T103000Z-001/1850.txt", "1850"),
        ("export_2024-01-15/herald 1850.txt", "1850"),
        ("2024-01-15/a.txt", "2024-01-15"),
    ],
)
def test_text_file_is_dated_by_its_path(tmp_path, relative_path, expected_date):
    directory = write_files(tmp_path / "thesis-2024", {relative_path: "Some words."})
    documents, _ = read_input(directory)
    assert [document.date for document in documents] == [expected_date]


@pytest.mark.parametrize(
    "relative_path", ["1850/1949.txt", "1875/1880.txt", "task2020/a.txt", "1850-1899/0042.txt"]
)
def test_text_file_with_missing_or_ambiguous_path_date_is_skipped(tmp_path, relative_path):
    directory = write_files(tmp_path / "thesis-2024", {relative_path: "Some words."})
    documents, skip_report = read_input(directory)
    assert documents == []
    assert "no date" in str(skip_report)
