"""Text files."""

from tests.ingest.sample_files import get_years, read_input, write_files


def test_null_padding_is_not_classified_as_binary(tmp_path):
    padded_text = "Some words. " * 20 + "\0" * 6
    write_files(tmp_path, {"1850.txt": padded_text, "1860.txt": "x\0\0\0" * 20})
    documents, skip_report = read_input(tmp_path)
    assert get_years(documents) == [1850]
    assert list(skip_report.first_locations.values()) == ["1860.txt"]
