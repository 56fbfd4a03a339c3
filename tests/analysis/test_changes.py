"""`Study.changes`: the ranking, its p and q values, and the flag for a confounding source."""

import string

import numpy as np
import pytest

from tests.synthetic import CHANGE_YEAR, create_toy_documents
from yearbert import Study

HALVES = ("1850-1899", "1900-1950")


def garble_text(text, rng):
    """Delete, substitute or split after half of the characters of `text`."""
    characters = list(text)
    for index in np.flatnonzero(rng.random(len(text)) < 0.5):
        substitute = rng.choice(list(string.ascii_lowercase))
        characters[index] = rng.choice(["", substitute, f"{text[index]} ", f"{text[index]}."])
    return "".join(characters)


@pytest.mark.parametrize("method", ["yearbert", "passages", "sgns"])
def test_changed_word_ranks_first_with_few_false_positives(trained_study, method):
    table = trained_study.changes(HALVES, method=method).table
    assert table["term"][0] == "wire"
    assert table["score"].is_monotonic_decreasing
    assert (table["p"] < 0.05).mean() < 0.15
    assert table["p"][0] < 0.05
    assert not table["source_change"][0]

    # The Benjamini-Hochberg adjustment, from its definition.
    p_values = np.sort(table["p"])
    scaled_p_values = p_values * len(p_values) / np.arange(1, len(p_values) + 1)
    expected = np.minimum.accumulate(scaled_p_values[::-1])[::-1]
    np.testing.assert_allclose(np.sort(table["q"]), expected)


def test_term_file_with_bom_and_crlf_gets_a_row_per_term(trained_study, tmp_path):
    path = tmp_path / "terms.txt"
    path.write_bytes('\ufeffzebra\r\n\r\n"Iron Road"\r\n radio \r\nWIRE,\r\nnull\r\n'.encode())
    result = trained_study.changes((("1900", "1999"), (1800, 1899)), terms=path)
    table = result.table.set_index("term")
    assert table.index.tolist() == ["WIRE", "Iron Road", "zebra", "radio", "null"]
    assert table["score"].notna().tolist() == [True, True, False, False, False]
    assert table.loc["radio", "uses_before"] == 0
    assert table.loc["radio", "uses_after"] > 0


def test_change_confounded_with_a_new_source_is_flagged(tmp_path):
    old_source = [
        {"year": document.year, "text": document.text, "source": "Old"}
        for document in create_toy_documents()
    ]
    new_source = [
        {"year": document.year, "text": document.text.replace("verdict", "horse"), "source": "New"}
        for document in create_toy_documents(80, seed=1)
        if document.year >= CHANGE_YEAR
    ]
    study = Study.prepare(old_source + new_source, tmp_path)

    table = study.changes(HALVES, method="sgns").table.set_index("term")
    assert (table.loc[["horse", "wire"], "p"] < 0.05).all()
    assert table.loc[["horse", "wire"], "source_change"].tolist() == [True, False]
    assert table.loc["horse", "source"] == "New"

    table = study.within(sources="old").changes(HALVES, method="sgns").table.set_index("term")
    assert table.loc["horse", "p"] > 0.05
    assert table.loc["wire", "p"] < 0.05


def test_ocr_noise_and_proper_nouns_are_not_ranked(tmp_path):
    rng = np.random.default_rng(0)

    def add_noise(text):
        garbled = garble_text("merchant banker financed cargo market senate statute", rng).split()
        text = text.replace("message", "mes sage", 1).replace("rancher", "Smith")
        return f"{text} In 1850 {' '.join(garbled[:4])} tbe {' '.join(garbled[4:])}."

    records = [
        {"year": document.year, "text": add_noise(document.text)}
        for document in create_toy_documents(80)
    ]
    ranked_words = set(Study.prepare(records, tmp_path).changes(method="sgns").table["term"])
    assert ranked_words >= {"wire", "horse", "letter"}
    assert not ranked_words & {"mes", "sage", "tbe", "1850", "smith"}


def test_one_document_per_period_is_ranked_with_a_warning(tmp_path):
    documents = create_toy_documents()
    earlier_texts = [document.text for document in documents if document.year < CHANGE_YEAR]
    later_texts = [document.text for document in documents if document.year >= CHANGE_YEAR]
    records = [
        {"year": 1875, "text": " ".join(earlier_texts)},
        {"year": 1925, "text": " ".join(later_texts)},
    ]
    result = Study.prepare(records, tmp_path).changes(method="sgns")
    assert result.table["term"][0] == "wire"
    assert "only 1 and 1 documents" in result.notes[0]
