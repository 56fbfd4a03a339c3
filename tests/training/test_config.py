"""Validation of the hyperparameters, and their record in a study."""

import math
from dataclasses import asdict

import pytest

from tests.training.helpers import PRETRAINING_STEPS, interrupt_training, read_settings
from yearbert import YearbertError
from yearbert.training.config import (
    ContrastiveConfig,
    GroundingConfig,
    PretrainConfig,
    ScheduleConfig,
    TrainConfig,
)


@pytest.mark.parametrize(
    ("config_class", "fields", "expected_message"),
    [
        (TrainConfig, {"size": "huge"}, "no size 'huge'.*tiny, mini, base"),
        (TrainConfig, {"size": "tiny", "base_model": "bert"}, "bert has a fixed size"),
        (TrainConfig, {"more": True, "overwrite": True}, "Leave out"),
        (TrainConfig, {"steps": 0}, "1 or more, not 0"),
        (TrainConfig, {"seed": -1}, "not -1"),
        (PretrainConfig, {"max_epochs": 0}, "PretrainConfig.max_epochs must be above 0, not 0"),
        (GroundingConfig, {"replay_weight": math.nan}, "replay_weight must be 0 or above, not nan"),
        (ScheduleConfig, {"retry_fraction": 1}, "retry_fraction must be above 0 and below 1"),
        (ContrastiveConfig, {"min_terms": 10}, r"terms_per_step \(256\), not 10"),
    ],
)
def test_invalid_value_is_rejected_by_name(config_class, fields, expected_message):
    with pytest.raises(YearbertError, match=expected_message):
        config_class(**fields)


def test_model_records_its_hyperparameters(uninterrupted_study):
    settings = read_settings(uninterrupted_study)

    assert settings["train"]["steps"] == PRETRAINING_STEPS
    assert settings["train"]["schedule"]["occurrences_per_step"] == 150
    assert settings["train"]["grounding"] == asdict(GroundingConfig())
    assert settings["model"]["hidden_size"] == 96
    assert settings["fallbacks"] == []


def test_checkpoint_records_its_hyperparameters(untrained_study, small_model_config):
    interrupt_training(untrained_study, 0, pretraining=PretrainConfig(max_epochs=7))

    settings = read_settings(untrained_study, "checkpoint")

    assert settings["train"]["pretraining"]["max_epochs"] == 7
