"""A damaged, unreadable or replaced file gives a clear error, and never a wrong answer."""

import json
import os
import shutil
from pathlib import Path

import pytest

from yearbert import Study, YearbertError
from yearbert.errors import DamagedFileError
from yearbert.storage import integrity, schema

CORPUS_FILES = [
    f"corpus/{name}"
    for name in ("excerpts.parquet", "vocabulary.txt", "tokenizer.json", *schema.CORPUS_ARRAY_FILES)
]
MODEL_FILES = [
    "model/model.safetensors",
    "model/pretrained/model.safetensors",
    "model/passage_space.safetensors",
    "model/passages.safetensors",
]


def truncate_file(path):
    os.truncate(path, path.stat().st_size // 2)


def zero_tail(path):
    """Zero the second half in place, and keep the size and the modification time."""
    status = path.stat()
    with path.open("rb+") as file:
        file.seek(status.st_size // 2)
        file.write(bytes(status.st_size - status.st_size // 2))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("damage", [truncate_file, zero_tail, Path.unlink])
def test_damage_is_reported_by_an_open_study_and_a_new_one(trained_study_copy, damage):
    study = trained_study_copy
    expected = study.drift("wire", methods="yearbert").table
    for name in CORPUS_FILES + MODEL_FILES:
        path = study.path / name
        if damage is Path.unlink and path.name in schema.OPTIONAL_FILES:
            continue
        contents = path.read_bytes()
        damage(path)
        for opened_study in (study, Study(study.path)):
            with pytest.raises(DamagedFileError, match=f"{path.name} is damaged"):
                opened_study.drift("wire", methods="yearbert")
        path.write_bytes(contents)
    assert study.drift("wire", methods="yearbert").table.equals(expected)


@pytest.mark.parametrize("damage", [truncate_file, zero_tail])
@pytest.mark.parametrize("name", CORPUS_FILES)
def test_damage_is_reported_in_a_corpus_without_checksums(released_study_path, name, damage):
    damage(released_study_path / name)
    with pytest.raises(DamagedFileError, match="prepare the same text"):
        Study(released_study_path).passages("wire")


def test_truncated_last_word_is_reported_without_checksums(released_study_path):
    path = released_study_path / "corpus" / "vocabulary.txt"
    os.truncate(path, path.stat().st_size - 1)
    with pytest.raises(DamagedFileError, match=r"vocabulary\.txt is damaged"):
        Study(released_study_path).info()


@pytest.mark.parametrize("name", ["study.json", "corpus/yearbert.json"])
def test_deleted_record_is_reported_and_repaired(trained_study_copy, toy_file, name):
    expected = trained_study_copy.info()
    (trained_study_copy.path / name).unlink()
    with pytest.raises(DamagedFileError, match="overwrite=True"):
        Study(trained_study_copy.path)
    repaired = Study.prepare(toy_file, trained_study_copy.path, name="toy", overwrite=True)
    assert repaired.info() == expected


def test_info_does_not_describe_a_damaged_model(trained_study_copy):
    truncate_file(trained_study_copy.path / "model" / "model.safetensors")
    assert trained_study_copy.info()["model"] is None


def test_unchanged_files_are_hashed_only_once(untrained_study, monkeypatch):
    expected = untrained_study.info()
    monkeypatch.setattr(integrity.hashlib, "file_digest", pytest.fail)
    assert Study(untrained_study.path).info() == expected


def test_unknown_keys_are_ignored(trained_study_copy):
    expected = trained_study_copy.info()
    for name in (
        "study.json",
        "corpus/yearbert.json",
        "model/yearbert.json",
        "model/checksums.json",
    ):
        path = trained_study_copy.path / name
        path.write_text(json.dumps(json.loads(path.read_text()) | {"added_later": [1]}))
    study = Study(trained_study_copy.path)
    assert study.info() == expected
    assert study.drift("wire", methods="yearbert").table["distance"].notna().any()


def test_unreadable_weights_are_reported_as_a_permission_problem(trained_study_copy, monkeypatch):
    # Root may read anything, so the operating system's answer is replaced.
    monkeypatch.setattr(os, "access", lambda path, _: Path(path).name != "model.safetensors")
    with pytest.raises(YearbertError, match="lack permission") as error_info:
        trained_study_copy.drift("wire", methods="yearbert")
    assert "overwrite" not in str(error_info.value)


@pytest.mark.parametrize("option", ["overwrite", "add"])
def test_open_study_refuses_to_read_a_replaced_corpus(untrained_study, option):
    filtered_study = untrained_study.within(years="1850-1899")
    unused_study = Study(untrained_study.path)
    untrained_study.passages("wire")
    records = [{"text": f"Another text of {year}.", "year": year} for year in (1700, 1701)]
    Study.prepare(records, untrained_study.path, **{option: True})
    for study in (untrained_study, filtered_study, unused_study):
        for query in (study.info, study.excerpts, study.overview, study.vocabulary, study.train):
            with pytest.raises(YearbertError, match="Open it again"):
                query()
        with pytest.raises(YearbertError, match="Open it again"):
            study.passages("wire")


def test_open_study_survives_preparing_the_same_text(untrained_study, toy_file):
    expected = untrained_study.passages("wire").table
    Study.prepare(toy_file, untrained_study.path)
    assert untrained_study.passages("wire").table.equals(expected)


def test_open_study_reports_its_deletion(untrained_study):
    untrained_study.info()
    shutil.rmtree(untrained_study.path)
    with pytest.raises(YearbertError, match="no corpus"):
        untrained_study.info()
