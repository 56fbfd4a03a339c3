"""Damaged archives, and the limits on untrusted input."""

import bz2
import gzip

import pytest

from tests.ingest.sample_files import (
    create_tar,
    create_zip,
    get_years,
    read_input,
    write_file,
    write_files,
)
from yearbert import Study, YearbertError
from yearbert.ingest.records import MAX_RECORD_CHARACTERS


def create_decade_tar(first_year):
    """Build an archive with a three-word document for each of ten years."""
    return create_tar(
        {f"{first_year + offset}.txt": f"Word {first_year} {offset}." for offset in range(10)}
    )


def test_members_after_a_damaged_member_are_read(tmp_path):
    members = {"1860.txt.gz": gzip.compress(b"Some words.")[:-9], "1900.txt": "Whole."}
    documents, skip_report = read_input(write_file(tmp_path / "a.zip", create_zip(members)))
    assert get_years(documents) == [1900]
    assert list(skip_report.first_locations.values()) == ["a.zip, 1860.txt.gz"]


@pytest.mark.parametrize(
    ("suffix", "corrupt_archive"),
    [
        ("tar.gz", lambda data: gzip.compress(data, 0)[:5000]),
        ("tar.gz", lambda data: gzip.compress(data)[:-4]),
        ("tar.bz2", lambda data: bz2.compress(data)[:-20]),
        ("tar.bz2", lambda data: b"<html>Just a moment...</html>"),
        ("tar", lambda data: data[:4096]),
        ("zip", lambda data: create_zip({"1850.txt": data})[:-30]),
    ],
)
def test_damaged_archive_is_reported_and_other_files_are_read(tmp_path, suffix, corrupt_archive):
    files = {
        "a.tar": create_decade_tar(1850),
        f"b.{suffix}": corrupt_archive(create_decade_tar(1860)),
        "c.tar": create_decade_tar(1870),
    }
    input_directory = write_files(tmp_path / "input", files)
    info = Study.prepare(input_directory, tmp_path / "study").info()
    assert info["skipped"] == {f"the rest of b.{suffix}, which is cut short or damaged": 1}
    assert {*range(1850, 1860), *range(1870, 1880)} <= set(map(int, info["years"]))
    assert info["words"] == 3 * info["documents"] == 3 * len(info["years"])


@pytest.mark.parametrize(
    ("name", "compress_data"),
    [("a.jsonl.gz", gzip.compress), ("b.zip", lambda data: create_zip({"1850.txt": data}))],
)
def test_decompression_bomb_is_rejected(tmp_path, monkeypatch, name, compress_data):
    monkeypatch.setattr("yearbert.ingest.input_file.MIN_DECOMPRESSION_LIMIT_BYTES", 10**6)
    path = write_file(tmp_path / name, compress_data(b" " * 10**7))
    with pytest.raises(YearbertError, match=f"{name} expands to more than 200 times"):
        read_input(path)


def test_deeply_nested_archive_is_rejected(tmp_path):
    archive = b""
    for _ in range(5):
        archive = create_zip({"nested.zip": archive})
    with pytest.raises(YearbertError, match="within 3 archives"):
        read_input(write_file(tmp_path / "nested.zip", archive))


def test_oversized_record_is_rejected(tmp_path):
    path = write_file(tmp_path / "1850.txt", "x" * (MAX_RECORD_CHARACTERS + 1))
    with pytest.raises(YearbertError, match="limit for one record"):
        read_input(path)
