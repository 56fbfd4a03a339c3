"""Detokenization and part-of-speech tags, for the formats with one token per line."""

import re

from yearbert.corpus.documents import UNKNOWN_TAG
from yearbert.ingest.columns import ColumnNames
from yearbert.ingest.dates import parse_path_date
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.records import MAX_RECORD_CHARACTERS, create_record_length_error
from yearbert.text.words import split_words

# For each Universal POS tag, the prefixes of its equivalents in the CLAWS and Penn Treebank
# tagsets. The first match wins, so the order matters.
_TAG_PREFIXES = {
    "PROPN": "PROPN|NP|NNP",
    "NUM": "NUM|M[CF]|CD|CRD",
    "NOUN": "N",
    "AUX": "AUX|MD$|VM",
    "VERB": "V",
    "ADJ": "ADJ|J|AJ",
    "PART": "PART|TO|POS|XX|GE",
    "ADV": "ADV|R|AV|WRB",
    "INTJ": "INTJ|UH",
    "ADP": "ADP|I|PR[PF]$",
    "DET": "DET|D|AT|WDT",
    "PRON": "PRON|PP|PN|WP|APP|PRP",
    "SCONJ": "SCONJ|CS",
    "CCONJ": "C",
}
_UNIVERSAL_TAG = re.compile(
    "|".join(f"(?P<{tag}>{prefixes})" for tag, prefixes in _TAG_PREFIXES.items())
)
# PRP marks a preposition in the BNC, and one of these pronouns in the Penn Treebank.
_TAGGED_PRONOUN = re.compile(
    r"(i|me|we|us|you|ye|thou|thee|he|him|she|her|it|they|them|'em|'s|one|mine|his"
    r"|(ou|you|he|thei)rs|\w+sel(f|ves))/PRP",
    re.IGNORECASE,
)
# Tokens that attach to the previous one without a space.
_CLOSING_PUNCTUATION_OR_CLITIC = re.compile(r"[.,;:!?)\]]+|n't|'(s|d|m|re|ve|ll)", re.IGNORECASE)


class TaggedTextBuilder:
    """Joins tokens into running text, with a Universal POS tag for each word of `split_words`.

    Attributes:
        location: Where the document starts in the input.
    """

    def __init__(self, location: str) -> None:
        self.location = location
        self._fragments: list[str] = []
        self._tags: list[str] = []
        self._character_count = 0

    @property
    def is_empty(self) -> bool:
        return not self._fragments

    def add_token(self, token: str, tag: str = "", has_space_before: bool | None = None) -> None:
        """Append a token.

        Args:
            token: The surface form.
            tag: Its part of speech in the corpus's tagset.
            has_space_before: If None, it is inferred from the token.

        Raises:
            YearbertError: The text exceeds `MAX_RECORD_CHARACTERS`.
        """
        if has_space_before is None:
            has_space_before = not _CLOSING_PUNCTUATION_OR_CLITIC.fullmatch(token)
        word_count = len(split_words(token))
        if not has_space_before and self._continues_last_word(token):
            word_count -= 1
        self._fragments.append(f" {token}" if has_space_before else token)
        self._tags.extend([_to_universal_tag(token, tag)] * word_count)

        self._character_count += len(token)
        if self._character_count > MAX_RECORD_CHARACTERS:
            raise create_record_length_error(self.location)

    def build_record(self, metadata: dict[str, object]) -> dict[str, object]:
        """Return `metadata` with the text and the tags, which are empty if all are unknown."""
        has_tags = any(tag != UNKNOWN_TAG for tag in self._tags)
        tags = " ".join(self._tags) if has_tags else ""
        return metadata | {"text": "".join(self._fragments), "word tags": tags}

    def _continues_last_word(self, token: str) -> bool:
        """Whether `token` would merge with the last word, as "do" and "n't" give "don" and "t"."""
        return not self.is_empty and self._fragments[-1][-1:].isalnum() and token[:1].isalnum()


def add_fallback_date(
    metadata: dict[str, object], file: InputFile, column_names: ColumnNames
) -> dict[str, object]:
    """Return `metadata`, dated by the document's ID or the file's path if it has no date."""
    if column_names.resolve_columns(metadata).year_or_date is not None:
        return metadata
    document_id = str(metadata.get("id", ""))
    date = parse_path_date([document_id]) or parse_path_date(file.path.parts)
    return metadata | {"date": date}


def _to_universal_tag(token: str, tag: str) -> str:
    if _TAGGED_PRONOUN.fullmatch(f"{token}/{tag}"):
        return "PRON"
    match = _UNIVERSAL_TAG.match(tag.upper())
    return match.lastgroup if match and match.lastgroup else UNKNOWN_TAG
