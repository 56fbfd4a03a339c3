"""`Study.senses`: the clusters, their keywords and their fractions."""

import re

import pytest

FARM_CONTEXT_WORDS = {"farmer", "rancher", "mended", "tied", "barn", "field"}


def test_clusters_separate_the_two_senses_and_have_their_keywords(trained_study):
    table = trained_study.senses("wire", count=2, periods=4).table
    farm_sense = table[table["sense"] == 1]
    news_sense = table[table["sense"] == 2]
    assert set(table["sense"]) == {1, 2}
    assert farm_sense["share"].iloc[0] > 0.9
    assert news_sense["share"].iloc[-1] > 0.9
    assert table.groupby("year")["share"].sum().tolist() == pytest.approx([1] * 4)
    assert set(farm_sense["name"].iloc[0].split(", ")) <= FARM_CONTEXT_WORDS
    assert re.search("(sent|printed) the wire", news_sense["example"].iloc[0])
    assert farm_sense["uses"].sum() == trained_study.passages("wire").occurrence_count
