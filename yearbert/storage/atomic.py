"""Atomic writes: a kill or a full disk leaves either the old contents or the new."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from yearbert.storage.integrity import write_checksums


@contextmanager
def write_file_atomically(target: Path) -> Iterator[Path]:
    """Yield a staging path to write to, which replaces `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staging_path = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        file_mode = _probe_default_mode(staging_path)
        yield staging_path
        _finalize_file(staging_path, file_mode)
        with _report_open_target(target):
            staging_path.replace(target)
    finally:
        staging_path.unlink(missing_ok=True)


@contextmanager
def write_directory_atomically(target: Path, keep_previous: bool = False) -> Iterator[Path]:
    """Yield an empty staging directory, which replaces `target` if the block succeeds.

    The files get checksums. The caller must hold the study's lock.

    Args:
        target: The directory to create or replace.
        keep_previous: Keep the replaced directory, at `get_previous_directory(target)`.
    """
    staging_directory = target.with_name(f".{target.name}.partial")
    previous_directory = get_previous_directory(target)
    shutil.rmtree(staging_directory, ignore_errors=True)
    staging_directory.mkdir(parents=True)
    try:
        file_mode = _probe_default_mode(staging_directory / ".mode")
        yield staging_directory
        write_checksums(staging_directory)
        for path in filter(Path.is_file, staging_directory.rglob("*")):
            _finalize_file(path, file_mode)
        if target.exists():
            shutil.rmtree(previous_directory, ignore_errors=True)
            with _report_open_target(target):
                target.rename(previous_directory)
        staging_directory.rename(target)
        if not keep_previous:
            shutil.rmtree(previous_directory, ignore_errors=True)
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)


def resolve_committed_directory(target: Path) -> Path:
    """Return `target`, or its previous version if a kill fell between the two renames."""
    previous_directory = get_previous_directory(target)
    if not target.exists() and previous_directory.exists():
        return previous_directory
    return target


def remove_directory_atomically(target: Path) -> None:
    """Remove `target` and its previous version, so that no reader sees a partial directory."""
    shutil.rmtree(get_previous_directory(target), ignore_errors=True)
    if target.is_symlink():
        target.unlink()
    elif target.exists():
        discarded_directory = target.with_name(f".{target.name}.discarded")
        shutil.rmtree(discarded_directory, ignore_errors=True)
        target.rename(discarded_directory)
        shutil.rmtree(discarded_directory)


def get_previous_directory(target: Path) -> Path:
    """Return the path to which `write_directory_atomically` moves the old `target`."""
    return target.with_name(f".{target.name}.previous")


@contextmanager
def _report_open_target(target: Path) -> Iterator[None]:
    """Explain the `PermissionError` that Windows raises when `target` is open."""
    try:
        yield
    except PermissionError:
        raise PermissionError(
            f"Cannot replace {target}. Close any program or notebook that has it open."
        ) from None


def _probe_default_mode(unused_path: Path) -> int:
    """Return the mode that a new file gets at `unused_path`, by the umask or a default ACL."""
    unused_path.touch()
    mode = stat.S_IMODE(unused_path.stat().st_mode)
    unused_path.unlink()
    return mode


def _finalize_file(path: Path, mode: int) -> None:
    # safetensors creates its files with mode 0600, which other users of the study cannot read.
    if stat.S_IMODE(path.stat().st_mode) != mode:
        path.chmod(mode)
    with path.open("rb+") as file:
        os.fsync(file.fileno())
