"""The explorer's cache of results, and its invalidation."""

import pytest

from yearbert import Study, YearbertError
from yearbert.explorer.queries import QueryParameters
from yearbert.explorer.service import QueryService


def test_cached_result_is_not_served_after_the_corpus_is_replaced(untrained_study):
    service = QueryService(untrained_study)
    parameters = QueryParameters(term=["wire"])
    result = service.get_result("passages", parameters)
    assert service.get_result("passages", parameters) is result

    records = [{"text": f"The wire was cut {year} times.", "year": year} for year in (1900, 1901)]
    Study.prepare(records, untrained_study.path, overwrite=True)

    with pytest.raises(YearbertError, match="has changed"):
        service.get_result("passages", parameters)
    with pytest.raises(YearbertError, match="has changed"):
        service.suggest_words("wi")


@pytest.mark.usefixtures("small_model_config")
def test_cached_result_is_recomputed_after_the_model_is_retrained(trained_study_copy):
    service = QueryService(trained_study_copy)
    parameters = QueryParameters(text="The farmer tied the [MASK].")
    old_table = service.get_result("fill", parameters).table

    other_handle = Study(trained_study_copy.path)
    other_handle.train(steps=5, size="tiny", overwrite=True, progress=False)

    new_table = service.get_result("fill", parameters).table
    assert new_table.equals(other_handle.fill(parameters.text).table)
    assert not new_table.equals(old_table)


def test_atlas_is_computed_once_for_all_years(trained_study):
    service = QueryService(trained_study)
    early = service.get_result("atlas", QueryParameters(method=["ppmi"], years="1850-1859"))
    late = service.get_result("atlas", QueryParameters(method=["ppmi"], years="1940-1949"))
    assert early.shares is late.shares
    assert early.table.set_index("word").loc["radio", "per_million"] == 0
    assert late.table.set_index("word").loc["radio", "per_million"] > 0
