"""Short reproducible runs, and hooks that inject faults into them."""

import itertools
import json
import math
import shutil
import signal

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import yearbert
from yearbert.modeling.config import MODEL_CONFIGS
from yearbert.modeling.device import DeviceConfig
from yearbert.storage.store import StudyStore
from yearbert.training.budget import TimeBudget
from yearbert.training.config import EncodingConfig, ScheduleConfig, TrainConfig
from yearbert.training.initialization import create_model
from yearbert.training.optimizer import ModelOptimizer
from yearbert.training.pipeline import train_study

CPU_FLOAT32 = DeviceConfig(torch.device("cpu"), "no")
# 30 steps for the first layer and 10 for the whole model. Grounding follows.
PRETRAINING_STEPS = 40
GROUNDING_STEPS = 8
FIRST_GROUNDING_STEP = PRETRAINING_STEPS
EVERY_STEP = range(10**6)


def create_seeded_model(dataset, size):
    torch.manual_seed(0)
    return create_model(dataset, MODEL_CONFIGS[size], np.random.default_rng(0))


def train_briefly(study, budget=None, **options):
    """Train on the CPU, with a lexicon so small that its terms get grounding targets."""
    defaults = {
        "steps": PRETRAINING_STEPS,
        "device": "cpu",
        "schedule": ScheduleConfig(occurrences_per_step=150),
        "encoding": EncodingConfig(min_lexicon_size=1),
    }
    config = TrainConfig(**defaults | options)
    return train_study(StudyStore.open(study.path), config, budget or TimeBudget(math.inf))


def copy_study(study, tmp_path):
    return yearbert.Study(shutil.copytree(study.path, tmp_path / "copy"))


def load_weights(study, directory="model"):
    weights = load_file(study.path / directory / "model.safetensors")
    return {name: tensor.clone() for name, tensor in weights.items()}  # Releases the memory map.


def assert_same_weights(study, expected_study):
    for directory in ("model/pretrained", "model"):
        expected_weights = load_weights(expected_study, directory)
        torch.testing.assert_close(load_weights(study, directory), expected_weights, rtol=0, atol=0)


def read_settings(study, directory="model"):
    return json.loads((study.path / directory / "settings.json").read_bytes())


def install_step_hook(patch, step_indexes, hook):
    """Call `hook(optimizer)` before each of these weight updates, counted from now."""
    update_weights = ModelOptimizer.update_weights
    counter = itertools.count()

    def update_weights_with_hook(optimizer, progress_fraction):
        if next(counter) in step_indexes:
            hook(optimizer)
        update_weights(optimizer, progress_fraction)

    patch.setattr(ModelOptimizer, "update_weights", update_weights_with_hook)


def interrupt_training(study, step_index, **options):
    """Start `train_briefly`, and send SIGINT during one of its steps."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores SIGINT.
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        install_step_hook(patch, [step_index], lambda _: signal.raise_signal(signal.SIGINT))
        train_briefly(study, **options)
    assert study.info()["interrupted"]
