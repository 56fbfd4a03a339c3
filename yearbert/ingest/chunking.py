"""Split a document into excerpts: chunks of whole sentences, which are the model's inputs."""

import re
from collections.abc import Iterator

from yearbert.corpus.documents import EXCERPT_BREAK
from yearbert.text.words import has_chinese, is_abbreviation, split_words

TARGET_EXCERPT_CHARACTERS = 300
MIN_EXCERPT_CHARACTERS = 100
MAX_EXCERPT_CHARACTERS = 500

_CLOSING_MARKS = "\"'\u201d\u2019)\\]"
# A CJK terminator, or an ASCII one that is followed by a space and no lower-case letter.
_SENTENCE_END = re.compile(
    r"[.!?\u3002\uff01\uff1f]"
    rf"(?:(?<![.!?])[{_CLOSING_MARKS}]*|[{_CLOSING_MARKS}]*(?= [^a-z]))"
)
_FALLBACK_SEPARATORS = ("; ", ": ", ", ", " ")  # In order of preference.
_LAST_WORD = re.compile(r"\w*$")
_ABBREVIATION_LOOKBEHIND = 8  # In characters. It exceeds the length of every abbreviation.


def split_into_excerpts(text: str) -> Iterator[str]:
    """Yield runs of whole sentences. Only a sentence that is too long for one excerpt is split."""
    for segment in text.split(EXCERPT_BREAK):
        yield from _split_segment(normalize_whitespace(segment))


def normalize_whitespace(text: str) -> str:
    """Strip `text`, and replace each run of whitespace by one space."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text.split())


def estimate_excerpt_size(excerpt: str) -> int:
    """Approximate the length of `excerpt` in words, before the corpus is indexed.

    The held-out split, and so the fingerprint, depends on this value. It is never reported.
    """
    if has_chinese(excerpt):
        return len(split_words(excerpt))
    return excerpt.count(" ") + 1


def _split_segment(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > TARGET_EXCERPT_CHARACTERS + MIN_EXCERPT_CHARACTERS:
        end = _find_sentence_boundary(text, start)
        if end is None:
            end = _find_fallback_boundary(text, start)
        yield text[start:end].strip()
        start = end
    remainder = text[start:].strip()
    if remainder:
        yield remainder


def _find_sentence_boundary(text: str, start: int) -> int | None:
    """Return the sentence end that gives the excerpt at `start` the length nearest the target."""
    min_end = start + MIN_EXCERPT_CHARACTERS
    max_end = start + MAX_EXCERPT_CHARACTERS
    target_end = start + TARGET_EXCERPT_CHARACTERS
    # Each is (distance from the target, end, index of the terminator or -1 at the text's end).
    candidates = [
        (abs(match.end() - target_end), match.end(), match.start())
        for match in _SENTENCE_END.finditer(text, min_end, max_end)
    ]
    if len(text) <= max_end:
        candidates.append((len(text) - target_end, len(text), -1))
    for _, end, terminator_index in sorted(candidates):
        if terminator_index < 0 or not _ends_abbreviation(text, terminator_index):
            return end
    return None


def _find_fallback_boundary(text: str, start: int) -> int:
    """Return an end inside a sentence: after a clause, or else between words, or else anywhere."""
    min_end = start + MIN_EXCERPT_CHARACTERS
    max_end = start + MAX_EXCERPT_CHARACTERS
    for separator in _FALLBACK_SEPARATORS:
        separator_index = text.rfind(separator, min_end, max_end - MIN_EXCERPT_CHARACTERS)
        if separator_index >= 0:
            return separator_index + 1
    space_index = text.rfind(" ", start + 1, max_end)
    return space_index if space_index >= 0 else max_end


def _ends_abbreviation(text: str, terminator_index: int) -> bool:
    if text[terminator_index] != ".":
        return False
    word = _LAST_WORD.search(text, terminator_index - _ABBREVIATION_LOOKBEHIND, terminator_index)
    return word is not None and is_abbreviation(word[0].lower())
