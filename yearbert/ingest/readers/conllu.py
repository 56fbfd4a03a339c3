"""CoNLL-U, the format of Universal Dependencies. Comments give a document's metadata."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from yearbert.ingest.columns import ColumnNames
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.readers.tagged_text import TaggedTextBuilder, add_fallback_date
from yearbert.ingest.records import Records

_FIELD_COUNT = 10
_ID_INDEX = 0
_FORM_INDEX = 1
_UPOS_INDEX = 3
_MISC_INDEX = 9
_METADATA_COMMENT = re.compile(r"#\s*(?:meta::|newdoc\s+)?(?P<key>[\w ]*?)\s*[=:]\s*(?P<value>.*)")


class _Sentence(NamedTuple):
    line_number: int
    comments: list[str]
    rows: list[list[str]]


def read_conllu(file: InputFile, column_names: ColumnNames) -> Records:
    """Read a CoNLL-U file. A document ends at `# newdoc`, or where its date or source changes."""
    metadata: dict[str, object] = {}
    builder = TaggedTextBuilder(file.location)

    def finish_document() -> tuple[object, str]:
        dated_metadata = add_fallback_date(metadata, file, column_names)
        return builder.build_record(dated_metadata), builder.location

    for sentence in _split_sentences(file.read_lines()):
        sentence_metadata = _parse_comments(sentence.comments)
        has_newdoc = any(comment.lstrip("# ").startswith("newdoc") for comment in sentence.comments)
        columns = column_names.resolve_columns(sentence_metadata)
        has_changed = any(sentence_metadata[name] != metadata.get(name) for name in columns.names)
        if has_newdoc or has_changed:
            if not builder.is_empty:
                yield finish_document()
            metadata = sentence_metadata if has_newdoc else metadata | sentence_metadata
            builder = TaggedTextBuilder(f"{file.location}, line {sentence.line_number}")
        _add_tokens(builder, sentence.rows)
    yield finish_document()


def _split_sentences(lines: Iterable[str]) -> Iterator[_Sentence]:
    numbered_lines = enumerate(lines, start=1)
    for is_blank, group in itertools.groupby(numbered_lines, lambda item: not item[1].strip()):
        if is_blank:
            continue
        line_numbers, block = zip(*group, strict=True)
        comments = [line.strip() for line in block if line.startswith("#")]
        rows = [line.rstrip("\n").split("\t") for line in block if not line.startswith("#")]
        complete_rows = [row for row in rows if len(row) >= _FIELD_COUNT]
        yield _Sentence(line_numbers[0], comments, complete_rows)


def _parse_comments(comments: Iterable[str]) -> dict[str, object]:
    """Parse `# key = value` comments, except `text` and its variants, which repeat the sentence."""
    matches = filter(None, map(_METADATA_COMMENT.match, comments))
    return {
        match["key"]: match["value"] for match in matches if not match["key"].startswith("text")
    }


def _add_tokens(builder: TaggedTextBuilder, rows: list[list[str]]) -> None:
    """Add a sentence's surface tokens. A multiword token takes the tag of its first word."""
    has_space_before = True
    last_covered_id = 0
    for row, next_row in itertools.zip_longest(rows, rows[1:]):
        # A multiword token has a range such as 1-2, and an empty node has a decimal such as 5.1.
        first_id, _, last_id = row[_ID_INDEX].partition("-")
        if not first_id.isdigit() or int(first_id) <= last_covered_id:
            continue
        tagged_row = next_row if last_id and next_row else row
        builder.add_token(row[_FORM_INDEX], tagged_row[_UPOS_INDEX], has_space_before)
        has_space_before = "SpaceAfter=No" not in row[_MISC_INDEX]
        last_covered_id = int(last_id if last_id.isdigit() else first_id)
