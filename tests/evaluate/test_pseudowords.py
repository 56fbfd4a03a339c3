"""Pseudoword injection, checked by comparing the text before and after."""

import re
from collections import Counter, defaultdict

import pytest

from tests.synthetic import create_toy_documents
from yearbert import YearbertError
from yearbert.corpus.documents import Document
from yearbert.evaluate.pseudowords import inject_pseudowords


def count_replaced_words(documents, dataset):
    """Count the source words by pseudoword, and by whether they are in the later period."""
    counts = defaultdict(Counter)
    for original, modified in zip(documents, dataset.documents, strict=True):
        is_later = original.year >= dataset.after.first
        original_words = re.findall(r"\w+", original.text)
        modified_words = re.findall(r"\w+", modified.text)
        for original_word, modified_word in zip(original_words, modified_words, strict=True):
            if original_word != modified_word:
                counts[modified_word, is_later][original_word] += 1
    return counts


def test_pseudowords_change_in_meaning_and_not_in_frequency():
    documents = create_toy_documents()
    dataset = inject_pseudowords(documents, word_count=5, occurrence_count=20, seed=0)
    counts = count_replaced_words(documents, dataset)

    assert list(dataset.strengths.values()) == [0, 0.25, 0.5, 0.75, 1]
    assert {pseudoword for pseudoword, _ in counts} == set(dataset.strengths)
    for pseudoword, strength in dataset.strengths.items():
        [(old_sense, earlier_count)] = counts[pseudoword, False].items()
        later_counts = counts[pseudoword, True]
        assert earlier_count == later_counts.total() == 20
        assert later_counts[old_sense] == 20 * (1 - strength)


def test_injection_into_too_little_text_is_rejected():
    documents = [Document("some words", 1850), Document("more words", 1851)]
    with pytest.raises(YearbertError, match="too small"):
        inject_pseudowords(documents, word_count=40, occurrence_count=100, seed=0)
