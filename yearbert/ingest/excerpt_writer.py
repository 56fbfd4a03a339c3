"""Write the Parquet file of a corpus's excerpts, which `corpus/excerpts.py` reads."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from yearbert.corpus.documents import Document
from yearbert.storage import schema
from yearbert.text.prompts import format_year_prefix
from yearbert.text.words import split_words

ROW_GROUP_SIZE = 4000

_DRAFT_SCHEMA = pa.schema(
    {
        schema.TEXT_COLUMN: pa.string(),
        schema.YEAR_COLUMN: pa.int32(),
        **dict.fromkeys(schema.METADATA_COLUMNS, pa.string()),
        schema.TAGS_COLUMN: pa.string(),
        schema.DOCUMENT_COLUMN: pa.int32(),
    }
)


def write_excerpt_draft(
    draft_path: Path, chunked_documents: Iterable[tuple[Document, list[str]]]
) -> None:
    """Write every column but the held-out one, which depends on all the documents.

    Args:
        draft_path: The file to create.
        chunked_documents: Each document with its excerpts.
    """
    rows = (
        row
        for document_id, (document, excerpts) in enumerate(chunked_documents)
        for row in _encode_rows(document, document_id, excerpts)
    )
    with pq.ParquetWriter(draft_path, _DRAFT_SCHEMA) as writer:
        for row_group in itertools.batched(rows, ROW_GROUP_SIZE, strict=False):
            columns = list(zip(*row_group, strict=True))
            writer.write_table(pa.table(columns, schema=_DRAFT_SCHEMA))


def add_held_out_column(draft_path: Path, output_path: Path, held_out_mask: np.ndarray) -> None:
    """Copy the draft to `output_path`, compressed and with `held_out_mask` as its last column."""
    final_schema = _DRAFT_SCHEMA.append(pa.field(schema.HELD_OUT_COLUMN, pa.bool_()))
    with (
        pq.ParquetFile(draft_path) as draft,
        pq.ParquetWriter(output_path, final_schema, compression="zstd") as writer,
    ):
        for group_index in range(draft.num_row_groups):
            start = group_index * ROW_GROUP_SIZE
            group_mask = held_out_mask[start : start + ROW_GROUP_SIZE]
            row_group = draft.read_row_group(group_index)
            writer.write_table(row_group.append_column(schema.HELD_OUT_COLUMN, [group_mask]))


def _encode_rows(
    document: Document, document_id: int, excerpts: list[str]
) -> Iterator[tuple[object, ...]]:
    # A file name may contain bytes that are not valid UTF-8.
    metadata = [
        value.encode(errors="replace").decode()
        for value in schema.encode_fields(document, schema.METADATA_COLUMNS).values()
    ]
    year_prefix = format_year_prefix(document.year)
    remaining_tags = iter(document.tags.split())
    for excerpt in excerpts:
        tags = ""
        if document.tags:
            tags = " ".join(itertools.islice(remaining_tags, len(split_words(excerpt))))
        yield f"{year_prefix} {excerpt}", document.year, *metadata, tags, document_id
