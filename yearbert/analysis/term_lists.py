"""Read the small text files that users write by hand, such as lists of terms."""

from pathlib import Path

from yearbert.errors import YearbertError
from yearbert.text.words import is_word

MAX_LIST_BYTES = 2_000_000


def read_lines(path: Path, max_bytes: int = MAX_LIST_BYTES) -> list[str]:
    """Return the lines of a UTF-8 file, without any byte order mark or line endings.

    Raises:
        YearbertError: The file is missing, is larger than `max_bytes`, or is not UTF-8.
    """
    if not path.is_file():
        raise YearbertError(f"There is no file at {path}.")
    if path.stat().st_size > max_bytes:
        raise YearbertError(
            f"{path} is larger than {max_bytes:,} bytes. Check that it is the list."
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise YearbertError(f"{path} is not UTF-8 text. Save it in UTF-8.") from None
    return text.split("\n")


def read_terms(path: Path) -> list[str]:
    """Read one term per line. Lines without a letter or a digit are skipped.

    Raises:
        YearbertError: `read_lines` fails, or the file has no term.
    """
    terms = [line for line in read_lines(path) if is_word(line)]
    if not terms:
        raise YearbertError(f"{path} holds no terms. Put one on each line.")
    return terms
