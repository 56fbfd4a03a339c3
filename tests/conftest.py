"""Shared corpora and studies.

This file also loads under Python 3.12 for the GPU tests, so it imports the API on use.
"""

import json
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from filelock import FileLock

import yearbert
from tests.synthetic import create_toy_documents


def pytest_configure(config):
    # The workers inherit this, and so do not compete for cores.
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", "1")


def patch_tiny_model_config(patch):
    from yearbert.modeling.config import MODEL_CONFIGS

    small_config = replace(
        MODEL_CONFIGS["tiny"], layer_count=2, hidden_size=96, intermediate_size=96, head_count=6
    )
    patch.setitem(MODEL_CONFIGS, "tiny", small_config)


@pytest.fixture(scope="module")
def small_model_config():
    """Make the size "tiny" smaller still, for a module that trains often."""
    with pytest.MonkeyPatch.context() as patch:
        patch_tiny_model_config(patch)
        yield


@pytest.fixture(scope="session")
def toy_corpus():
    from yearbert.ingest.builder import build_corpus

    return build_corpus(create_toy_documents())


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "toy.jsonl"
    papers = [{"source": "The Herald", "state": "Ohio"}, {"source": "=Star", "state": "Utah"}]
    records = [
        {"text": document.text, "year": document.year, **papers[index % 2]}
        for index, document in enumerate(create_toy_documents())
    ]
    # "halter" is too rare to ground, and "affidavit" is too rare to embed.
    records += [
        {"text": "The farmer tied the halter at the barn.", "year": year}
        for year in range(1900, 1924)
    ]
    records.append({"text": "The judge signed the affidavit at the court.", "year": 1900})
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture(autouse=True)
def forbid_renaming_mapped_models(monkeypatch):
    """Windows cannot rename a directory while one of its files is memory-mapped."""
    rename = Path.rename
    memory_maps = Path("/proc/self/maps")

    def check_and_rename(path, target):
        if path.name in ("model", "checkpoint") and memory_maps.exists():
            assert f"{path.absolute()}/" not in memory_maps.read_text()
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", check_and_rename)


@pytest.fixture
def untrained_study(toy_file, tmp_path):
    return yearbert.Study.prepare(toy_file, tmp_path / "toy")


@pytest.fixture(scope="session")
def trained_study(toy_file, tmp_path_factory):
    """A small model. Step limits end its training, so that slow machines get the same one."""
    from yearbert.storage.store import StudyStore
    from yearbert.training.budget import TimeBudget
    from yearbert.training.config import GroundingConfig, PretrainConfig, TrainConfig
    from yearbert.training.pipeline import train_study

    directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        directory = directory.parent  # The workers share one study.
    with FileLock(directory / "toy.lock"), pytest.MonkeyPatch.context() as patch:
        if not (directory / "toy" / "model").exists():
            yearbert.Study.prepare(toy_file, directory / "toy")
            patch_tiny_model_config(patch)
            config = TrainConfig(
                size="tiny",
                pretraining=PretrainConfig(max_epochs=14),
                grounding=GroundingConfig(min_step_limit=700),
            )
            train_study(StudyStore.open(directory / "toy"), config, TimeBudget(30 * 60))
    return yearbert.Study(directory / "toy")


@pytest.fixture
def trained_study_copy(trained_study, tmp_path):
    return yearbert.Study(shutil.copytree(trained_study.path, tmp_path / "moved"))


@pytest.fixture
def run_cli(monkeypatch, capsys):
    """Run the command line in this process. Returns the exit status, stdout and stderr."""
    from yearbert.cli import main

    def run_command(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["yearbert", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code or 0, *capsys.readouterr()

    return run_command
