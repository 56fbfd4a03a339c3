"""`Study.passages`: the text of the passages and their ranking."""

import json

import numpy as np
import pytest

from tests.synthetic import CHANGE_YEAR
from yearbert import Study


@pytest.fixture(params=["trained_study", "untrained_study"])
def study(request):
    return request.getfixturevalue(request.param)


def test_passages_are_verbatim_with_their_year_and_source(study, toy_file):
    table = study.passages("WIRE", years="1890-1905", limit=25).table
    records = [json.loads(line) for line in toy_file.read_text().splitlines()]
    assert len(set(table["text"])) == 25
    for year, text, source in table[["year", "text", "source"]].to_numpy():
        assert 1890 <= year <= 1905
        assert "wire" in text
        assert any(
            text in record["text"] and record["year"] == year and record.get("source") == source
            for record in records
        )


def test_passages_of_the_majority_sense_rank_first(study):
    table = study.passages("wire", years=(1850, 1912), limit=5).table
    assert (table["year"] < CHANGE_YEAR).all()


def test_collocation_is_represented_in_proportion_to_its_frequency(tmp_path):
    rng = np.random.default_rng(0)

    def create_text(index):
        prefix = " ".join(f"the w{word_id}" for word_id in rng.integers(300, size=4))
        phrase = "united press leased wire service" if index % 4 == 0 else "the wire the"
        return f"{prefix} {phrase} w{index}"

    records = [{"year": 1900 + index % 9, "text": create_text(index)} for index in range(200)]
    table = Study.prepare(records, tmp_path).passages("wire", limit=8).table
    assert table["text"].str.contains("leased").sum() == 2
