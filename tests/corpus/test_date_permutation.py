"""`CorpusView.permute_dates`, the null model of the static methods."""

import pytest

from yearbert.corpus.view import CorpusView
from yearbert.storage.store import StudyStore
from yearbert.text.periods import Period


def test_permutation_moves_whole_documents_and_preserves_period_sizes(untrained_study):
    view = CorpusView.open(StudyStore.open(untrained_study.path))
    periods = [Period(1850, 1869), Period(1900, 1950)]
    true_years = view.corpus.excerpt_years
    permuted_years = view.permute_dates(periods).corpus.excerpt_years

    document_ids = view.corpus.excerpt_documents
    assert len(set(zip(document_ids, permuted_years, strict=True))) == len(set(document_ids))
    for period in periods:
        true_mask = period.contains_years(true_years)
        permuted_mask = period.contains_years(permuted_years)
        assert permuted_mask.sum() == pytest.approx(true_mask.sum(), rel=0.05)
        assert (true_mask & permuted_mask).sum() < 0.85 * true_mask.sum()
    outside_periods = Period(1870, 1899).contains_years(true_years)
    assert (permuted_years == true_years)[outside_periods].all()
