"""Resolve the method of an analysis that embeds thousands of words: laws, atlas and export."""

from dataclasses import dataclass
from typing import Self

from yearbert.embeddings.registry import METHODS, MethodEntry, parse_method_name

DEFAULT_STATIC_WORD_COUNT = 10_000
DEFAULT_MODEL_WORD_COUNT = 3000  # A model encodes occurrences of each word, which is slower.


@dataclass(frozen=True)
class VocabularyMethod:
    """The method that computes a result, and whose name the result carries.

    Attributes:
        name: A key of `METHODS`.
        requested_name: Differs from `name` if the requested method delegates whole vocabularies.
    """

    name: str
    requested_name: str

    @classmethod
    def parse(cls, method: str) -> Self:
        """Resolve a method's name as a user typed it.

        Raises:
            YearbertError: `method` is unknown, or names a group.
        """
        requested_name = parse_method_name(method)
        return cls(METHODS[requested_name].vocabulary_method or requested_name, requested_name)

    @property
    def entry(self) -> MethodEntry:
        return METHODS[self.name]

    @property
    def default_word_count(self) -> int:
        return DEFAULT_MODEL_WORD_COUNT if self.entry.needs_model else DEFAULT_STATIC_WORD_COUNT

    @property
    def notes(self) -> list[str]:
        """A caveat for the reader, if the requested method delegated."""
        if self.name == self.requested_name:
            return []
        return [
            f"These numbers come from the method `{self.name}`, which `{self.requested_name}` "
            "uses for a whole vocabulary."
        ]
