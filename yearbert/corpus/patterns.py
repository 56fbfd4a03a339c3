"""Constructions: patterns of words with an open slot, such as `* (his|her|their) way`."""

import itertools
import math
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from yearbert.corpus.corpus import Corpus
from yearbert.errors import UnknownTerm, YearbertError
from yearbert.text.terms import MAX_TERM_WORDS
from yearbert.text.words import split_words

POS_TAGS = "ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|SCONJ|VERB"
MAX_VARIANTS = 200
MAX_NOUN_PHRASE_WORDS = 3  # After its determiner.
# The most frequent words, which together make up this fraction of the text, are stop words.
STOPWORD_TOKEN_FRACTION = 0.5
_DETERMINERS = "the|a|an|this|these|those|such|my|his|her|its|our|your|their|all"
_EXAMPLES = 'Good ones are "may *", "* (his|her|their) way" and "to *:ADV VERB".'
_ELEMENT_SYNTAX = re.compile(r"\([^()]*\)|[^\s()]+|[()]")


class PatternElement(NamedTuple):
    """One word of a pattern. An empty `word` or `tag` matches any."""

    word: str = ""
    tag: str = ""
    is_slot: bool = False


class PatternMatches(NamedTuple):
    """For each match, in corpus order, the positions at which its words start."""

    first_word_starts: np.ndarray
    last_word_starts: np.ndarray
    slot_starts: np.ndarray
    tagged_word_starts: np.ndarray  # (matches, elements that have a tag)

    def take(self, selection: np.ndarray) -> "PatternMatches":
        """Select matches by an array of indexes or a boolean mask."""
        return PatternMatches(*(positions[selection] for positions in self))


@dataclass(frozen=True)
class Pattern:
    """A parsed construction, with one variant for each combination of its alternatives."""

    label: str
    variants: list[list[PatternElement]]

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        """Parse a pattern as a user typed it.

        Raises:
            YearbertError: `text` is malformed, too large, or has no fixed word.
        """
        label = " ".join(text.split())
        alternatives = [_parse_element(item, label) for item in _ELEMENT_SYNTAX.findall(label)]
        variant_count = math.prod(map(len, alternatives))
        if variant_count > MAX_VARIANTS or len(alternatives) > MAX_TERM_WORDS:
            problem = f"has over {MAX_TERM_WORDS} parts or {MAX_VARIANTS} variants"
            raise _create_syntax_error(label, problem)
        variants = [
            list(itertools.chain(*combination)) for combination in itertools.product(*alternatives)
        ]
        if not any(element.word for element in variants[0]):
            raise _create_syntax_error(label, "needs at least one fixed word")
        return cls(label, variants)

    @property
    def tags(self) -> list[str]:
        """The part-of-speech tags that the pattern names, in order."""
        return [element.tag for element in self.variants[0] if element.tag]

    def require_one_slot(self) -> None:
        """Raise `YearbertError` unless the pattern has exactly one slot."""
        slot_count = sum(element.is_slot for element in self.variants[0])
        if slot_count != 1:
            problem = f"needs one open slot, written *, and has {slot_count}"
            raise _create_syntax_error(self.label, problem)

    def require_no_tags(self) -> None:
        """Raise `YearbertError` if the pattern names a part of speech."""
        if self.tags:
            raise YearbertError("Only `construction` takes parts of speech. Leave them out here.")

    def create_no_match_error(self) -> UnknownTerm:
        """Build the error for a pattern that matches nothing."""
        return UnknownTerm(f"Nothing matches '{self.label}'. Try fewer fixed words. {_EXAMPLES}")


def search_pattern(corpus: Corpus, pattern: Pattern, exact: bool = False) -> PatternMatches:
    """Return every match of `pattern` in the whole corpus. Tags are not checked.

    Unless `exact`, a final slot that a determiner fills moves on to the head of its noun phrase.
    """
    variant_matches = [_match_variant(corpus, variant, exact) for variant in pattern.variants]
    matches = PatternMatches(*map(np.concatenate, zip(*variant_matches, strict=True)))
    _, unique_indexes = np.unique(matches.slot_starts, return_index=True)
    return matches.take(unique_indexes)


def _parse_element(text: str, label: str) -> list[list[PatternElement]]:
    """Return the alternatives of one element of the pattern `label`. Each may be a phrase."""
    slot = re.fullmatch(rf"\*(?:[:_/]({POS_TAGS}))?", text, re.IGNORECASE)
    if slot:
        return [[PatternElement(tag=(slot[1] or "").upper(), is_slot=True)]]
    if re.fullmatch(POS_TAGS, text):
        return [[PatternElement(tag=text)]]
    alternatives = [split_words(alternative) for alternative in text.strip("()").split("|")]
    if "*" in text or not all(alternatives):
        problem = f"cannot be read at '{text}'"
        if text.startswith("*"):
            problem += f"; the parts of speech are {POS_TAGS.replace('|', ', ')}"
        raise _create_syntax_error(label, problem)
    return [[PatternElement(word) for word in words] for words in alternatives]


def _create_syntax_error(label: str, problem: str) -> YearbertError:
    return YearbertError(f"The pattern '{label}' {problem}. {_EXAMPLES}")


def _match_variant(corpus: Corpus, elements: list[PatternElement], exact: bool) -> PatternMatches:
    """Start at the postings of the rarest fixed word, and extend them in both directions."""
    fixed_ids = {
        index: corpus.word_to_id.get(element.word, -1)
        for index, element in enumerate(elements)
        if element.word
    }
    anchor = min(fixed_ids, key=lambda index: corpus.word_counts[fixed_ids[index]])
    has_unknown_word = min(fixed_ids.values()) < 0
    anchor_starts = np.empty(0, np.int64)
    if not has_unknown_word:
        anchor_starts = corpus.get_postings(fixed_ids[anchor])

    word_starts = {anchor: anchor_starts}  # By element index.
    for index in [*range(anchor + 1, len(elements)), *reversed(range(anchor))]:
        if index > anchor:
            word_starts[index] = corpus.find_next_word(word_starts[index - 1])
        else:
            word_starts[index] = corpus.find_previous_word(word_starts[index + 1])
        keep_mask = word_starts[index] >= 0
        if index in fixed_ids:
            keep_mask &= corpus.word_ids[word_starts[index]] == fixed_ids[index]
        word_starts = {key: starts[keep_mask] for key, starts in word_starts.items()}

    last_index = len(elements) - 1
    ends_with_noun_slot = elements[-1].is_slot and elements[-1].tag in ("", "NOUN", "PROPN")
    if ends_with_noun_slot and not exact:
        word_starts[last_index] = _find_noun_phrase_heads(corpus, word_starts[last_index])

    # (matches, elements)
    positions = np.column_stack([word_starts[index] for index in range(len(elements))])
    slot_index = next((index for index, element in enumerate(elements) if element.is_slot), 0)
    tagged_indexes = [index for index, element in enumerate(elements) if element.tag]
    return PatternMatches(
        positions[:, 0], positions[:, -1], positions[:, slot_index], positions[:, tagged_indexes]
    )


def _find_noun_phrase_heads(corpus: Corpus, slot_starts: np.ndarray) -> np.ndarray:
    """Advance from a determiner to the word before a stop word: "the dense [forest] of"."""
    determiner_ids = [corpus.word_to_id.get(word, -1) for word in _DETERMINERS.split("|")]
    stopword_cutoff = corpus.count_top_words(STOPWORD_TOKEN_FRACTION)
    head_starts = slot_starts.copy()
    pending = np.flatnonzero(np.isin(corpus.word_ids[head_starts], determiner_ids))
    for _ in range(1 + MAX_NOUN_PHRASE_WORDS):
        next_starts = corpus.find_next_word(head_starts[pending])
        is_determiner = np.isin(corpus.word_ids[head_starts[pending]], determiner_ids)
        precedes_content_word = corpus.word_ids[next_starts] > stopword_cutoff
        advances = (next_starts >= 0) & (is_determiner | precedes_content_word)
        pending = pending[advances]
        head_starts[pending] = next_starts[advances]
    return head_starts
