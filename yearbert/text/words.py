"""Word splitting, which is the same for the corpus and for queries."""

import re
import unicodedata

import regex

# A run of letters and digits, or any other single character. The tokenizer splits by it too.
WORD_PATTERN = r"[\p{L}\p{N}\p{M}]+|\S"

_WORD_OR_PUNCTUATION = regex.compile(WORD_PATTERN)
# Equivalent for lower-case ASCII text, and twice as fast.
_ASCII_WORD_OR_PUNCTUATION = re.compile(r"[a-z0-9]+|\S")
_HAN_RUN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]+")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_ABBREVIATION = regex.compile(
    r"\p{L}|mrs?|ms|messrs|mme|dr|prof|rev|hon|gov|gen|col|maj|capt|lt|lieut|sgt|esq|jr|sr"
    r"|st|mt|ft|co|vol|viz|vs|inst|ult|wm|jas|geo|chas|thos|jan|feb|aug|sept?|oct|nov|dec"
)


def pretokenize(text: str) -> list[str]:
    """Split `text` into lower-case words and punctuation marks, in order."""
    if text.isascii():
        return _ASCII_WORD_OR_PUNCTUATION.findall(text.lower())
    normalized = unicodedata.normalize("NFKC", text)
    return _WORD_OR_PUNCTUATION.findall(segment_chinese(normalized).lower())


def split_words(text: str) -> list[str]:
    """Split `text` into lower-case words, without punctuation.

    These are the words that a corpus indexes, and the unit of every reported count and rate.
    """
    return [pretoken for pretoken in pretokenize(text) if is_word(pretoken)]


def is_word(pretoken: str) -> bool:
    """Whether `pretoken` contains a letter or a digit, and so is not punctuation."""
    return _ALPHANUMERIC.search(pretoken) is not None


def is_abbreviation(word: str) -> bool:
    """Whether a full stop after this lower-case `word` does not end the sentence."""
    return _ABBREVIATION.fullmatch(word) is not None


def has_chinese(text: str) -> bool:
    """Whether `text` contains a Han character."""
    return not text.isascii() and _HAN_RUN.search(text) is not None


def segment_chinese(text: str) -> str:
    """Insert spaces around each Chinese word of `text`."""
    return _HAN_RUN.sub(_segment_han_run, text)


def _segment_han_run(run: re.Match[str]) -> str:
    import rjieba  # Imported on use: training must run where it is not installed.

    # Without the HMM, a term on its own is segmented as it is inside a sentence.
    use_hmm = False
    words = rjieba.cut(run[0], use_hmm)
    return f" {' '.join(words)} "
