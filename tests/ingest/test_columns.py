"""Column names that the user specifies."""

import pytest

from tests.ingest.sample_files import (
    SAMPLE_FIELDS,
    format_sample_table,
    get_years,
    read_all_documents,
    read_fields,
    read_input,
    write_file,
    write_files,
)
from yearbert import YearbertError
from yearbert.ingest.columns import ColumnNames

MIXED_FILES = {"a.csv": "Jahr,Inhalt\n1850,Eins.\n", "1900.txt": "Two.", "study.json": "[]"}


def test_records_without_a_specified_column_fall_back_on_the_defaults(tmp_path):
    write_files(tmp_path, MIXED_FILES)
    documents = read_all_documents(tmp_path, column_names=ColumnNames(text="Inhalt", date="Jahr"))
    assert get_years(documents) == [1900, 1850]


def test_specified_column_that_no_record_has_is_an_error(tmp_path):
    write_files(tmp_path, MIXED_FILES)
    column_names = ColumnNames(text="Inhalt", date="Jahr", source="Blat")
    with pytest.raises(YearbertError, match="No record has a column 'Blat'"):
        read_input(tmp_path, column_names=column_names)


def test_unknown_field_is_rejected():
    with pytest.raises(YearbertError, match="and not 'year'"):
        ColumnNames.from_mapping({"year": "Jahr"})


def test_specified_date_column_overrides_a_year_column():
    record = {"text": "One.", "year": 2020, "printed": "1850-03-04"}
    documents = read_all_documents(record, column_names=ColumnNames(date="Printed"))
    assert get_years(documents) == [1850]


def test_table_is_read_once_its_encoding_and_columns_are_specified(tmp_path):
    table = format_sample_table(header=("Tag", "Blatt", "Inhalt"))
    path = write_file(tmp_path / "a.csv", table.encode("cp1252"))
    with pytest.raises(YearbertError, match="encoding='cp1252'"):
        read_input(path)

    _, skip_report = read_input(path, encoding="cp1252")
    assert "Tag,Blatt,Inhalt" in str(skip_report)

    column_names = ColumnNames(text="inhalt", date="tag", source="blatt")
    assert read_fields(path, encoding="cp1252", column_names=column_names) == SAMPLE_FIELDS
