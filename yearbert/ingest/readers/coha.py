"""The Corpus of Historical American English (COHA), with a word, lemma and tag on each line."""

import re

from yearbert.corpus.documents import EXCERPT_BREAK
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.readers.tagged_text import TaggedTextBuilder
from yearbert.ingest.records import Records

_FILE_NAME = re.compile(r"(fic|mag|news|nf|acad|tv|mov)_(\d{4})_\d+\.txt", re.IGNORECASE)
_TEXT_ID_PREFIX = "@@"  # A file starts with its ID, such as @@10080.
_DETECTION_BYTES = 40
_REDACTED_TOKEN = "@"  # Replaces each word that the licence withholds.
_TAG_INDEX = 2


def is_coha_file(file: InputFile) -> bool:
    """Whether `file` has the name and the first line of a COHA text."""
    if not _FILE_NAME.fullmatch(file.path.name):
        return False
    return _TEXT_ID_PREFIX.encode() in file.peek_bytes()[:_DETECTION_BYTES]


def read_coha(file: InputFile) -> Records:
    """Read a COHA text as one record, with its genre as the source."""
    genre, year = _FILE_NAME.findall(file.path.name)[0]
    builder = TaggedTextBuilder(file.location)
    for line in file.read_lines(_detect_encoding(file), errors="replace"):
        fields = line.replace("\0", "").rstrip("\n").split("\t")
        tag = fields[_TAG_INDEX] if len(fields) > _TAG_INDEX else ""
        for token in fields[0].split():
            if token == _REDACTED_TOKEN:
                builder.add_token(EXCERPT_BREAK)
            elif not _is_markup(token):
                builder.add_token(token, tag)
    yield builder.build_record({"year": year, "source": genre.lower()}), file.location


def _detect_encoding(file: InputFile) -> str:
    """COHA is in cp1252. Its cleaned edition, which marks sentence ends, is in UTF-8."""
    is_cleaned_edition = b"<eos>" in file.peek_bytes() or "cleaned" in str(file.path).lower()
    return "utf-8" if is_cleaned_edition else "cp1252"


def _is_markup(token: str) -> bool:
    return token == "q!" or "<" in token or token.startswith(_TEXT_ID_PREFIX)
