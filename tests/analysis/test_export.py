import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import spacy

from yearbert import Study, YearbertError


@pytest.fixture(scope="module")
def study(toy_file, tmp_path_factory):
    return Study.prepare(toy_file, tmp_path_factory.mktemp("export") / "toy")


def test_text_format_opens_in_spacy_and_matches_tsv(study, tmp_path):
    [text_path] = study.export(tmp_path / "vectors.txt", method="svd")
    vectors_path, metadata_path = study.export(tmp_path / "vectors.tsv", method="svd")
    arguments = ["init", "vectors", "en", text_path, tmp_path / "spacy"]
    subprocess.run([sys.executable, "-m", "spacy", *arguments], check=True, capture_output=True)

    vocabulary = spacy.load(tmp_path / "spacy").vocab
    words = pd.read_csv(metadata_path, sep="\t")["word"]
    spacy_vectors = np.array([vocabulary[word].vector for word in words])
    assert spacy_vectors == pytest.approx(np.loadtxt(vectors_path), abs=1e-5)
    assert vocabulary["fence"].similarity(vocabulary["rope"]) > 0.8


def test_binary_format_matches_tsv(study, tmp_path):
    [binary_path] = study.export(tmp_path / "vectors.bin", method="svd")
    vectors_path, _ = study.export(tmp_path / "vectors.tsv", method="svd")
    expected = np.loadtxt(vectors_path)
    header, body = binary_path.read_bytes().split(b"\n", 1)
    first_word, values = body.split(b" ", 1)
    assert tuple(map(int, header.split())) == expected.shape
    assert first_word == b"the"
    assert np.frombuffer(values, "<f4", expected.shape[1]) == pytest.approx(expected[0], abs=1e-5)


def test_by_period_omits_periods_without_occurrences(study, tmp_path):
    [path] = study.export(tmp_path / "vectors.txt", method="svd", by_period=True)
    row_counts = Counter(line.partition("_")[0] for line in path.read_text().splitlines())
    assert row_counts["wire"] == 2
    assert row_counts["radio"] == 1


@pytest.mark.parametrize("file_name", ["vectors.txt", "vectors.bin", "vectors.tsv"])
def test_previous_export_is_replaced(study, tmp_path, file_name):
    path = tmp_path / file_name
    study.export(path, method="svd")
    previous_size = path.stat().st_size
    assert study.export(path, method="svd", words=5)[0] == path
    assert path.stat().st_size < previous_size


def test_unrelated_file_is_not_overwritten(study, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("My notes")
    with pytest.raises(YearbertError, match="holds no vectors"):
        study.export(path, method="svd")
    assert path.read_text() == "My notes"


def test_directory_gets_a_file_named_for_the_format(study, tmp_path):
    assert study.export(tmp_path, method="svd", format="Binary") == [tmp_path / "vectors.bin"]
    with pytest.raises(YearbertError, match="no format 'glove'"):
        study.export(tmp_path, method="svd", format="glove")
