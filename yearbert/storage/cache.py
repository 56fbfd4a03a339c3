"""A disk cache of arrays, keyed by the artifact's version and its inputs."""

import hashlib
import re
import shutil
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from yearbert.storage.atomic import write_file_atomically

type Arrays = dict[str, np.ndarray]

_ARTIFACTS_DIRECTORY = "artifacts"
_CHECKSUM_KEY = "crc32"
_entry_locks: dict[Path, threading.Lock] = {}


class Artifact(NamedTuple):
    """A kind of cached value.

    Increment `version` with any change of code that alters the value for the same key. That
    includes a change to anything that the value is computed from.
    """

    name: str
    version: int


def get_cached_arrays(
    cache_directory: Path, artifact: Artifact, key: object, compute: Callable[[], Arrays]
) -> Arrays:
    """Load arrays from the cache, or compute and store them. A damaged entry is recomputed.

    Args:
        cache_directory: The study's cache.
        artifact: The kind of value and its version.
        key: All inputs of `compute`, configuration included. Its `repr` must be complete and
            the same in every process.
        compute: Returns the arrays by name.
    """
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    version_directory = (
        cache_directory / _ARTIFACTS_DIRECTORY / artifact.name / f"v{artifact.version}"
    )
    path = version_directory / f"{digest}.safetensors"
    # A thread that needs an entry waits for the thread that is computing it.
    with _entry_locks.setdefault(path, threading.Lock()):
        arrays = _load_entry(path)
        if arrays is None:
            arrays = {name: np.asarray(array, order="C") for name, array in compute().items()}
            # A study on a read-only or full disk still answers, without a cache.
            with suppress(OSError, SafetensorError):
                _save_entry(path, arrays)
                _remove_other_versions(version_directory, r"v\d+")
                # Before 0.5.0, the cache was one directory named by a digest of the source code.
                _remove_other_versions(cache_directory / _ARTIFACTS_DIRECTORY, r"[0-9a-f]{12}")
        return arrays


def _load_entry(path: Path) -> Arrays | None:
    try:
        with safe_open(path, framework="numpy") as file:
            names = file.keys()
            arrays = {name: file.get_tensor(name) for name in names}
            metadata = file.metadata() or {}
    except (OSError, SafetensorError):
        return None
    return arrays if metadata.get(_CHECKSUM_KEY) == _compute_crc32(arrays) else None


def _save_entry(path: Path, arrays: Arrays) -> None:
    with write_file_atomically(path) as staging_path:
        save_file(arrays, staging_path, metadata={_CHECKSUM_KEY: _compute_crc32(arrays)})


def _compute_crc32(arrays: Arrays) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return str(checksum)


def _remove_other_versions(directory: Path, name_pattern: str) -> None:
    """Remove the directories beside `directory` whose names match `name_pattern`."""
    if directory.parent.is_symlink():
        return  # Its target may hold directories that are not the cache's.
    for sibling in directory.parent.iterdir():
        if sibling != directory and re.fullmatch(name_pattern, sibling.name):
            shutil.rmtree(sibling, ignore_errors=True)
