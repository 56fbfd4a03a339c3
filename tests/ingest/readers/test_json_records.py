"""The nested JSON of American Stories and newswire."""

import json

from tests.ingest.sample_files import create_tar, read_all_documents, write_file


def read_text_and_metadata(path):
    return [
        (document.text, document.date, document.source, document.state, document.page)
        for document in read_all_documents(path)
    ]


def test_american_stories_articles_inherit_the_metadata_of_their_scan(tmp_path):
    scan = {
        "lccn": {"title": "The Star", "state": "Ohio"},
        "page_number": "3",
        "full articles": [{"headline": "FIRE", "article": "It burned."}, {"article": "Sold."}],
    }
    member_name = "faro_1940/1940-01-02_pna_sn83030214_no_reel_1940010201_0773.json"
    path = write_file(tmp_path / "a.tar", create_tar({member_name: json.dumps(scan)}))
    assert read_text_and_metadata(path) == [
        ("FIRE\n\nIt burned.", "1940-01-02", "The Star", "Ohio", "3"),
        ("Sold.", "1940-01-02", "The Star", "Ohio", "3"),
    ]


def test_newswire_article_has_its_cleaned_text_and_nested_metadata(tmp_path):
    article = {
        "year": 1880,
        "dates": ["Feb-23-1880"],
        "article": "Raw",
        "cleaned_article": "Clean",
        "newspaper_metadata": [{"newspaper_title": "The Sun", "newspaper_state": "Utah"}],
    }
    path = write_file(tmp_path / "a.json", json.dumps([article]))
    assert read_text_and_metadata(path) == [("Clean", "1880-02-23", "The Sun", "Utah", "")]
