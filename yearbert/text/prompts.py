"""The syntax of model inputs: the year prefix and the mask."""

import re

from yearbert.errors import YearbertError

_MASK_SPELLINGS = re.compile(r"\[\s*mask\s*\]|<mask>|_{3,}", re.IGNORECASE)
_YEAR_PREFIX = re.compile(r"YEAR: ?\d+ ?\|", re.IGNORECASE)


def format_year_prefix(year: int) -> str:
    """Return the prefix that conditions the model on `year`. It is a single token."""
    return f"YEAR: {year} |"


def strip_year_prefix(text: str) -> str:
    """Remove any year prefix that a user typed into `text`, and normalize its spaces."""
    return " ".join(_YEAR_PREFIX.sub(" ", text).split())


def normalize_masked_sentence(text: str) -> str:
    """Return `text` without a year prefix, and with its blank spelled `[MASK]`.

    Raises:
        YearbertError: `text` does not have exactly one blank.
    """
    sentence, mask_count = _MASK_SPELLINGS.subn("[MASK]", strip_year_prefix(text))
    if mask_count != 1:
        raise YearbertError(
            'The sentence must hold one [MASK], as in "They came by [MASK].", '
            f"and has {mask_count}."
        )
    return sentence
