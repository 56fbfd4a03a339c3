"""OCR correction."""

import textwrap
from collections import Counter

import pytest

from tests.ingest.prose import load_paragraphs
from yearbert.corpus.documents import Document
from yearbert.ingest.cleaning.cleaner import DocumentCleaner
from yearbert.ingest.cleaning.config import CleaningConfig
from yearbert.ingest.skips import SkipReport


def clean_texts(texts, directory, year=1800, **parameters):
    cleaner = DocumentCleaner(CleaningConfig(**parameters), SkipReport(), directory)
    documents = cleaner.clean_documents(Document(text, year) for text in texts)
    return [document.text for document in documents]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in the har\nbor of the city", "in the harbor of the city"),
        ("in the con-\r\n\r\nference room", "in the conference room"),
        ("at the Zanzi\u00ad\nbarian port", "at the Zanzibarian port"),
        ("in the con- gress, pre- and post-war", "in the congress, pre- and post-war"),
        ("the New-\nYork and well-\nknown men", "the New-York and well-known men"),
        ("the truth may\nbe told in a\nlong tale", "the truth may be told in a long tale"),
        ("the \ufb01r\u017ft e\ufb00ort", "the first effort"),
        ("the fame man fhall be moft neceffary", "the fame man shall be most necessary"),
        (
            "the ship sank\n? ? ?-? \\m\nr, a\n1861.\nand so did\nit.",
            "the ship sank 1861. and so did it.",
        ),
    ],
)
def test_ocr_errors_are_corrected(tmp_path, text, expected):
    assert clean_texts([text], tmp_path) == [expected]


def test_long_s_is_corrected_only_up_to_the_configured_year(tmp_path):
    assert clean_texts(["it fhall be"], tmp_path, year=1850) == ["it fhall be"]
    corrected = clean_texts(["it fhall be"], tmp_path, year=1850, last_long_s_year=1850)
    assert corrected == ["it shall be"]


def test_clean_text_keeps_its_words_at_any_line_width(tmp_path):
    texts = load_paragraphs()[:100]
    wrapped_texts = [
        textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
        for width, text in enumerate(texts, start=12)
    ]
    expected_counts = Counter(" ".join(texts).split())
    actual_counts = Counter(" ".join(clean_texts(wrapped_texts, tmp_path, year=1900)).split())
    assert (expected_counts - actual_counts).total() < 0.001 * expected_counts.total()


def test_corrections_are_counted_and_tags_follow_their_words(tmp_path):
    document = Document("the ship sank\n? ? ?-? \\m\nin the har-\nbor", 1900)
    document = document._replace(tags="DET NOUN VERB SYM ADP DET NOUN NOUN")
    cleaner = DocumentCleaner(CleaningConfig(), SkipReport(), tmp_path)
    [cleaned] = cleaner.clean_documents([document])
    assert cleaned.text == "the ship sank in the harbor"
    assert cleaned.tags == "DET NOUN VERB ADP DET X"
    assert cleaner.counts == {"words rejoined": 1, "lines of debris dropped": 1}
