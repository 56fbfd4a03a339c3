"""The static methods through the public API, on running text and on ngrams."""

import gzip
import json
import logging
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.synthetic import create_toy_documents
from yearbert import Study, YearbertError
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.registry import METHODS, parse_method_names
from yearbert.embeddings.static.config import SvdConfig
from yearbert.embeddings.static.dense import DenseEmbedder
from yearbert.embeddings.static.svd import fit_stacked_svd
from yearbert.storage.store import StudyStore
from yearbert.text.terms import Term

TRAINABLE_METHODS = [
    name for name, method in METHODS.items() if not method.needs_model and not method.is_imported
]
HALVES = ("1850-1899", "1900-1950")


@pytest.fixture(scope="module")
def study(toy_file, tmp_path_factory):
    return Study.prepare(toy_file, tmp_path_factory.mktemp("static") / "toy")


@pytest.mark.parametrize("method", TRAINABLE_METHODS)
def test_method_detects_the_change_and_gives_nan_without_occurrences(study, method):
    terms = ["wire", "horse", "iron road", "radio"]
    table = study.changes(HALVES, terms=terms, method=method).table.set_index("term")
    assert table.loc["wire", "p"] < 0.05
    assert table.loc["wire", "distance"] > 2 * table.loc[["horse", "iron road"], "distance"].max()
    assert table.loc["radio", "uses_before"] == 0
    assert np.isnan(table.loc["radio", "score"])


def test_results_are_reproducible_in_a_new_process_without_a_cache(study, toy_file, tmp_path):
    uncached_study = Study.prepare(toy_file, tmp_path / "uncached")
    arguments = ["drift", uncached_study.path, "wire", "--method", "static", "--json"]
    output = subprocess.check_output([sys.executable, "-m", "yearbert", *arguments])
    assert json.loads(output) == study.drift("wire", methods="static").to_json()


def test_all_static_methods_fit_one_slide(study):
    drift = study.drift("wire", "horse", methods="static", reference=1860)
    assert drift.plot().get_size_inches()[1] == 7.5


def test_agreement_is_the_rank_correlation_of_the_curves(study):
    periods = pd.DataFrame({"first_year": [1, 2, 3], "last_year": [1, 2, 3], "term": "a"})
    curves = {"rising": [1, 2, 3], "also rising": [2, 5, 6], "falling": [3, 2, 1]}
    table = pd.concat(
        periods.assign(method=method, distance=distances) for method, distances in curves.items()
    )
    drift = replace(study.drift("wire", methods="ppmi"), table=table)
    assert drift.agreement.loc["rising"].tolist() == [1, 1, -1]


def test_raw_counts_give_the_textbook_cosine_similarities(tmp_path):
    contexts = ("wings", "engine", "sky")
    counts_by_word = {
        "bee": (3, 0, 2),
        "eagle": (3, 0, 3),
        "goose": (2, 0, 4),
        "helicopter": (0, 2, 4),
        "drone": (0, 3, 3),
        "rocket": (0, 4, 2),
        "jet": (1, 1, 1),
    }
    sentences = []
    for word, counts in counts_by_word.items():
        for context, count in zip(contexts, counts, strict=True):
            sentences += [f"{word} {context}."] * (5 * count)
    records = [{"text": f"{' '.join(sentences)} {year}", "year": year} for year in (1850, 1900)]
    study = Study.prepare(records, tmp_path, keep_repeats=True)

    versus = ["eagle", "rocket", "drone"]
    table = study.drift("bee", "helicopter", versus=versus, methods="ppmi-raw").table
    similarities = table.groupby(["term", "versus"])["similarity"].mean().round(2)
    assert similarities["bee"][["eagle", "rocket"]].tolist() == [0.98, 0.25]
    assert similarities["helicopter", "drone"] == 0.95


def test_trajectory_leads_from_early_to_late_neighbours_without_label_overlap(study):
    result = study.trajectory("wire", method="tagged-svd")
    table = result.table
    path = table.loc[table["kind"] == "term", ["x", "y"]]
    neighbours = table[table["kind"] == "neighbour"].set_index("word")[["x", "y"]]

    def find_nearest_word(point):
        return neighbours.index[np.linalg.norm(neighbours - point, axis=1).argmin()]

    assert find_nearest_word(path.iloc[0]) in {"fence", "rope", "horse"}
    assert find_nearest_word(path.iloc[-1]) in {"message", "letter", "notice", "radio"}
    boxes = [text.get_window_extent() for text in result.plot().axes[0].texts if text.get_text()]
    assert len(boxes) > 15
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_vectors_are_cached_by_config(untrained_study, caplog):
    view = CorpusView.open(StudyStore.open(untrained_study.path))

    def embed_word(dimension_count):
        embedder = DenseEmbedder(view, "SVD", fit_stacked_svd, SvdConfig(dimension_count))
        [embeddings] = embedder.embed_curves([Term.parse("wire")])
        return embeddings.undated

    with caplog.at_level(logging.INFO, logger="yearbert"):
        widths = [len(embed_word(dimension_count)) for dimension_count in (4, 6, 4)]
    assert widths == [4, 6, 4]
    assert sum("Training SVD" in message for message in caplog.messages) == 2


@pytest.fixture(scope="module")
def ngram_counts():
    """Unigram and 5-gram counts by ngram and year, with two tagged ngrams that must be ignored."""
    counts = Counter({("wire_NOUN", 1860): 999, ("_DET_ wire at the barn", 1860): 999})
    for document in create_toy_documents():
        tokens = document.text.replace(".", " .").split()
        year = document.year // 20 * 20
        for order in (1, 5):
            for start in range(len(tokens) - order + 1):
                counts[" ".join(tokens[start : start + order]), year] += 1
    return counts


def format_ngram_lines(ngram_counts, version):
    """Version 2 of Google Books Ngrams has a line per year, and version 3 a field per year."""
    items = sorted(ngram_counts.items())
    if version == 2:
        return [f"{ngram}\t{year}\t{count}\t1\n" for (ngram, year), count in items]
    fields_by_ngram = defaultdict(list)
    for (ngram, year), count in items:
        fields_by_ngram[ngram].append(f"{year},{count},1")
    return ["\t".join([ngram, *fields]) + "\n" for ngram, fields in fields_by_ngram.items()]


@pytest.mark.parametrize("version", [2, 3])
def test_ngrams_are_counted_once_and_train_static_methods(ngram_counts, tmp_path, version):
    input_directory = tmp_path / "input"
    input_directory.mkdir()
    text = "".join(format_ngram_lines(ngram_counts, version))
    (input_directory / "5-00001-of-00002.gz").write_bytes(gzip.compress(text.encode()))
    (input_directory / "totalcounts-1").write_text("1860,2000000,5,5\t1880,1000000,5,5")
    study = Study.prepare(input_directory, tmp_path / "study")

    curve = study.frequency("wire").curves.set_index("year")
    assert curve["uses"].to_dict() == {year: ngram_counts["wire", year] for year in curve.index}
    assert curve.loc[1860, "per_million"] == ngram_counts["wire", 1860] / 2
    for method in ("ppmi", "tagged-svd", "tagged-sgns"):
        changes = study.changes(HALVES, terms=["wire", "horse"], method=method).table
        assert changes["term"][0] == "wire"
        assert changes["distance"][0] > 2 * changes["distance"][1]
    for analysis in (study.passages, study.neighbours, study.construction):
        with pytest.raises(YearbertError, match="needs running text"):
            analysis("wire")
    with pytest.raises(YearbertError, match="needs running text"):
        study.train()


def sample_chinese_sentence(year, rng):
    """Sample five words. "市场" (market) is a farm word before 1980, and an industry word after."""
    is_farming = rng.random() < 0.5
    subject, verb, location = ("农民", "种植", "土地") if is_farming else ("企业", "投资", "银行")
    objects = ["粮食" if is_farming else "工业"] * 3
    if is_farming == (year < 1980):
        objects.append("市场")
    return f"{subject}在{location}{verb}{rng.choice(objects)}。"


def test_chinese_is_segmented_for_every_static_method(tmp_path):
    rng = np.random.default_rng(0)
    records = [
        {"year": year, "text": "".join(sample_chinese_sentence(year, rng) for _ in range(30))}
        for year in range(1960, 2000)
    ]
    study = Study.prepare(records, tmp_path, keep_repeats=True)
    assert study.info()["words"] == 40 * 30 * 5
    assert "市场" in study.passages("市场", limit=1).table["text"][0]
    assert study.frequency("种植市场").table["uses"][0] > 50
    for method in parse_method_names("static"):
        table = study.changes(terms=["市场", "农民"], method=method).table
        assert table["term"][0] == "市场"
