"""`laws`, `atlas` and `export` show the numbers of the method that they name."""

import itertools
import logging

import numpy as np
import pandas as pd
import pytest

from yearbert import YearbertError
from yearbert.analysis.context import AnalysisContext
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.registry import METHODS
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.storage.store import StudyStore
from yearbert.text.periods import Period
from yearbert.text.terms import Term


@pytest.fixture(scope="module")
def context(trained_study):
    return AnalysisContext(CorpusView.open(StudyStore.open(trained_study.path)))


@pytest.mark.parametrize("method", ["original", "histwords"])
def test_laws_refuses_a_method_without_a_null_distribution(trained_study, run_cli, method):
    with pytest.raises(YearbertError, match=f"the method {method} has no such control"):
        trained_study.laws(method=method)
    status, stdout, stderr = run_cli("laws", trained_study.path, "--method", method, "--json")
    assert status != 0
    assert not stdout
    assert "--method sgns" in " ".join(stderr.split())


@pytest.mark.parametrize("method", ["passages", "svd", "ppmi"])
def test_laws_measures_the_distances_of_the_named_method(trained_study, context, method):
    result = trained_study.laws(method=method)
    assert result.get_metadata()["method"] == method
    assert not result.notes

    embedder = context.get_embedder(method).get_subsampled_embedder()
    is_static = not METHODS[method].needs_model
    periods = embedder.get_finest_periods() if is_static else context.split_into_periods(5)
    [embeddings] = embedder.embed_by_period([Term.parse("wire")], periods)
    expected = compute_cosine_distance(embeddings.by_period[1:], embeddings.by_period[:-1])
    changes = result.table.loc[result.table["word"] == "wire", "change"]
    assert changes.to_numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("analysis", ["laws", "atlas"])
def test_delegated_result_names_the_method_that_computed_it(trained_study, analysis):
    result = getattr(trained_study, analysis)(method="yearbert")
    expected = getattr(trained_study, analysis)(method="passages")
    pd.testing.assert_frame_equal(result.table, expected.table)
    assert result.get_metadata()["method"] == "passages"
    [note] = result.notes
    assert "from the method `passages`" in note


def test_delegated_export_logs_the_method_that_computed_it(trained_study, tmp_path, caplog):
    with caplog.at_level(logging.INFO, logger="yearbert"):
        [path] = trained_study.export(tmp_path / "yearbert.txt", method="yearbert")
    [expected_path] = trained_study.export(tmp_path / "passages.txt", method="passages")
    assert path.read_bytes() == expected_path.read_bytes()
    assert "from the method `passages`" in caplog.text


def test_only_methods_with_a_vocabulary_method_switch_embedder(context):
    for name, method in METHODS.items():
        if not method.is_imported:
            embedder = context.get_embedder(name)
            delegates = embedder.get_vocabulary_embedder() is not embedder
            assert delegates == (method.vocabulary_method is not None), name


@pytest.mark.parametrize(
    ("method", "embedding_kind"),
    [("original", "string"), ("passages", "passages"), ("svd", "static")],
)
def test_export_writes_the_vectors_of_the_named_method(
    trained_study, context, tmp_path, method, embedding_kind
):
    paths = trained_study.export(tmp_path / "vectors.tsv", method=method, by_period=True)
    vectors_path, metadata_path = paths
    metadata = pd.read_csv(metadata_path, sep="\t")
    wire_rows = metadata.index[metadata["word"] == "wire"]
    periods = [Period.parse(years) for years in metadata.loc[wire_rows, "years"]]

    embedder = context.get_embedder(method).get_subsampled_embedder()
    [expected] = embedder.embed_by_period([Term.parse("wire")], periods)
    assert expected.embedding_kind == embedding_kind
    assert np.loadtxt(vectors_path)[wire_rows] == pytest.approx(expected.by_period, abs=1e-4)


def test_atlas_differs_between_methods(trained_study):
    neighbours = []
    for method in ("original", "passages", "ppmi"):
        atlas = trained_study.atlas(method=method)
        assert atlas.get_metadata()["method"] == method
        neighbours.append(atlas.table["neighbour"].tolist())
    assert all(first != second for first, second in itertools.combinations(neighbours, 2))
