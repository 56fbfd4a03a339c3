"""VRT, the vertical format of the Corpus Workbench: XML-like tags around a token per line."""

import html
import re
from typing import NamedTuple

from yearbert.ingest.columns import ColumnNames
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.readers.tagged_text import TaggedTextBuilder, add_fallback_date
from yearbert.ingest.records import Records

_LAYOUT_COMMENT = re.compile(r"<!--.*?attributes:(.*?)-->", re.IGNORECASE)
_DOCUMENT_START_TAG = re.compile(r"<(text|doc)[\s>]")
_MARKUP_LINE = re.compile(r"<.*>\s*$")
_XML_ATTRIBUTE = re.compile(r"""([\w:.-]+)=(["'])(.*?)\2""")
_TAG_FIELD_NAMES = ("upos", "pos", "tag")  # In order of priority.


class _FieldLayout(NamedTuple):
    """The indexes of a token line's fields. The defaults apply if no comment declares them."""

    word_index: int = 0
    tag_index: int | None = 1


def read_vrt(file: InputFile, column_names: ColumnNames) -> Records:
    """Read a VRT file. Each `<text>` or `<doc>` is a document, with its attributes as metadata."""
    metadata: dict[str, object] = {}
    builder = TaggedTextBuilder(file.location)
    layout = _FieldLayout()

    def finish_document() -> tuple[object, str]:
        dated_metadata = add_fallback_date(metadata, file, column_names)
        return builder.build_record(dated_metadata), builder.location

    for line_number, line in enumerate(file.read_lines(), start=1):
        layout_comment = _LAYOUT_COMMENT.match(line)
        if layout_comment:
            layout = _parse_layout(layout_comment[1])
        elif _DOCUMENT_START_TAG.match(line):
            # Start tags with no token between them, as in <doc><text>, share their attributes.
            if not builder.is_empty:
                yield finish_document()
                metadata = {}
            metadata |= _parse_attributes(line)
            builder = TaggedTextBuilder(f"{file.location}, line {line_number}")
        elif not _MARKUP_LINE.match(line):
            _add_token(builder, line, layout)
    yield finish_document()


def _parse_layout(declaration: str) -> _FieldLayout:
    names = declaration.lower().split()
    word_index = names.index("word") if "word" in names else 0
    tag_index = next((names.index(name) for name in _TAG_FIELD_NAMES if name in names), None)
    return _FieldLayout(word_index, tag_index)


def _parse_attributes(start_tag: str) -> dict[str, object]:
    return {name: html.unescape(value) for name, _, value in _XML_ATTRIBUTE.findall(start_tag)}


def _add_token(builder: TaggedTextBuilder, line: str, layout: _FieldLayout) -> None:
    fields = line.strip().split("\t")
    if layout.word_index >= len(fields):
        return
    tag = ""
    if layout.tag_index is not None and layout.tag_index < len(fields):
        tag = fields[layout.tag_index]
    builder.add_token(html.unescape(fields[layout.word_index]), tag)
