"""What the training benchmarks share. It needs only the libraries that training needs."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from yearbert.corpus.corpus import Corpus
from yearbert.corpus.documents import Document
from yearbert.corpus.io import save_corpus
from yearbert.storage.atomic import write_directory_atomically
from yearbert.storage.integrity import compute_corpus_fingerprint
from yearbert.storage.records import CorpusManifest
from yearbert.storage.store import StudyStore


def read_json_lines(path: Path) -> Iterator[Document]:
    """Yield the `text` and `year` of each line of a .jsonl or .jsonl.gz file, without cleaning."""
    open_file = gzip.open if path.suffix == ".gz" else open
    with open_file(path, "rt", encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            yield Document(record["text"], record["year"])


def create_study(corpus: Corpus, path: Path) -> StudyStore:
    """Write `corpus` as a study that can be trained and embedded. It has no table of excerpts."""
    store = StudyStore(path)
    store.write_format_version()
    word_counts = np.bincount(corpus.excerpt_years, corpus.excerpt_word_counts)
    with write_directory_atomically(store.corpus_directory) as directory:
        save_corpus(corpus, directory)
        manifest = CorpusManifest(
            fingerprint=compute_corpus_fingerprint(directory),
            name=path.name,
            document_count=len(np.unique(corpus.excerpt_documents)),
            excerpt_count=corpus.excerpt_count,
            word_counts_by_year={
                str(year): int(word_counts[year]) for year in np.flatnonzero(word_counts)
            },
            skip_counts={},
            first_skip_locations={},
        )
        manifest.write(directory)
    return StudyStore.open(path)


def print_result(**values: object) -> dict[str, object]:
    """Print `values` as one line of JSON, and return them."""
    print(json.dumps(values), flush=True)
    return values
