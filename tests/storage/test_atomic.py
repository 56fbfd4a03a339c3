"""Writes are atomic, and their files are as readable as any other new file."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from yearbert import Study
from yearbert.corpus.excerpts import read_documents
from yearbert.storage.atomic import write_directory_atomically, write_file_atomically
from yearbert.storage.store import StudyStore

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and file modes")


@posix_only
@pytest.mark.parametrize("job", ["add", "overwrite", "cache"])
def test_kill_or_full_disk_leaves_the_old_state_or_the_new(job, released_study_path, tmp_path):
    script = Path(__file__).with_name("inject_crashes.py")
    subprocess.run(
        [sys.executable, script, job, released_study_path, tmp_path / "runs"], check=True
    )
    original = Study(released_study_path)
    old_count = original.info()["documents"]
    old_frequencies = original.frequency().table

    observed_counts = []
    for path in (tmp_path / "runs").iterdir():
        study = Study(path)
        info = study.info()
        observed_counts.append(info["documents"])
        assert len(list(read_documents(StudyStore.open(path)))) == info["documents"]
        assert bool(info["model"]) == (info["documents"] == old_count)
        assert info["outgrown_model"] == (info["documents"] == old_count + 3)
        if info["documents"] == old_count:
            assert study.frequency().table.equals(old_frequencies)
    new_count = {"add": old_count + 3, "overwrite": 3, "cache": old_count}[job]
    assert set(observed_counts) == {old_count, new_count}
    assert len(observed_counts) > 5


@posix_only
@pytest.mark.parametrize(("umask", "expected_mode"), [(0o022, 0o644), (0o077, 0o600)])
def test_file_mode_follows_the_umask(tmp_path, umask, expected_mode):
    arrays = {"values": np.zeros(1)}
    previous_umask = os.umask(umask)
    try:
        with write_directory_atomically(tmp_path / "model") as directory:
            save_file(arrays, directory / "model.safetensors")
        with write_file_atomically(tmp_path / "entry.safetensors") as path:
            save_file(arrays, path)
    finally:
        os.umask(previous_umask)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*.*")}
    assert modes == {expected_mode}


@posix_only
def test_every_file_of_a_trained_study_has_the_default_mode(trained_study, tmp_path):
    (tmp_path / "new").touch()
    paths = filter(Path.is_file, (trained_study.path / "model").rglob("*"))
    assert {path.stat().st_mode for path in paths} == {(tmp_path / "new").stat().st_mode}
