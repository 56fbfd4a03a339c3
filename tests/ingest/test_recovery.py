"""`prepare` on a damaged study, and on a directory that it must never overwrite."""

import json
import shutil

import pytest

from yearbert import Study, YearbertError
from yearbert.errors import DamagedFileError
from yearbert.storage import schema
from yearbert.storage.records import ModelManifest
from yearbert.storage.store import StudyStore

RECORDS = [{"text": "One two three.", "year": 1850}, {"text": "Four five.", "year": 1860}]
OTHER_RECORDS = [{"text": "Six seven.", "year": 1870}, {"text": "Eight nine.", "year": 1880}]
RECORD_FILES = ["study.json", "corpus/yearbert.json"]
DATA_FILES = [
    f"corpus/{name}"
    for name in (
        schema.CHECKSUMS_FILE,
        schema.EXCERPTS_FILE,
        schema.TOKENIZER_FILE,
        schema.VOCABULARY_FILE,
        *schema.CORPUS_ARRAY_FILES,
    )
]
CORRUPTIONS = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "binary": lambda data: b"\xff" * len(data),
}


@pytest.fixture(scope="module")
def template_path(tmp_path_factory):
    """A small study with a model manifest, which is all that ties a model to its corpus."""
    path = Study.prepare(RECORDS, tmp_path_factory.mktemp("template")).path
    store = StudyStore.open(path)
    store.model_directory.mkdir()
    ModelManifest(
        fingerprint=store.corpus_manifest.fingerprint,
        size="tiny",
        seed=0,
        tokens_seen=1,
        parameter_count=1,
        device_description="cpu",
        training_seconds=1,
        held_out_loss=1,
        unigram_loss=2,
        grounded_terms=[],
    ).write(store.model_directory)
    return path


@pytest.fixture
def study_path(template_path, tmp_path):
    return shutil.copytree(template_path, tmp_path / "study")


def corrupt_file(path, corruption="truncated"):
    path.write_bytes(CORRUPTIONS[corruption](path.read_bytes()))


def read_files(directory):
    """Return the contents of every file but the lock and the cache."""
    return {
        path: path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file() and not {".lock", "cache"} & set(path.relative_to(directory).parts)
    }


def assert_study_is_intact(path):
    assert len(Study(path).passages("two").table) == 1
    assert StudyStore.open(path).find_model() is not None


@pytest.mark.parametrize("corruption", CORRUPTIONS)
@pytest.mark.parametrize("file_name", RECORD_FILES + DATA_FILES)
def test_overwrite_with_the_same_text_repairs_a_file_and_preserves_the_model(
    study_path, file_name, corruption
):
    corrupt_file(study_path / file_name, corruption)
    with pytest.raises(DamagedFileError, match="is damaged"):
        Study(study_path).passages("two")
    Study.prepare(RECORDS, study_path, overwrite=True)
    assert_study_is_intact(study_path)


@pytest.mark.parametrize("file_name", [*RECORD_FILES, "corpus/words.npy", "model/yearbert.json"])
def test_overwrite_with_other_text_replaces_a_damaged_study(study_path, file_name):
    corrupt_file(study_path / file_name)
    study = Study.prepare(OTHER_RECORDS, study_path, overwrite=True)
    assert list(study.info()["years"]) == ["1870", "1880"]
    assert StudyStore.open(study_path).find_model() is None


def test_model_survives_an_unreadable_manifest_and_is_matched_by_fingerprint(study_path):
    corrupt_file(study_path / "corpus/yearbert.json")
    Study.prepare(OTHER_RECORDS, study_path, overwrite=True)
    assert (study_path / "model/yearbert.json").exists()
    assert StudyStore.open(study_path).find_model() is None


def test_damaged_model_manifest_does_not_fail_the_command(study_path, tmp_path, run_cli):
    corrupt_file(study_path / "model/yearbert.json")
    input_path = tmp_path / "in.jsonl"
    input_path.write_text("\n".join(map(json.dumps, RECORDS)))
    status, _, _ = run_cli("prepare", input_path, "-o", study_path, "--overwrite")
    assert status == 0
    assert (study_path / "model/yearbert.json").exists()


@pytest.mark.parametrize("file_name", ["corpus/words.npy", "corpus/tokenizer.json"])
def test_same_text_repairs_a_data_file_without_overwrite(study_path, file_name):
    corrupt_file(study_path / file_name)
    Study.prepare(RECORDS, study_path)
    assert_study_is_intact(study_path)


@pytest.mark.parametrize("corruption", CORRUPTIONS)
@pytest.mark.parametrize("file_name", RECORD_FILES)
def test_damaged_record_is_named_without_overwrite(study_path, file_name, corruption):
    corrupt_file(study_path / file_name, corruption)
    original_files = read_files(study_path)
    with pytest.raises(DamagedFileError, match=r"\.json is damaged.*overwrite=True"):
        Study.prepare(RECORDS, study_path)
    assert read_files(study_path) == original_files


def test_corpus_without_a_manifest_is_replaced_only_with_overwrite(study_path):
    (study_path / "corpus/yearbert.json").unlink()
    with pytest.raises(DamagedFileError, match="missing"):
        Study.prepare(OTHER_RECORDS, study_path)
    Study.prepare(RECORDS, study_path, overwrite=True)
    assert_study_is_intact(study_path)


@pytest.mark.parametrize("file_name", RECORD_FILES + DATA_FILES)
def test_add_verifies_the_corpus_first(study_path, file_name):
    corrupt_file(study_path / file_name)
    original_files = read_files(study_path)
    with pytest.raises(DamagedFileError, match=f"{file_name.split('/')[-1]} is damaged"):
        Study.prepare(OTHER_RECORDS, study_path, add=True)
    assert read_files(study_path) == original_files


def test_empty_format_file_in_an_empty_directory_needs_overwrite(tmp_path):
    (tmp_path / "study.json").touch()
    with pytest.raises(DamagedFileError, match=r"it is empty.*overwrite=True"):
        Study.prepare(RECORDS, tmp_path)
    assert Study.prepare(RECORDS, tmp_path, overwrite=True).info()["documents"] == 2


@pytest.mark.parametrize(
    "files",
    [
        {"notes.txt": "mine"},
        {"study.json": '{"title": "A clinical study"}'},
        {"study.json": "not JSON"},
        {"study.json": "", "notes.txt": "mine"},
        {"study.json": "", "corpus/letters.txt": "mine"},
    ],
    ids=["no format file", "other JSON", "other text", "other file", "other corpus"],
)
def test_directory_that_is_not_a_study_is_never_written_to(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    original_paths = sorted(tmp_path.rglob("*"))
    with pytest.raises(YearbertError, match="not a study"):
        Study.prepare(RECORDS, tmp_path, overwrite=True)
    assert sorted(tmp_path.rglob("*")) == original_paths
    assert {name: (tmp_path / name).read_text() for name in files} == files


def test_newer_format_is_neither_opened_nor_overwritten(study_path):
    (study_path / "study.json").write_text('{"yearbert_format": 99}')
    original_files = read_files(study_path)
    with pytest.raises(YearbertError, match="Upgrade"):
        Study(study_path)
    with pytest.raises(YearbertError, match="Upgrade"):
        Study.prepare(RECORDS, study_path, overwrite=True)
    assert read_files(study_path) == original_files
