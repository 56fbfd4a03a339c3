"""Splitting of documents into excerpts."""

from hypothesis import given
from hypothesis import strategies as st

from tests.properties import seeded
from yearbert.ingest.chunking import MAX_EXCERPT_CHARACTERS, split_into_excerpts


@seeded
@given(
    st.lists(st.text('abAB\u00e9.,;!"', min_size=1, max_size=60), min_size=30, max_size=200),
    st.sampled_from([" ", "\n", " \t "]),
)
def test_excerpts_preserve_the_word_sequence(words, separator):
    words *= 4
    excerpts = list(split_into_excerpts(separator.join(words)))
    assert " ".join(excerpts).split() == words
    assert all(0 < len(excerpt) <= MAX_EXCERPT_CHARACTERS for excerpt in excerpts)


def test_text_without_spaces_is_split_at_the_length_limit():
    excerpts = list(split_into_excerpts("x" * 2345))
    assert "".join(excerpts) == "x" * 2345
    assert max(map(len, excerpts)) <= MAX_EXCERPT_CHARACTERS


def test_excerpts_end_at_sentences_and_not_at_abbreviations():
    text = "Then Mr. Smith and Gen. J. Brown went to St. Louis on the evening train. " * 40
    excerpts = list(split_into_excerpts(text))
    assert len(excerpts) > 5
    assert all(excerpt.endswith("evening train.") for excerpt in excerpts)
