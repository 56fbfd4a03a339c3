"""Deduplication of advertisements and reprints."""

import numpy as np
import pytest

from tests.ingest.prose import add_ocr_noise, load_paragraphs
from yearbert import Study
from yearbert.corpus.io import load_corpus
from yearbert.corpus.search import search_phrase

ADVERTISEMENT = (
    "Pemberton's celebrated Elixir cures coughs, colds, croup and every complaint of the lungs. "
    "Beware of imitations, and see that the signature is on the wrapper. Sold by all druggists at "
    "fifty cents a bottle, or six bottles for two dollars."
)


@pytest.mark.parametrize("is_embedded", [False, True])
def test_noisy_advertisement_rarely_survives_and_stays_in_one_split(tmp_path, is_embedded):
    rng = np.random.default_rng(0)
    paragraphs = load_paragraphs()
    copies = [add_ocr_noise(ADVERTISEMENT, rng) for _ in range(2000)]
    if is_embedded:
        triples = zip(copies, paragraphs, copies[1000:], strict=False)
        texts = [" ".join(triple) for triple in triples]
    else:
        texts = copies + paragraphs
    records = ({"text": text, "year": 1850 + index % 40} for index, text in enumerate(texts))
    study = Study.prepare(records, tmp_path / "study")

    info = study.info()
    assert info["documents"] + sum(info["skipped"].values()) == len(texts)
    assert info["words"] > 0.97 * sum(len(text.split()) for text in paragraphs)
    corpus = load_corpus(study.path / "corpus")
    for word in ("pemberton", "croup", "wrapper", "bottles"):
        excerpt_indexes = corpus.find_excerpt_indexes(search_phrase(corpus, [word]).starts)
        assert len(excerpt_indexes) <= 20
        assert len(set(corpus.held_out_mask[excerpt_indexes])) <= 1


def test_only_the_earliest_copy_is_preserved_unless_keep_repeats_is_set(tmp_path):
    records = [
        {"text": ADVERTISEMENT, "year": 1870},
        {"text": ADVERTISEMENT, "year": 1850},
        {"text": "Other news.", "year": 1860},
    ]
    deduplicated = Study.prepare(records, tmp_path / "deduplicated")
    assert list(deduplicated.info()["years"]) == ["1850", "1860"]
    complete = Study.prepare(records, tmp_path / "complete", keep_repeats=True)
    assert complete.info()["documents"] == 3
