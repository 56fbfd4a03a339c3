"""Fixtures for the training tests. This file also loads under Python 3.12."""

import pytest

import yearbert
from tests.conftest import patch_tiny_model_config
from tests.training.helpers import train_briefly
from yearbert.training.data import MlmDataset


@pytest.fixture(scope="session")
def toy_dataset(toy_corpus):
    return MlmDataset(toy_corpus)


@pytest.fixture(scope="session")
def uninterrupted_study(toy_file, tmp_path_factory):
    """The result of `train_briefly` without faults. Tests must not modify it."""
    study = yearbert.Study.prepare(toy_file, tmp_path_factory.mktemp("uninterrupted"))
    with pytest.MonkeyPatch.context() as patch:
        patch_tiny_model_config(patch)
        train_briefly(study)
    return study
