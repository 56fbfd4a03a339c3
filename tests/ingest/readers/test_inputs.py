"""The same records give the same documents, from every format and kind of input."""

import bz2
import csv
import gzip
import json
import lzma
from compression import zstd

import datasets
import pandas as pd
import pytest

from tests.ingest.sample_files import (
    SAMPLE_FIELDS,
    SAMPLE_JSON_LINES,
    SAMPLE_RECORDS,
    create_tar,
    create_zip,
    format_sample_table,
    get_years,
    read_all_documents,
    read_fields,
    write_file,
    write_files,
)
from yearbert import YearbertError

SAMPLE_CSV = format_sample_table()
SAMPLE_FRAME = pd.DataFrame(SAMPLE_RECORDS)
CONTENTS_BY_FILE_NAME = {
    "a.csv": SAMPLE_CSV,
    "B.CSV": "\ufeff" + format_sample_table(";", ("Date ", "Newspaper Name", "FULL_TEXT")),
    "title.csv": f"Herald export, 2026\n\n{format_sample_table(quoting=csv.QUOTE_ALL)},,\n\n",
    "sep.csv": "sep=|\n" + format_sample_table("|"),
    "tabs.tsv": format_sample_table("\t"),
    "tabs.txt": format_sample_table("\t"),
    "a.jsonl": "\n" + SAMPLE_JSON_LINES.replace("}\n", "},\n"),
    "lines.json": SAMPLE_JSON_LINES,
    "lines.txt": SAMPLE_JSON_LINES,
    "no-suffix": SAMPLE_JSON_LINES,
    "array.json": json.dumps(SAMPLE_RECORDS),
    "indented.jsonl": json.dumps(SAMPLE_RECORDS, indent=1),
    "wrapped.json": json.dumps({"totalItems": 2, "items": SAMPLE_RECORDS}, indent=1),
    "pandas.json": SAMPLE_FRAME.to_json(),
    "lists.json": json.dumps(SAMPLE_FRAME.to_dict("list")),
    "non-iso-dates.jsonl": SAMPLE_JSON_LINES.replace("1861-09-03", "Sept. 3d, 1861").replace(
        "1665-03-26", "26/3/1665"
    ),
    "a.parquet": SAMPLE_FRAME.to_parquet(),
    "a.parquet.gz": gzip.compress(SAMPLE_FRAME.to_parquet()),
    "a.csv.bz2": bz2.compress(SAMPLE_CSV.encode()),
    "a.jsonl.xz": lzma.compress(SAMPLE_JSON_LINES.encode()),
    "a.jsonl.zst": zstd.compress(SAMPLE_JSON_LINES.encode()),
    "a.tgz": gzip.compress(create_tar({"./x/a.csv": SAMPLE_CSV, "x/._a.csv": "\0"})),
    "a.zip": create_zip(
        {"inner.tar": create_tar({"a.jsonl": SAMPLE_JSON_LINES}), "__MACOSX/a.csv": "\0"}
    ),
}


@pytest.fixture
def sample_dataset():
    return datasets.DatasetDict({"train": datasets.Dataset.from_list(SAMPLE_RECORDS)})


@pytest.mark.parametrize("file_name", CONTENTS_BY_FILE_NAME)
def test_every_serialization_gives_the_same_documents(tmp_path, file_name):
    path = write_file(tmp_path / file_name, CONTENTS_BY_FILE_NAME[file_name])
    assert read_fields(path) == SAMPLE_FIELDS


def test_dataset_is_read_from_disk(tmp_path, sample_dataset):
    sample_dataset.save_to_disk(tmp_path / "dataset")
    assert read_fields(tmp_path / "dataset") == SAMPLE_FIELDS


def test_dataset_and_data_frame_are_read_from_memory(sample_dataset):
    assert read_fields(sample_dataset["train"]) == SAMPLE_FIELDS
    assert read_fields(SAMPLE_FRAME) == SAMPLE_FIELDS


def test_dataset_is_read_from_the_hub_if_it_exists(monkeypatch, sample_dataset):
    hub_datasets = {"owner/papers": sample_dataset}
    monkeypatch.setattr(datasets, "load_dataset", lambda name, *_, **__: hub_datasets[name])
    assert read_fields("owner/papers") == SAMPLE_FIELDS
    with pytest.raises(YearbertError, match="no file or directory at owner/other"):
        read_fields("owner/other")


def test_glob_pattern_is_expanded(tmp_path):
    write_files(tmp_path, {"1850.txt": "One.", "1860.txt": "Two.", "1900.txt": "Three."})
    assert get_years(read_all_documents(tmp_path / "18*.txt")) == [1850, 1860]
