"""The selection of inoffensive quotations."""

import pytest

from yearbert.reporting.offensive_words import find_offensive_words
from yearbert.text.terms import Term


def test_typical_passages_of_fixture_contain_offensive_word(escaping_study):
    passages = escaping_study.passages("wire", limit=4).table
    assert passages["text"].str.contains("mob").any()


@pytest.mark.parametrize("term", ["wire", "mob"])
def test_quotations_avoid_offensive_word_unless_it_is_the_term(escaping_study, term, tmp_path):
    quotations = escaping_study.slides(term, path=tmp_path / "talk.pptx", methods="ppmi")
    assert len(quotations) == 4
    for quotation in quotations:
        assert ("mob" in quotation.text) == (term == "mob")
        assert quotation.offensive_words == []


def test_lexicon_matches_inflections_but_not_similar_words():
    assert find_offensive_words("They lynched the stable boy", Term.parse("boy")) == ["lynched"]
