"""What all stages of one training run share."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from yearbert.corpus.corpus import Corpus
from yearbert.corpus.io import load_corpus
from yearbert.modeling.config import ModelConfig
from yearbert.modeling.device import DeviceConfig
from yearbert.storage.store import StudyStore
from yearbert.training.budget import TimeBudget
from yearbert.training.config import TrainConfig
from yearbert.training.data import MlmDataset
from yearbert.training.distributed import DistributedContext
from yearbert.training.recovery import RetryLoop


@dataclass(frozen=True, eq=False)
class TrainingContext:
    """One run of `train`, on one process.

    Attributes:
        rng: The random stream of post-training. Pretraining seeds each batch separately.
    """

    store: StudyStore
    config: TrainConfig
    budget: TimeBudget
    dataset: MlmDataset
    distributed: DistributedContext
    retry_loop: RetryLoop
    rng: np.random.Generator

    @classmethod
    def create(cls, store: StudyStore, config: TrainConfig, budget: TimeBudget) -> Self:
        """Select the device, join any other processes, and load the corpus."""
        device_config = DeviceConfig.detect(config.device)
        min_retry_seconds = config.schedule.retry_fraction * budget.seconds
        return cls(
            store=store,
            config=config,
            budget=budget,
            dataset=MlmDataset(load_corpus(store.verify_corpus()), config.data),
            distributed=DistributedContext.from_environment(device_config.device),
            retry_loop=RetryLoop(device_config, budget, min_retry_seconds),
            rng=np.random.default_rng(config.seed),
        )

    @property
    def corpus(self) -> Corpus:
        return self.dataset.corpus

    @property
    def time_limit_seconds(self) -> float | None:
        """The length of the budget, or None in a run that time does not limit."""
        if self.config.steps or math.isinf(self.budget.seconds):
            return None
        return self.budget.seconds

    def collect_settings(self, model_config: ModelConfig, lr_scale: float) -> dict[str, Any]:
        """Return all hyperparameters, and the failures that led to the fallback path, as JSON data.

        The keys are for people to read, and are no part of the file format.
        """
        return {
            "train": asdict(self.config),
            "model": asdict(model_config),
            "budget_seconds": self.time_limit_seconds,
            "lr_scale": lr_scale,
            "fallbacks": [failure._asdict() for failure in self.retry_loop.failures],
        }
