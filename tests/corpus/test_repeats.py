"""Detection of duplicate contexts."""

import numpy as np

from yearbert.corpus.documents import Document
from yearbert.corpus.repeats import find_repeated_contexts
from yearbert.corpus.search import search_phrase
from yearbert.ingest.builder import build_corpus


def test_reprint_is_detected_despite_punctuation_and_ocr_errors():
    is_repeat_by_text = {
        "Papers delivered by mail, extra for postage one year, 25 cts.": False,
        "The postage on this letter was never paid by anyone.": False,
        "papers delivcrcd by mail; extra for POSTAGE. Advertising rates follow.": True,
        "By mail, cxtra tor postage one year 25 cts.": True,
        "The postage on a book is higher.": False,
        "Postage.": False,
        "Postage!": False,
    }
    # With five copies, the tokenizer learns each word as a single token.
    texts = list(is_repeat_by_text) * 5
    corpus = build_corpus(Document(text, 1850 + index) for index, text in enumerate(texts))
    occurrences = search_phrase(corpus, ["postage"]).take(np.arange(len(is_repeat_by_text)))
    assert find_repeated_contexts(corpus, occurrences).tolist() == list(is_repeat_by_text.values())
