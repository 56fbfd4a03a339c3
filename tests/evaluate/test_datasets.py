"""The readers of DWUG and SemEval-2020."""

import pytest

from tests.evaluate.gold_files import (
    GRADED_CHANGES,
    create_graded_templates,
    write_dwug,
    write_semeval,
)
from yearbert import YearbertError
from yearbert.evaluate.datasets import read_dwug, read_semeval


@pytest.mark.parametrize(
    ("write_dataset", "read_dataset", "suffix"),
    [(write_dwug, read_dwug, ""), (write_semeval, read_semeval, "s")],
    ids=["dwug", "semeval"],
)
def test_each_occurrence_is_located_in_its_text(tmp_path, write_dataset, read_dataset, suffix):
    dataset = read_dataset(write_dataset(tmp_path, create_graded_templates(), GRADED_CHANGES))
    assert len(dataset.occurrences) == 600
    assert dataset.graded_change == GRADED_CHANGES
    assert sum(dataset.binary_change.values()) == 10
    for occurrence in dataset.occurrences:
        word = occurrence.text[occurrence.start : occurrence.end]
        assert word.lower() == occurrence.lemma.removesuffix("_nn") + suffix


@pytest.mark.parametrize(
    ("read_dataset", "expected_file"), [(read_dwug, "uses.csv"), (read_semeval, "graded.txt")]
)
def test_directory_without_a_dataset_is_reported(tmp_path, read_dataset, expected_file):
    with pytest.raises(YearbertError, match=expected_file):
        read_dataset(tmp_path)
