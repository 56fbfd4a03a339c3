"""A query term: a word, a phrase or a construction."""

import itertools
import re
from dataclasses import dataclass, field

import regex

from yearbert.errors import YearbertError
from yearbert.text.words import has_chinese, split_words

MAX_TERM_WORDS = 12

# A slot such as `*` or `*:VERB`, or alternatives such as `(his|her)`.
_CONSTRUCTION_SYNTAX = re.compile(r"(?<!\S)\*(?:[:_/]\w+)?(?!\S)|\([^()]*\|[^()]*\)")
# Punctuation at either end, except the last full stop of a form like "U.S."
_OUTER_PUNCTUATION = regex.compile(r"^[^\p{L}\p{N}]+|(?!(?<=\.\p{L})\.)[^\p{L}\p{N}\p{M}]+$")


@dataclass(frozen=True)
class Term:
    """A word or phrase. Equality ignores letter case and punctuation.

    Attributes:
        words: The lower-case words. A construction has one item, its pattern.
        label: The spelling to show in tables and figures.
    """

    words: tuple[str, ...]
    label: str = field(compare=False)

    @classmethod
    def parse(cls, query: str) -> "Term":
        """Parse a term as a user typed it.

        Raises:
            YearbertError: `query` has no word, or more than `MAX_TERM_WORDS`.
        """
        if _CONSTRUCTION_SYNTAX.search(query):
            label = " ".join(query.split())
            return cls((label,), label)
        words = tuple(split_words(query))
        if not words:
            raise YearbertError(f"'{query}' holds no word. Ask for a word or a phrase.")
        if len(words) > MAX_TERM_WORDS:
            raise YearbertError(
                f"A term has at most {MAX_TERM_WORDS} words, and this one has {len(words)}."
            )
        label = " ".join(_OUTER_PUNCTUATION.sub("", query).split())
        return cls(words, label)

    @classmethod
    def from_word(cls, word: str) -> "Term":
        """Wrap one entry of a corpus's vocabulary."""
        return cls((word,), word)

    @property
    def is_construction(self) -> bool:
        """Whether this is a pattern such as `may *`."""
        return _CONSTRUCTION_SYNTAX.search(self.words[0]) is not None

    @property
    def text(self) -> str:
        """The normalized spelling, which is the model's input."""
        return " ".join(self.words)

    def compile_regex(self) -> regex.Pattern[str]:
        """Build a regular expression that finds the term in unnormalized text.

        A construction is located by its longest fixed word.
        """
        if self.is_construction:
            longest_word = max(split_words(self.label), key=len, default="")
            return Term.from_word(longest_word).compile_regex()
        escaped_words = [regex.escape(word) for word in self.words]
        if has_chinese(self.text):
            return regex.compile(r"\W*".join(escaped_words), regex.IGNORECASE)
        phrase = r"[^\p{L}\p{N}]+".join(escaped_words)
        bounded_phrase = rf"(?<![\p{{L}}\p{{N}}]){phrase}(?![\p{{L}}\p{{N}}])"
        return regex.compile(bounded_phrase, regex.IGNORECASE)

    def split_at_occurrences(self, text: str) -> list[str]:
        """Split `text` so that the items at odd indexes are the term's occurrences."""
        offsets = [0]
        for match in self.compile_regex().finditer(text):
            offsets.extend(match.span())
        offsets.append(len(text))
        return [text[start:end] for start, end in itertools.pairwise(offsets)]
