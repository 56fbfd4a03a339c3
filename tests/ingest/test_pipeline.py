"""`prepare`: the inputs that it accepts and refuses, and what it stores."""

import gzip
import json
import os
import sys

import datasets
import pytest

from tests.ingest.prose import load_paragraphs
from yearbert import Study, YearbertError
from yearbert.corpus.excerpts import read_documents
from yearbert.storage.store import StudyStore

VALID_JSONL = '{"text": "One two three.", "year": 1850}\n{"text": "Four five.", "year": 1860}\n'


def prepare_file(directory, content, file_name="in.jsonl", **options):
    path = directory / file_name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Study.prepare(path, directory / "study", **options)


def list_documents(study):
    return list(read_documents(StudyStore.open(study.path)))


@pytest.mark.parametrize(
    ("content", "file_name"),
    [
        (VALID_JSONL, "in.jsonl"),
        ("\ufeff" + VALID_JSONL.replace("\n", "\r\n\r\n"), "in.jsonl"),
        (VALID_JSONL.replace("text", "Text").replace("year", " YEAR").rstrip(), "in.jsonl"),
        (VALID_JSONL.replace("1850", '"1850"').replace("1860", "1860.0"), "in.jsonl"),
        (VALID_JSONL.replace('"year": 1850', '"year": null, "date": "Sept. 3d, 1850"'), "in.jsonl"),
        (gzip.compress(VALID_JSONL.encode(), mtime=0), "IN.JSONL.GZ"),
    ],
    ids=["plain", "windows", "key case", "year types", "date", "gzip"],
)
def test_equivalent_inputs_give_the_same_counts(tmp_path, content, file_name):
    info = prepare_file(tmp_path, content, file_name).info()
    assert info["documents"] == 2
    assert info["words"] == 5
    assert info["skipped"] == {}
    assert info["years"] == {"1850": 3, "1860": 2}


def test_invalid_records_are_counted_and_located(tmp_path):
    invalid_lines = [
        '{"text": "No year."}',
        '{"text": "Short year.", "date": "3/9/61"}',
        '{"text": "Two years.", "year": 1850, "date": "1851-01-01"}',
        '{"text": " ", "year": 1850}',
        '{"text": "cut off',
        '{"text": "One  two three.", "year": 1850}',
    ]
    info = prepare_file(tmp_path, VALID_JSONL + "\n".join(invalid_lines)).info()
    assert info["documents"] == 2
    assert list(info["skipped"].values()) == [1] * 6
    assert info["first_skipped"]["no year"] == "in.jsonl, line 3"


@pytest.mark.parametrize(
    ("content", "file_name", "message"),
    [
        ("", "in.jsonl", "is empty"),
        ('{"text": "No year."}', "in.jsonl", "no year: 1"),
        (VALID_JSONL.replace("1860", "1850"), "in.jsonl", "one year, 1850"),
        (VALID_JSONL.encode("utf-16"), "in.jsonl", "not UTF-8"),
        (gzip.compress(VALID_JSONL.encode(), mtime=0)[:-12], "in.jsonl.gz", "cut short|truncated"),
    ],
    ids=["empty", "undated", "one year", "encoding", "truncated"],
)
def test_unusable_input_is_reported_and_leaves_no_directory(tmp_path, content, file_name, message):
    with pytest.raises(YearbertError, match=message):
        prepare_file(tmp_path, content, file_name)
    assert not (tmp_path / "study").exists()


def test_manifest_counts_the_indexed_words(tmp_path):
    records = [
        {"text": "A well-known man's hat.", "year": 1850},
        {"text": "Yes - or - no ?", "year": 1860},
    ]
    study = Study.prepare(records, tmp_path)
    manifest = StudyStore.open(tmp_path).corpus_manifest
    assert manifest.word_counts_by_year == study.info()["years"] == {"1850": 6, "1860": 3}


def test_cleaning_parameters_are_saved_with_the_corpus(tmp_path):
    study = prepare_file(tmp_path, VALID_JSONL, keep_repeats=True)
    settings = json.loads((study.path / "corpus" / "settings.json").read_text())
    assert settings["cleaning"]["keep_repeats"] is True
    assert settings["cleaning"]["last_long_s_year"] == 1830


def test_excerpts_file_loads_in_datasets(tmp_path):
    study = prepare_file(tmp_path, VALID_JSONL)
    path = str(study.path / "corpus" / "excerpts.parquet")
    dataset = datasets.Dataset.from_parquet(path, cache_dir=str(tmp_path / "cache"))
    assert list(dataset["text"]) == ["YEAR: 1850 | One two three.", "YEAR: 1860 | Four five."]
    assert dataset.to_list() == study.excerpts().to_list()
    assert sorted(dataset["held_out"]) == [False, True]


def test_documents_round_trip_through_their_excerpts(toy_file, tmp_path):
    study = Study.prepare(toy_file, tmp_path / "study", keep_repeats=True)
    records = [json.loads(line) for line in toy_file.read_text().splitlines()]
    records.sort(key=lambda record: record["year"])
    expected = [record["text"].split() for record in records]
    assert [document.text.split() for document in list_documents(study)] == expected


def test_model_is_deleted_only_when_other_text_overwrites_the_corpus(trained_study_copy, toy_file):
    path = trained_study_copy.path
    model_info = trained_study_copy.info()["model"]
    other_records = [json.loads(line) for line in VALID_JSONL.splitlines()]
    assert Study.prepare(toy_file, path).info()["model"] == model_info
    with pytest.raises(YearbertError, match="overwrite=True"):
        Study.prepare(other_records, path)
    with pytest.raises(YearbertError, match="empty"):
        Study.prepare([], path, overwrite=True)
    assert Study(path).info()["model"] == model_info
    assert Study.prepare(other_records, path, overwrite=True).info()["model"] is None
    assert not (path / "model").exists()


def test_second_writer_is_refused(untrained_study, toy_file):
    store = StudyStore.open(untrained_study.path)
    with store.acquire_lock(), pytest.raises(YearbertError, match="Another"):
        Study.prepare(toy_file, untrained_study.path)


def test_only_the_tail_of_a_long_document_is_held_out(tmp_path):
    def create_volume(year):
        return {"year": year, "text": " ".join(f"Line {line} of {year}." for line in range(3000))}

    study = Study.prepare(map(create_volume, (1850, 1950)), tmp_path)
    excerpts = study.excerpts().to_pandas()
    held_out_by_year = excerpts.groupby("year")["held_out"]
    assert held_out_by_year.mean().between(0.01, 0.03).all()
    assert held_out_by_year.is_monotonic_increasing.all()

    extended_study = Study.prepare([create_volume(1900)], tmp_path, add=True)
    original_rows = extended_study.excerpts().to_pandas().query("year != 1900")
    assert original_rows["held_out"].equals(excerpts["held_out"])


def test_directory_with_only_hidden_files_counts_as_empty(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / ".DS_Store").touch()
    assert prepare_file(tmp_path, VALID_JSONL).info()["documents"] == 2


def test_study_name_and_source_locations_survive_a_repeated_prepare(tmp_path):
    prepare_file(tmp_path, VALID_JSONL)
    Study.prepare(tmp_path / "in.jsonl", tmp_path / "study", name="Papers")
    study = prepare_file(tmp_path, VALID_JSONL)
    assert study.info()["name"] == "Papers"
    assert study.passages("five").table["origin"].tolist() == ["in.jsonl, line 2"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_file_name_that_is_not_utf8_is_stored(tmp_path):
    study = prepare_file(tmp_path, VALID_JSONL, file_name=os.fsdecode(b"caf\xe9.jsonl"))
    assert study.passages("five").table["origin"].tolist() == ["caf?.jsonl, line 2"]


def test_add_preserves_existing_documents_and_deduplicates_against_them(tmp_path):
    paragraphs = load_paragraphs()[:400]
    records = [{"text": text, "year": 1850 + index % 9} for index, text in enumerate(paragraphs)]
    study = Study.prepare(records[:300], tmp_path / "study")
    original_documents = list_documents(study)
    reprint = {"text": f"{records[0]['text']} So.", "year": 1840}

    study = Study.prepare([*records[300:], reprint], study.path, add=True)
    info = study.info()
    assert list_documents(study)[: len(original_documents)] == original_documents
    assert info["documents"] + sum(info["skipped"].values()) == 401
    assert "1840" not in info["years"]
    with pytest.raises(YearbertError, match="no new"):
        Study.prepare(records[:5], study.path, add=True)


def test_training_continues_from_the_stale_model_after_add(trained_study_copy):
    original_model = trained_study_copy.info()["model"]
    records = [
        {"text": f"The pilot flew the plane in {year}. " * 5, "year": year} for year in (1840, 1960)
    ]
    study = Study.prepare(records, trained_study_copy.path, add=True)
    with pytest.raises(YearbertError, match="has not read the text that was added"):
        study.drift("wire")
    updated_model = study.train(steps=2).info()["model"]
    assert updated_model["tokens_seen"] > original_model["tokens_seen"]
    assert updated_model["held_out_loss"] < original_model["held_out_loss"] + 0.15
