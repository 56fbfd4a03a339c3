"""Normalize typographic characters, and correct the long s that OCR read as f."""

import re
import unicodedata

from yearbert.ingest.cleaning.config import CleaningConfig
from yearbert.ingest.cleaning.word_statistics import load_english_statistics

_LONG_S = "\u017f"
_LIGATURES = "\ufb00\ufb01\ufb02\ufb03\ufb04\ufb05\ufb06"
_INVISIBLE_CHARACTERS = "\u200b\ufeff\0"
_REPLACEMENTS = {
    **{character: unicodedata.normalize("NFKC", character) for character in _LONG_S + _LIGATURES},
    **dict.fromkeys(_INVISIBLE_CHARACTERS, ""),
}
_REPLACEABLE_CHARACTER = re.compile(f"[{''.join(_REPLACEMENTS)}]")
_SOFT_HYPHEN = re.compile("\u00ad[ \t]*(?P<line_break>\n?)")

# Spellings that occur only where a long s was misread: "fhall", "fuch", "thefe", "muft".
_LONG_S_ERROR = re.compile(r" (?:f[chkmpqtw][aeiour]|fuch |th[eo]fe |m[ou]ft |alfo |faid )")
_WORD_WITH_F = re.compile(r"\b[A-Za-z]*f[a-z]+")
_MAX_SUBSTITUTIONS = 4  # Per word. The number of candidate spellings is exponential in it.


def normalize_characters(text: str) -> str:
    """Expand ligatures and the long s, remove invisible characters, and unify line endings."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii() and "\0" not in text:
        return text
    text = _SOFT_HYPHEN.sub(lambda match: "-\n" if match["line_break"] else "", text)
    return _REPLACEABLE_CHARACTER.sub(lambda match: _REPLACEMENTS[match[0]], text)


def correct_long_s(text: str, year: int, config: CleaningConfig) -> str:
    """Replace f by s in words that are not English with the f, if `text` shows that OCR error."""
    if year > config.last_long_s_year:
        return text
    error_count = len(_LONG_S_ERROR.findall(text))
    if error_count <= config.min_long_s_error_rate * len(text):
        return text
    return _WORD_WITH_F.sub(lambda match: _correct_word(match[0]), text)


def _correct_word(word: str) -> str:
    """Return the most frequent English spelling of `word` with any non-final f read as s."""
    english = load_english_statistics()
    if english.get_count(word.lower()):
        return word
    f_indexes = [index for index, letter in enumerate(word[:-1]) if letter == "f"]
    spellings = [word]
    for index in f_indexes[:_MAX_SUBSTITUTIONS]:
        spellings += [f"{spelling[:index]}s{spelling[index + 1 :]}" for spelling in spellings]
    return max(spellings, key=lambda spelling: english.get_count(spelling.lower()))
