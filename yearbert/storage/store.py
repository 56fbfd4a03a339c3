"""An opened study directory: its format version, lock, manifests and verified files."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock, Timeout

from yearbert.errors import DamagedFileError, YearbertError, format_option
from yearbert.storage import schema
from yearbert.storage.atomic import (
    get_previous_directory,
    resolve_committed_directory,
    write_file_atomically,
)
from yearbert.storage.cache import Arrays, Artifact, get_cached_arrays
from yearbert.storage.integrity import (
    Checksum,
    check_read_permission,
    compute_corpus_fingerprint,
    create_damage_error,
    list_data_files,
    read_checksums,
    verify_checksums,
)
from yearbert.storage.records import CheckpointManifest, CorpusManifest, ModelManifest

# An empty cache entry, which records that files with given sizes and timestamps were verified.
_VERIFICATION = Artifact("verification", version=1)


class CorpusIdentity(NamedTuple):
    """The fingerprint covers the model's input, and the checksums also cover the metadata."""

    fingerprint: str
    checksums: dict[str, Checksum]


def is_study(path: Path) -> bool:
    """Whether `path` is a study directory, even one whose format file is damaged or missing."""
    corpus_directory = resolve_committed_directory(path / schema.CORPUS_DIRECTORY)
    if (corpus_directory / schema.MANIFEST_FILE).is_file():
        return True
    format_path = path / schema.FORMAT_FILE
    return format_path.is_file() and schema.FORMAT_KEY.encode() in format_path.read_bytes()


class StudyStore:
    """The files of one study. It stays bound to the corpus that it first read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.corpus_directory = path / schema.CORPUS_DIRECTORY
        self.model_directory = path / schema.MODEL_DIRECTORY
        self.checkpoint_directory = path / schema.CHECKPOINT_DIRECTORY
        self.histwords_directory = path / schema.HISTWORDS_DIRECTORY
        self.cache_directory = path / schema.CACHE_DIRECTORY
        self._verified_states: dict[Path, object] = {}

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open an existing study, and bind the store to its present corpus.

        Raises:
            YearbertError: `path` is not a study, has a newer format, or has no corpus.
        """
        store = cls(path)
        store.check_format()
        _ = store.corpus_identity
        return store

    def check_format(self) -> int:
        """Return the study's format version, after checking that this release can read it.

        Raises:
            DamagedFileError: The directory is a study, and its format file cannot be parsed.
            YearbertError: The directory is not a study, or has a newer format.
        """
        if not is_study(self.path):
            raise YearbertError(
                f"{self.path} is not a study. Name the study's directory before any terms, or "
                "make one with: yearbert prepare INPUT -o NEW_DIRECTORY"
            )
        format_path = self.path / schema.FORMAT_FILE
        try:
            version = int(json.loads(format_path.read_bytes())[schema.FORMAT_KEY])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise DamagedFileError(
                f"{format_path} is damaged (it has no format version). Restore it from a copy, or "
                f"prepare the same text into the study with {format_option('overwrite', True)}."
            ) from None
        if version > schema.FORMAT_VERSION:
            raise YearbertError(
                f"{self.path} has format {version}, and this yearbert reads up to "
                f"{schema.FORMAT_VERSION}. Upgrade yearbert to open it."
            )
        return version

    def write_format_version(self) -> None:
        """Write the file that marks the directory as a study of the current format."""
        with write_file_atomically(self.path / schema.FORMAT_FILE) as staging_path:
            document = {schema.FORMAT_KEY: schema.FORMAT_VERSION}
            staging_path.write_text(json.dumps(document), encoding="utf-8")

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Exclude other writers. The operating system releases the lock of a killed process.

        Raises:
            YearbertError: Another process holds the lock.
        """
        try:
            lock = FileLock(self.path / schema.LOCK_FILE).acquire(blocking=False)
        except Timeout:
            raise YearbertError(
                f"Another command is writing to {self.path}. Wait for it to finish."
            ) from None
        with lock:
            yield

    @cached_property
    def corpus_manifest(self) -> CorpusManifest:
        manifest = CorpusManifest.read(self.corpus_directory)
        if manifest is None:
            raise YearbertError(f"{self.path} has no corpus yet. Run `yearbert prepare` again.")
        return manifest

    @cached_property
    def corpus_identity(self) -> CorpusIdentity:
        checksums = read_checksums(resolve_committed_directory(self.corpus_directory))
        return CorpusIdentity(self.corpus_manifest.fingerprint, checksums)

    def verify_corpus(self) -> Path:
        """Check that the corpus is intact, and is the one that this store is bound to.

        Returns:
            The directory to read the corpus from.

        Raises:
            YearbertError: `prepare` has replaced the corpus since the store was opened.
            DamagedFileError: A file of the corpus is damaged.
        """
        if StudyStore(self.path).corpus_identity != self.corpus_identity:
            raise YearbertError(f"{self.path} has changed since it was opened. Open it again.")
        if self.corpus_identity.checksums:
            return self.verify_directory(self.corpus_directory)
        return self._verify_if_modified(self.corpus_directory, self._verify_corpus_fingerprint)

    def verify_directory(self, directory: Path) -> Path:
        """Check the files of one of this study's directories against their checksums.

        Files are hashed before their first use, and again only after they have changed.

        Returns:
            The committed version of `directory`, to read from.

        Raises:
            DamagedFileError: A file is missing, truncated or altered.
            YearbertError: The user lacks read permission.
        """
        return self._verify_if_modified(
            directory, lambda committed: verify_checksums(committed, read_checksums(committed))
        )

    def _verify_corpus_fingerprint(self, directory: Path) -> None:
        if self.check_format() == 1:
            return  # Its fingerprint is a digest of objects in memory, and not of the files.
        if compute_corpus_fingerprint(directory) != self.corpus_manifest.fingerprint:
            raise create_damage_error(directory, "its files differ from its fingerprint")

    def _verify_if_modified(self, directory: Path, verify: Callable[[Path], None]) -> Path:
        committed_directory = resolve_committed_directory(directory)
        check_read_permission(committed_directory)
        state = []
        for name, path in list_data_files(committed_directory).items():
            check_read_permission(path)
            status = path.stat()
            state.append((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))

        def run_verification() -> Arrays:
            verify(committed_directory)
            return {}

        if self._verified_states.get(directory) != state:
            key = (directory.name, state)
            get_cached_arrays(self.cache_directory, _VERIFICATION, key, run_verification)
            self._verified_states[directory] = state
        return committed_directory

    def find_model(self) -> ModelManifest | None:
        """Return the manifest of the model that was trained on this corpus, if there is one."""
        manifest = ModelManifest.read(self.model_directory)
        if manifest and manifest.fingerprint == self.corpus_manifest.fingerprint:
            return manifest
        return None

    def find_stale_model(self) -> ModelManifest | None:
        """Return the manifest of a model that was trained before text was added to the corpus."""
        manifest = ModelManifest.read(self.model_directory)
        if manifest and manifest.fingerprint in self.corpus_manifest.parent_fingerprints:
            return manifest
        return None

    def require_model(self) -> ModelManifest:
        """Return the manifest of this corpus's model, after verifying the model's files.

        Raises:
            YearbertError: The study has no model, or a stale or damaged one.
        """
        manifest = self.find_model()
        if manifest:
            self.verify_directory(self.model_directory)
            return manifest
        command = f"`yearbert train {self.path}`"
        if self.find_stale_model():
            problem = f"The model of {self.path} has not read the text that was added."
            remedy = f"Bring it up to date with {command}"
        elif self.find_checkpoint():
            problem = f"{self.path} has no model. Its training was interrupted."
            remedy = f"Resume it with {command}"
        else:
            problem = f"{self.path} has no model."
            remedy = f"Train one with {command}"
        alternative = format_option("method", "sgns")
        raise YearbertError(f"{problem} {remedy}, or use {alternative}, which needs none.")

    def list_checkpoints(self) -> list[tuple[Path, CheckpointManifest]]:
        """Return this corpus's checkpoints that have a readable manifest, newest first."""
        checkpoints = []
        previous_directory = get_previous_directory(self.checkpoint_directory)
        for directory in filter(Path.exists, (self.checkpoint_directory, previous_directory)):
            try:
                manifest = CheckpointManifest.read(directory)
            except DamagedFileError:
                continue
            if manifest and manifest.fingerprint == self.corpus_manifest.fingerprint:
                checkpoints.append((directory, manifest))
        return checkpoints

    def find_checkpoint(self) -> CheckpointManifest | None:
        """Return the manifest of an unfinished run's newest checkpoint, if there is one."""
        return next((manifest for _, manifest in self.list_checkpoints()), None)
