"""Import the published HistWords vectors into a study, and embed terms with them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import TermEmbeddings
from yearbert.embeddings.static.alignment import align_word_vectors
from yearbert.embeddings.static.embedder import StaticEmbedder
from yearbert.embeddings.static.word_vectors import WordVectors
from yearbert.errors import YearbertError
from yearbert.stats.linalg import compute_weighted_mean, l2_normalize
from yearbert.storage import schema
from yearbert.storage.atomic import resolve_committed_directory, write_directory_atomically
from yearbert.storage.integrity import (
    create_damage_error,
    list_data_files,
    read_checksums,
    report_damage,
)
from yearbert.storage.store import StudyStore
from yearbert.text.periods import Period
from yearbert.text.terms import Term
lazy from yearbert.embeddings.static.histwords_reader import DecadeVectors, read_decades

YEARS_PER_DECADE = 10


def import_histwords(store: StudyStore, path: Path) -> list[int]:
    """Align the decades at `path` by Procrustes, and store them, replacing any earlier import.

    Args:
        store: The study to import into.
        path: A directory or archive of files such as `1900-w.npy` and `1900-vocab.pkl`.

    Returns:
        The first year of each decade.

    Raises:
        YearbertError: A file is damaged or missing, or there are not two decades of equal width.
    """
    word_to_id: dict[str, int] = {}
    spaces = {
        published.decade: _index_decade(published, word_to_id) for published in read_decades(path)
    }
    widths = {space.dimension_count for space in spaces.values()}
    if len(spaces) < 2 or len(widths) > 1:
        raise YearbertError(
            f"{path} must hold two decades of equal width, like 1900-w.npy and 1900-vocab.pkl."
        )
    aligned_spaces = align_word_vectors(list(spaces.values()))

    with store.acquire_lock(), write_directory_atomically(store.histwords_directory) as directory:
        vocabulary = "\n".join(word_to_id).encode(errors="replace")
        (directory / schema.HISTWORDS_VOCABULARY_FILE).write_bytes(vocabulary)
        for decade, space in zip(spaces, aligned_spaces, strict=True):
            arrays = {
                schema.HISTWORDS_WORD_IDS_KEY: space.word_ids,
                schema.HISTWORDS_VECTORS_KEY: space.vectors.astype(np.float16),
            }
            (directory / f"{decade}{schema.HISTWORDS_DECADE_SUFFIX}").write_bytes(save(arrays))
    return sorted(spaces)


def _index_decade(published: DecadeVectors, word_to_id: dict[str, int]) -> WordVectors:
    """Return the decade's valid vectors by lower-case word, adding new words to `word_to_id`."""
    vectors = published.vectors
    valid_rows = np.flatnonzero(vectors.any(axis=1) & np.isfinite(vectors).all(axis=1))
    words = [published.words[row].lower() for row in valid_rows]
    row_word_ids = [word_to_id.setdefault(word, len(word_to_id)) for word in words]
    # Of two spellings of a word, the more frequent one comes first and is selected.
    word_ids, frequency_ranks = np.unique(np.array(row_word_ids, np.int64), return_index=True)
    # No counts are published. Negated ranks select the same anchor words: the most frequent.
    return WordVectors(
        word_ids,
        counts=-frequency_ranks,
        vectors=l2_normalize(vectors[valid_rows[frequency_ranks]]),
    )


def get_import_key(store: StudyStore) -> object:
    """Verify the imported vectors, and return a value that changes with every new import.

    Raises:
        YearbertError: Nothing was imported.
        DamagedFileError: A stored file is damaged.
    """
    directory = _verify_import(store)
    checksums = read_checksums(directory)
    if checksums:
        return checksums
    statuses = {name: path.stat() for name, path in list_data_files(directory).items()}
    return {
        name: (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        for name, status in statuses.items()
    }


def _verify_import(store: StudyStore) -> Path:
    if not resolve_committed_directory(store.histwords_directory).exists():
        raise YearbertError(f"First run: yearbert import {store.path} HISTWORDS_ZIP")
    return store.verify_directory(store.histwords_directory)


class HistWordsEmbedder(StaticEmbedder):
    """Looks terms up in the imported decades. Occurrence counts come from the study's corpus.

    There is no null distribution, because the text that the vectors were trained on is absent.
    """

    def __init__(self, view: CorpusView) -> None:
        """Load the decades that overlap the view's years.

        Raises:
            YearbertError: No imported decade overlaps them.
            DamagedFileError: A stored file is damaged.
        """
        super().__init__(view, cache_key=get_import_key(view.store))
        directory = _verify_import(view.store)
        vocabulary_path = directory / schema.HISTWORDS_VOCABULARY_FILE
        with report_damage(vocabulary_path):
            words = vocabulary_path.read_bytes().decode().split("\n")
        self._word_to_id = {word: word_id for word_id, word in enumerate(words)}
        self._spaces = _load_decades(directory, view.year_range)

        # An import without checksums shows a truncated vocabulary only in this way.
        max_word_id = max(space.word_ids.max(initial=0) for space in self._spaces.values())
        if max_word_id >= len(words):
            reason = f"it has {len(words):,} words, and the vectors need {max_word_id + 1:,}"
            raise create_damage_error(vocabulary_path, reason)

    def get_finest_periods(self) -> list[Period]:
        return list(self._spaces)

    def prefit_null(self, periods: Sequence[Period]) -> None:
        """Do nothing, as there is no null distribution."""

    def embed_by_period(
        self, terms: Sequence[Term], periods: Sequence[Period]
    ) -> Iterator[TermEmbeddings]:
        """Average each term's vectors over the decades whose middle year lies in each period."""
        middle_years = np.array([decade.middle_year for decade in self._spaces])
        # (periods, decades)
        membership = np.array([period.contains_years(middle_years) for period in periods])
        for term in terms:
            sums = membership @ self._get_decade_vectors(term)
            by_period = np.where(sums.any(axis=1, keepdims=True), l2_normalize(sums), np.nan)
            occurrences = self.view.find_occurrences(term)
            yield TermEmbeddings(
                by_period=by_period,
                undated=compute_weighted_mean(by_period, np.ones(len(periods))),
                occurrence_counts=self.view.corpus.count_by_period(occurrences, periods),
                embedding_kind="static",
            )

    def _get_decade_vectors(self, term: Term) -> np.ndarray:
        """Return (decades, dimensions), with zeros in the decades that lack `term`."""
        word_ids = np.array([self._word_to_id.get(term.text, -1)])
        vectors = []
        for space in self._spaces.values():
            [row] = space.find_rows(word_ids)
            vectors.append(space.get_vector(row) if row >= 0 else np.zeros(space.dimension_count))
        return np.array(vectors, np.float32)


def _load_decades(directory: Path, year_range: Period) -> dict[Period, WordVectors]:
    """Load the decades that overlap `year_range`, each under the years of its overlap."""
    spaces = {}
    for path in sorted(directory.glob(f"*{schema.HISTWORDS_DECADE_SUFFIX}")):
        with report_damage(path):
            first_year = int(path.stem)
            last_year = first_year + YEARS_PER_DECADE - 1
            overlap = Period(max(year_range.first, first_year), min(year_range.last, last_year))
            if overlap.first > overlap.last:
                continue
            arrays = load_file(path)
            word_ids = arrays[schema.HISTWORDS_WORD_IDS_KEY]
            vectors = arrays[schema.HISTWORDS_VECTORS_KEY]
        spaces[overlap] = WordVectors(word_ids, counts=np.zeros_like(word_ids), vectors=vectors)
    if not spaces:
        raise YearbertError(f"No imported decade lies within {year_range}.")
    return spaces
