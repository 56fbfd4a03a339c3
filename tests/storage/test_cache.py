"""Cached answers are quick, and are never stale or damaged."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from yearbert import Study
from yearbert.storage.atomic import remove_directory_atomically
from yearbert.storage.cache import Artifact, get_cached_arrays


def get_cached_value(directory, value, version=1, key=None):
    artifact = Artifact("value", version)
    arrays = get_cached_arrays(directory, artifact, key, lambda: {"values": np.full(100, value)})
    return arrays["values"][-1]


def test_entry_is_reused_only_for_the_same_key(tmp_path):
    assert get_cached_value(tmp_path, 1) == 1
    assert get_cached_value(tmp_path, 2) == 1
    assert get_cached_value(tmp_path, 3, key="other") == 3


def test_new_artifact_version_replaces_the_old_entries(tmp_path):
    (tmp_path / "0123456789ab").mkdir()
    get_cached_value(tmp_path, 1)
    assert get_cached_value(tmp_path, 2, version=2) == 2
    assert len(list(tmp_path.rglob("*.safetensors"))) == 1
    assert len(list(tmp_path.iterdir())) == 1


def test_cleanup_keeps_unrelated_directories(tmp_path):
    for name in ("thesis", "0123456789ab"):
        (tmp_path / "scratch" / name).mkdir(parents=True)
    (tmp_path / "cache").symlink_to(tmp_path / "scratch")
    get_cached_value(tmp_path / "cache", 1)
    remove_directory_atomically(tmp_path / "cache")
    assert len(list((tmp_path / "scratch").iterdir())) == 3


def test_entry_with_a_zeroed_tail_is_recomputed(tmp_path):
    get_cached_value(tmp_path, 1)
    [path] = tmp_path.rglob("*.safetensors")
    path.write_bytes(path.read_bytes()[:-16] + bytes(16))
    assert get_cached_value(tmp_path, 2) == 2


def test_concurrent_commands_agree_and_a_repeat_imports_no_model(released_study_path, tmp_path):
    def create_command(study_path, *python_options):
        arguments = ["-m", "yearbert", "drift", study_path, "wire", "--json"]
        return [sys.executable, *python_options, *arguments]

    command = create_command(released_study_path)
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (json.loads(process.communicate()[0]) for process in processes)
    moved_path = released_study_path.rename(tmp_path / "moved")
    repeat = subprocess.run(
        create_command(moved_path, "-X", "importtime"), capture_output=True, text=True
    )
    assert first == second == json.loads(repeat.stdout)
    imported_modules = {line.split()[-1] for line in repeat.stderr.splitlines()}
    assert imported_modules.isdisjoint({"torch", "numba", "scipy", "matplotlib"})


def test_senses_fill_and_date_repeat_without_torch(released_study_path):
    script = """
import sys, yearbert
study = yearbert.Study(sys.argv[1])
for result in study.senses("wire"), study.fill("A [MASK]."), study.date("The wire."):
    print(result.to_json(), result.get_metadata())
print("torch" in sys.modules)"""
    command = [sys.executable, "-c", script, released_study_path]
    *answers, imported_torch = subprocess.check_output(command, text=True).splitlines()
    *repeated_answers, reimported_torch = subprocess.check_output(command, text=True).splitlines()
    assert repeated_answers == answers
    assert (imported_torch, reimported_torch) == ("True", "False")


def test_answers_change_with_the_model_and_the_text(released_study_path):
    study = Study(released_study_path)
    methods = ["passages", "ppmi"]
    old_table = study.drift("wire", methods=methods).table
    study.train(steps=2, more=True)
    assert not study.drift("wire", methods=methods).table.equals(old_table)

    old_count = study.drift("wire", methods="ppmi").table["uses"].sum()
    extended = Study.prepare([{"text": "A wire.", "year": 1999}], study.path, add=True)
    assert extended.drift("wire", methods="ppmi").table["uses"].sum() == old_count + 1


def test_answers_change_with_the_metadata(tmp_path):
    def prepare_with_source(source):
        records = [
            {"text": f"A wire of {year}.", "year": year, "source": source} for year in (1850, 1851)
        ]
        return Study.prepare(records, tmp_path, keep_repeats=True)

    assert list(prepare_with_source("Herald").info()["sources"]) == ["Herald"]
    assert list(prepare_with_source("Star").info()["sources"]) == ["Star"]


def test_read_only_study_answers_without_a_cache(released_study_path, run_cli, monkeypatch):
    def raise_permission_error(path, *_, **__):
        raise PermissionError(13, "Read-only file system", str(path))

    paths = sorted(released_study_path.rglob("*"))
    # Root may write anywhere, so fail the call with which every write starts.
    monkeypatch.setattr(Path, "mkdir", raise_permission_error)
    status, stdout, stderr = run_cli("drift", released_study_path, "wire", "--method", "ppmi")
    assert status == 0
    assert "ppmi" in stdout
    assert "Name a file with -o" in stderr
    assert sorted(released_study_path.rglob("*")) == paths
