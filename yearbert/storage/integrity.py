"""Sizes and checksums of a study's files, and the errors for files that fail to load."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple

from safetensors import SafetensorError

from yearbert.errors import DamagedFileError, YearbertError, format_option
from yearbert.storage import schema

FINGERPRINT_LENGTH = 24
_LOAD_ERRORS = (
    OSError,
    ValueError,
    TypeError,
    KeyError,
    AttributeError,
    EOFError,
    SafetensorError,
    SyntaxError,  # This and the next are from the header of a .npy file.
    TokenError,
)


class Checksum(NamedTuple):
    size_bytes: int
    sha256: str


def list_data_files(directory: Path) -> dict[str, Path]:
    """Return the files under `directory` that have checksums, by relative POSIX path."""
    return {
        path.relative_to(directory).as_posix(): path
        for path in sorted(directory.rglob("*"))
        if path.is_file() and path.name not in schema.RECORD_FILES
    }


def write_checksums(directory: Path) -> None:
    """Store the size and SHA-256 of every data file under `directory`."""
    stored = {}
    for name, path in list_data_files(directory).items():
        checksum = Checksum(path.stat().st_size, _hash_file(path).hex())
        stored[name] = schema.encode_fields(checksum, schema.CHECKSUM_KEYS)
    (directory / schema.CHECKSUMS_FILE).write_text(json.dumps(stored, indent=1), encoding="utf-8")


def read_checksums(directory: Path) -> dict[str, Checksum]:
    """Return the stored checksums by relative path. A directory from before 0.5.0 has none."""
    path = directory / schema.CHECKSUMS_FILE
    if not path.exists():
        return {}
    with report_damage(path):
        return {
            name: Checksum(**schema.decode_fields(stored, schema.CHECKSUM_KEYS))
            for name, stored in json.loads(path.read_bytes()).items()
            if isinstance(stored, dict) and stored.keys() >= schema.CHECKSUM_KEYS.keys()
        }


def verify_checksums(directory: Path, checksums: Mapping[str, Checksum]) -> None:
    """Compare the files under `directory` with their `checksums`.

    Raises:
        DamagedFileError: A required file is missing, or a file's size or SHA-256 differs.
    """
    files = list_data_files(directory)
    for name, expected in checksums.items():
        if name not in files:
            if name in schema.OPTIONAL_FILES:
                continue
            raise create_damage_error(directory / name, "the file is missing")
        size_bytes = files[name].stat().st_size
        if size_bytes != expected.size_bytes:
            reason = f"it has {size_bytes:,} bytes, and should have {expected.size_bytes:,}"
            raise create_damage_error(files[name], reason)
        if _hash_file(files[name]).hex() != expected.sha256:
            raise create_damage_error(files[name], "its checksum differs from the stored one")


def compute_corpus_fingerprint(directory: Path) -> str:
    """Return the digest that ties a model to the corpus in `directory`."""
    digest = hashlib.sha256()
    for name in schema.FINGERPRINT_FILES:
        if (directory / name).exists():
            digest.update(_hash_file(directory / name))
    return digest.hexdigest()[:FINGERPRINT_LENGTH]


def check_read_permission(path: Path) -> None:
    """Raise `YearbertError` if `path` exists and this user may not read it."""
    if path.exists() and not os.access(path, os.R_OK):
        raise _create_permission_error(path)


@contextmanager
def report_damage(path: Path) -> Iterator[None]:
    """Convert a failure to load `path`, a file or directory of a study, into a user error.

    Raises:
        YearbertError: The user lacks read permission.
        DamagedFileError: Any other I/O or parse error.
    """
    try:
        yield
    except PermissionError:
        raise _create_permission_error(path) from None
    except FileNotFoundError:
        raise create_damage_error(path, "a file is missing") from None
    except _LOAD_ERRORS as error:
        raise create_damage_error(path, str(error)) from None


def create_damage_error(path: Path, reason: str) -> DamagedFileError:
    """Build the error for a damaged `path`, with the remedy for the directory that contains it."""
    overwrite = format_option("overwrite", True)
    # Only a damaged manifest needs `overwrite`. Without it, other text cannot displace the model.
    prepare_option = f"with {overwrite}" if path.name == schema.MANIFEST_FILE else "again"
    remedies = {
        schema.CORPUS_DIRECTORY: f", or prepare the same text into the study {prepare_option}",
        schema.MODEL_DIRECTORY: f", or train with {overwrite}",
        schema.HISTWORDS_DIRECTORY: ", or import the vectors again",
    }
    remedy = next((remedies[name] for name in reversed(path.parts) if name in remedies), "")
    return DamagedFileError(f"{path} is damaged ({reason}). Restore it from a copy{remedy}.")


def _create_permission_error(path: Path) -> YearbertError:
    return YearbertError(
        f"You lack permission to read {path}. Ask its owner to grant it, as with `chmod -R a+rX` "
        "on the study."
    )


def _hash_file(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
