"""Recovery from malformed quoting in CSV and TSV."""

from tests.ingest.sample_files import get_years, read_all_documents, read_input, write_file


def test_stray_quotes_in_unquoted_tsv_do_not_merge_rows(tmp_path):
    texts = ['"Open only', "plain", 'closed only"', '"Both" he said', '"Never closed']
    rows = "".join(f"{year}\t{text}\n" for year, text in enumerate(texts, start=1850))
    documents = read_all_documents(write_file(tmp_path / "a.tsv", f"year\ttext\n{rows}"))
    assert [document.text for document in documents] == texts


def test_unquoted_commas_are_preserved_if_text_is_the_last_column(tmp_path):
    documents = read_all_documents(write_file(tmp_path / "a.csv", "year,text\n1850,one,two\n"))
    assert [document.text for document in documents] == ["one,two"]


def test_row_with_extra_fields_is_skipped_if_text_is_not_the_last_column(tmp_path):
    _, skip_report = read_input(write_file(tmp_path / "a.csv", "text,year\nin,1849,1850\n"))
    assert skip_report.counts == {"more cells than the header names": 1}


def test_prose_after_a_stray_quote_is_not_parsed_as_a_row(tmp_path):
    table = 'year,text\n1850,"He said "go" and\nIn 1900, all was well."\n1860,Next.\n'
    documents, skip_report = read_input(write_file(tmp_path / "a.csv", table))
    assert get_years(documents) == [1850, 1860]
    assert "stray quotation mark" in str(skip_report)
