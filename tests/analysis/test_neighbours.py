"""`Study.neighbours` and `Study.trajectory`."""

import pytest

FARM_OBJECTS = {"fence", "rope", "horse", "halter"}
NEWS_OBJECTS = {"message", "letter", "notice", "radio"}


@pytest.mark.parametrize("method", ["yearbert", "passages", "sgns"])
def test_nearest_neighbours_follow_the_change_of_meaning(trained_study, method):
    table = trained_study.neighbours("wire", method=method, limit=2).table
    neighbours_by_period = table.groupby("year")["neighbour"].agg(set)
    assert neighbours_by_period.iloc[0] <= FARM_OBJECTS
    assert neighbours_by_period.iloc[-1] <= NEWS_OBJECTS


@pytest.mark.parametrize(("method", "basis"), [("yearbert", "passages"), ("sgns", "static")])
def test_metadata_names_the_kind_of_embedding(trained_study, method, basis):
    for compute_result in (trained_study.neighbours, trained_study.trajectory):
        metadata = compute_result("wire", method=method).get_metadata()
        assert metadata["method"] == method
        assert metadata["basis"] == basis
