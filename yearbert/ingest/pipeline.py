"""The `prepare` pipeline: clean, chunk, tokenize and index documents into a study."""

import logging
import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from yearbert.corpus.documents import EXCERPT_BREAK, Document
from yearbert.corpus.excerpts import read_documents
from yearbert.errors import DamagedFileError, YearbertError, format_option
from yearbert.ingest.archives import is_hidden
from yearbert.ingest.builder import CorpusBuilder, CorpusSummary
from yearbert.ingest.chunking import estimate_excerpt_size
from yearbert.ingest.cleaning.cleaner import DocumentCleaner
from yearbert.ingest.cleaning.config import CleaningConfig
from yearbert.ingest.excerpt_writer import add_held_out_column, write_excerpt_draft
from yearbert.ingest.ngrams import detect_corpus_kind
from yearbert.ingest.skips import SkipReport
from yearbert.storage import schema
from yearbert.storage.atomic import (
    remove_directory_atomically,
    write_directory_atomically,
)
from yearbert.storage.integrity import compute_corpus_fingerprint
from yearbert.storage.records import CorpusManifest, write_settings
from yearbert.storage.store import StudyStore, is_study

logger = logging.getLogger(__name__)

PROGRESS_INTERVAL_SECONDS = 15
_BYTES_PER_WORD = 8  # An upper estimate, which sizes the buffer for near-duplicate detection.


@dataclass(frozen=True, kw_only=True)
class PrepareConfig:
    """The options of `prepare`.

    Attributes:
        name: The corpus's name in figures. By default it is the study's present name, or else
            the directory's.
        overwrite: Replace a corpus of other text, and delete its model. Also repair a study whose
            format file or corpus manifest is damaged.
        add: Append to the study's corpus.
    """

    name: str | None = None
    overwrite: bool = False
    add: bool = False
    cleaning: CleaningConfig = field(default_factory=CleaningConfig)

    def __post_init__(self) -> None:
        if self.add and self.overwrite:
            raise YearbertError(
                f"Give either {format_option('add', True)} or {format_option('overwrite', True)}."
            )


def prepare_study(
    path: Path, documents: Iterable[Document], skip_report: SkipReport, config: PrepareConfig
) -> StudyStore:
    """Create a study, or replace or extend its corpus. After any error the study is unchanged.

    Args:
        path: A new or empty directory, or a study.
        documents: The input. It is read once.
        skip_report: Receives the documents that cleaning drops, and is saved in the manifest.
        config: The options.

    Returns:
        The study, opened on its new corpus.

    Raises:
        YearbertError: The input is unusable, or `path` holds something that `config` does not
            allow to be replaced.
        DamagedFileError: The study is damaged, and `config.overwrite` is not set.
    """
    store = StudyStore(path)
    with _claim_directory(store, config), store.acquire_lock():
        previous_manifest = _read_previous_manifest(store, config)
        with write_directory_atomically(store.corpus_directory) as staging_directory:
            manifest = _write_corpus(staging_directory, store, documents, skip_report, config)
            if previous_manifest:
                _check_replacement(path, previous_manifest, manifest, skip_report, config)
                manifest = _inherit_manifest(previous_manifest, manifest, config)
            manifest.write(staging_directory)
        store.write_format_version()
        # Without a previous manifest a model stays, and its fingerprint decides if it is used.
        if previous_manifest and previous_manifest.fingerprint != manifest.fingerprint:
            _remove_stale_directories(store, keep_model=config.add)
        return StudyStore.open(path)


@contextmanager
def _claim_directory(store: StudyStore, config: PrepareConfig) -> Iterator[None]:
    """Check an existing study, or mark an empty directory as one and undo that on an error."""
    existed = store.path.exists()
    if config.add:
        store.check_format()
    if existed and _list_visible_files(store.path) != []:
        _check_existing_study(store, config)
        yield
        return
    store.write_format_version()
    try:
        yield
    except BaseException:
        for file_name in (schema.FORMAT_FILE, schema.LOCK_FILE):
            (store.path / file_name).unlink(missing_ok=True)
        if not existed:
            with suppress(OSError):
                store.path.rmdir()
        raise


def _list_visible_files(path: Path) -> list[Path] | None:
    """Return the entries of `path` that are not hidden, or None if it is not a directory."""
    if not path.is_dir():
        return None
    return [entry for entry in path.iterdir() if not is_hidden(entry.name)]


def _check_existing_study(store: StudyStore, config: PrepareConfig) -> None:
    if is_study(store.path):
        try:
            store.check_format()
        except DamagedFileError:
            if not config.overwrite:
                raise
        return
    format_path = store.path / schema.FORMAT_FILE
    is_only_file = format_path.is_file() and _list_visible_files(store.path) == [format_path]
    if not is_only_file or format_path.stat().st_size > 0:
        raise YearbertError(
            f"{store.path} exists and is not a study. Name a new or empty directory."
        )
    if not config.overwrite:
        raise DamagedFileError(
            f"{format_path} is damaged (it is empty). Replace it with "
            f"{format_option('overwrite', True)}."
        )


def _read_previous_manifest(store: StudyStore, config: PrepareConfig) -> CorpusManifest | None:
    """Return the manifest of the corpus to replace. None means no corpus, or a damaged one."""
    if config.add:
        store.verify_corpus()
        if store.find_checkpoint():
            raise YearbertError(
                f"{store.path} holds an interrupted run. Finish it with `yearbert train` first."
            )
        return store.corpus_manifest
    try:
        return CorpusManifest.read(store.corpus_directory)
    except DamagedFileError:
        if config.overwrite:
            return None
        raise


def _write_corpus(
    output_directory: Path,
    store: StudyStore,
    documents: Iterable[Document],
    skip_report: SkipReport,
    config: PrepareConfig,
) -> CorpusManifest:
    """Write every file of the corpus but its manifest, and return that."""
    temporary_directory = output_directory / "temporary"
    temporary_directory.mkdir()
    ngram_collector, documents = detect_corpus_kind(_log_progress(documents, "Read"), skip_report)
    if config.add and (ngram_collector or store.corpus_manifest.has_ngrams):
        raise YearbertError("Ngrams cannot be added to a study. Prepare all the files at once.")

    cleaner = DocumentCleaner(config.cleaning, skip_report, temporary_directory)
    if config.add:
        documents = cleaner.clean_documents(
            documents, read_documents(store), _estimate_corpus_bytes(store)
        )
    elif ngram_collector is None:
        documents = cleaner.clean_documents(documents)
    documents = _log_progress(documents, "Cleaned")
    summary = _index_documents(documents, output_directory, temporary_directory, skip_report)
    shutil.rmtree(temporary_directory)

    if ngram_collector:
        ngram_collector.save(output_directory)
        word_counts = ngram_collector.count_words_by_year()
    else:
        write_settings(output_directory, {"cleaning": asdict(config.cleaning)})
        word_counts = summary.word_counts_by_year
    return CorpusManifest(
        fingerprint=compute_corpus_fingerprint(output_directory),
        name=config.name or store.path.resolve().name,
        document_count=summary.document_count,
        excerpt_count=len(summary.held_out_mask),
        word_counts_by_year={str(year): word_counts[year] for year in sorted(word_counts)},
        skip_counts=dict(skip_report.counts),
        first_skip_locations=dict(skip_report.first_locations),
        cleaning_counts={kind: count for kind, count in cleaner.counts.items() if count > 0},
        has_ngrams=ngram_collector is not None,
    )


def _index_documents(
    documents: Iterable[Document],
    output_directory: Path,
    temporary_directory: Path,
    skip_report: SkipReport,
) -> CorpusSummary:
    """Write the token arrays and the excerpts, in one pass over `documents`."""
    builder = CorpusBuilder(temporary_directory, skip_report)
    draft_path = temporary_directory / schema.EXCERPTS_FILE
    chunked_documents = ((document, builder.add_document(document)) for document in documents)
    write_excerpt_draft(draft_path, chunked_documents)
    summary = builder.save(output_directory)
    add_held_out_column(draft_path, output_directory / schema.EXCERPTS_FILE, summary.held_out_mask)
    return summary


def _estimate_corpus_bytes(store: StudyStore) -> int:
    word_count = sum(
        estimate_excerpt_size(excerpt)
        for document in read_documents(store)
        for excerpt in document.text.split(EXCERPT_BREAK)
    )
    return _BYTES_PER_WORD * word_count


def _check_replacement(
    path: Path,
    previous: CorpusManifest,
    manifest: CorpusManifest,
    skip_report: SkipReport,
    config: PrepareConfig,
) -> None:
    if config.add:
        if manifest.document_count == previous.document_count:
            raise YearbertError(f"The input holds no new dated text. Skipped: {skip_report}.")
    elif manifest.fingerprint != previous.fingerprint and not config.overwrite:
        raise YearbertError(
            f"{path} is already a study of other text. Name a new directory, pass "
            f"{format_option('add', True)} to add to it, or pass "
            f"{format_option('overwrite', True)} to replace its corpus and delete its model."
        )


def _inherit_manifest(
    previous: CorpusManifest, manifest: CorpusManifest, config: PrepareConfig
) -> CorpusManifest:
    """Carry over the study's name, and its history if text was added."""
    if config.overwrite:
        return manifest
    manifest = replace(manifest, name=config.name or previous.name)
    if not config.add:
        return manifest
    return replace(
        manifest,
        skip_counts=dict(Counter(previous.skip_counts) + Counter(manifest.skip_counts)),
        first_skip_locations=manifest.first_skip_locations | previous.first_skip_locations,
        cleaning_counts=dict(Counter(previous.cleaning_counts) + Counter(manifest.cleaning_counts)),
        parent_fingerprints=[*previous.parent_fingerprints, previous.fingerprint],
    )


def _remove_stale_directories(store: StudyStore, keep_model: bool) -> None:
    if not keep_model:
        remove_directory_atomically(store.model_directory)
        remove_directory_atomically(store.checkpoint_directory)
    remove_directory_atomically(store.cache_directory)


def _log_progress(documents: Iterable[Document], past_tense_verb: str) -> Iterator[Document]:
    last_log_time = time.monotonic()
    for document_count, document in enumerate(documents):
        now = time.monotonic()
        if now - last_log_time > PROGRESS_INTERVAL_SECONDS:
            logger.info("%s %s documents.", past_tense_verb, f"{document_count:,}")
            last_log_time = now
        yield document
