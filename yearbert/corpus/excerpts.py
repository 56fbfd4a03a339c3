"""Read the original text and metadata of a study's excerpts."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
lazy import pyarrow.compute as pc

from yearbert.corpus.documents import EXCERPT_BREAK, Document
from yearbert.corpus.view import CorpusView
from yearbert.storage import schema
from yearbert.storage.integrity import report_damage
from yearbert.storage.store import StudyStore
from yearbert.text.words import split_words

_READ_BATCH_SIZE = 10_000


class Labels(NamedTuple):
    """A dictionary-encoded metadata column.

    Attributes:
        codes: (excerpts,), for every excerpt of the whole corpus, an index into `names`.
        names: The distinct values. The empty string stands for a missing value.
    """

    codes: np.ndarray
    names: list[str]


def read_documents(store: StudyStore) -> Iterator[Document]:
    """Yield every document of the corpus, reassembled from its excerpts."""
    with _open_excerpts(store) as file:
        rows = (row for batch in file.iter_batches(_READ_BATCH_SIZE) for row in batch.to_pylist())
        for _, document_rows in itertools.groupby(rows, itemgetter(schema.DOCUMENT_COLUMN)):
            excerpts = [_decode_row(row) for row in document_rows]
            held_out_count = sum(bool(excerpt.held_out_fraction) for excerpt in excerpts)
            yield excerpts[0]._replace(
                text=EXCERPT_BREAK.join(excerpt.text for excerpt in excerpts),
                tags=" ".join(excerpt.tags for excerpt in excerpts).strip(),
                held_out_fraction=held_out_count / len(excerpts),
            )


def read_excerpts(store: StudyStore, excerpt_indexes: np.ndarray) -> list[Document]:
    """Return the excerpts at `excerpt_indexes`, in that order, without their year prefixes."""
    rows_by_index: dict[int, dict[str, Any]] = {}
    with _open_excerpts(store) as file:
        group_sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
        group_starts = np.cumsum([0, *group_sizes])
        group_indexes = group_starts.searchsorted(excerpt_indexes, side="right") - 1
        for group in np.unique(group_indexes).tolist():
            indexes = excerpt_indexes[group_indexes == group]
            rows = file.read_row_group(group).take(indexes - group_starts[group]).to_pylist()
            rows_by_index.update(zip(indexes.tolist(), rows, strict=True))
    return [_decode_row(rows_by_index[index]) for index in excerpt_indexes.tolist()]


def read_excerpt_table(view: CorpusView) -> pa.Table:
    """Return the stored rows of the excerpts in `view`, with every column."""
    with _open_excerpts(view.store) as file:
        table = file.read()
    return table.filter(view.excerpt_mask) if view.is_filtered else table


def read_labels(store: StudyStore, column: str) -> Labels:
    """Return the "source" or "state" of every excerpt.

    Names that differ only in letter case or punctuation are merged.
    """
    with _open_excerpts(store) as file:
        if column not in file.schema_arrow.names:
            return Labels(np.zeros(file.metadata.num_rows, np.int64), [""])
        encoded = file.read([column])[column].combine_chunks().dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    normalized = [normalize_label(spelling) for spelling in spellings]
    _, first_indexes, merged_codes = np.unique(normalized, return_index=True, return_inverse=True)
    names = [spellings[index] for index in first_indexes]
    return Labels(merged_codes[encoded.indices.to_numpy()], names)


def read_tagged_mask(store: StudyStore) -> np.ndarray:
    """Return a mask of the excerpts that came with part-of-speech tags."""
    with _open_excerpts(store) as file:
        if schema.TAGS_COLUMN not in file.schema_arrow.names:
            return np.zeros(file.metadata.num_rows, bool)
        batches = file.iter_batches(columns=[schema.TAGS_COLUMN])
        tag_lengths = [pc.binary_length(batch[schema.TAGS_COLUMN]) for batch in batches]
    return np.concatenate(tag_lengths) > 0


def normalize_label(name: str) -> str:
    """Return `name` in lower case and without punctuation."""
    return " ".join(split_words(name))


@contextmanager
def _open_excerpts(store: StudyStore) -> Iterator[pq.ParquetFile]:
    path = store.verify_corpus() / schema.EXCERPTS_FILE
    with report_damage(path), pq.ParquetFile(path) as file:
        yield file


def _decode_row(row: dict[str, Any]) -> Document:
    _, _, text = row[schema.TEXT_COLUMN].partition("| ")
    return Document(
        text,
        row[schema.YEAR_COLUMN],
        tags=row.get(schema.TAGS_COLUMN, ""),
        held_out_fraction=row[schema.HELD_OUT_COLUMN],
        **schema.decode_fields(row, schema.METADATA_COLUMNS),
    )
