"""Encoding occurrences at query time."""

import numpy as np
import pytest
import torch

from yearbert.corpus.view import CorpusView
from yearbert.modeling import batching, occurrence_encoder
from yearbert.modeling.device import DeviceConfig, NonFiniteOutputError
from yearbert.modeling.forward import compute_hidden_states
from yearbert.modeling.occurrence_encoder import OccurrenceEncoder
from yearbert.storage.store import StudyStore
from yearbert.text.terms import Term


@pytest.fixture
def encoder(trained_study_copy):
    encoder = OccurrenceEncoder(CorpusView.open(StudyStore.open(trained_study_copy.path)))
    encoder.device_config = DeviceConfig(torch.device("cpu"), "no")
    return encoder


@pytest.fixture
def occurrences(encoder):
    return encoder.view.find_occurrences(Term.parse("wire")).take(np.arange(50))


def test_half_precision_nan_is_replaced_by_the_float32_result(encoder, occurrences, monkeypatch):
    [expected] = encoder.encode_samples([occurrences])

    def inject_nan_under_autocast(*args, **kwargs):
        hidden_states = compute_hidden_states(*args, **kwargs)
        if torch.is_autocast_enabled("cpu"):
            hidden_states[0] = torch.nan
        return hidden_states

    monkeypatch.setattr(batching, "compute_hidden_states", inject_nan_under_autocast)
    encoder.device_config = DeviceConfig(torch.device("cpu"), "bf16")
    [actual] = encoder.encode_samples([occurrences])
    np.testing.assert_array_equal(actual, expected)


def test_persistent_nan_raises_and_is_not_cached(encoder, occurrences, monkeypatch):
    monkeypatch.setattr(occurrence_encoder, "MIN_CACHED_OCCURRENCES", 1)
    with monkeypatch.context() as patch:
        patch.setattr(
            batching,
            "compute_hidden_states",
            lambda *args, **kwargs: torch.nan * compute_hidden_states(*args, **kwargs),
        )
        with pytest.raises(NonFiniteOutputError):
            list(encoder.encode_samples([occurrences]))

    [vectors] = encoder.encode_samples([occurrences])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), np.ones(50), atol=1e-5)
