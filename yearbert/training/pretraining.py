"""The steps of masked language model pretraining: the first layer alone, then the whole model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from yearbert.corpus.corpus import Corpus
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.config import ModelConfig
from yearbert.modeling.device import DeviceConfig
from yearbert.training.batch_feeder import MIN_BATCH_TOKENS, BatchFeeder
from yearbert.training.budget import TimeBudget
from yearbert.training.config import PretrainConfig, TrainConfig
from yearbert.training.data import MIN_NEGATIVE_COUNT, MaskingConfig, MlmDataset
from yearbert.training.distributed import SINGLE_PROCESS, DistributedContext
from yearbert.training.first_layer import compute_first_layer_states
from yearbert.training.loss import compute_mlm_loss
from yearbert.training.optimizer import LossFunction, ModelOptimizer
from yearbert.training.recovery import release_gpu_memory
from yearbert.training.state import PretrainingPhase, TrainingProgress


class PhasePlan(NamedTuple):
    """The objective of one phase of pretraining, and its limits."""

    name: str
    masking: MaskingConfig
    compute_loss: LossFunction
    lr_multipliers: dict[Tensor, float]
    deadline_seconds: float
    step_limit: int


def compute_batch_tokens(
    corpus: Corpus, device_config: DeviceConfig, model_config: ModelConfig, config: PretrainConfig
) -> int:
    """Return the batch size in tokens of the whole-model phase, for one process."""
    max_tokens = config.cpu_batch_tokens if device_config.is_cpu else model_config.gpu_batch_tokens
    tokens_for_corpus = len(corpus.token_ids) // config.min_batches_per_epoch
    return min(max_tokens, max(MIN_BATCH_TOKENS, tokens_for_corpus))


@dataclass
class Pretrainer:
    """Trains `model` in place. Between steps, `progress` and `optimizer_state` allow resuming."""

    model: MaskedLM
    dataset: MlmDataset
    device_config: DeviceConfig
    model_config: ModelConfig
    config: TrainConfig = field(default_factory=TrainConfig)
    progress: TrainingProgress = field(default_factory=TrainingProgress)
    optimizer_state: dict[str, Tensor] = field(default_factory=dict)
    distributed: DistributedContext = SINGLE_PROCESS

    def iterate_steps(
        self, budget: TimeBudget, deadline_seconds: float = math.inf
    ) -> Iterator[int]:
        """Train until `deadline_seconds`, `config.steps` or the epoch limit.

        Yields:
            After each step, the number of tokens in its batches.

        Raises:
            DivergenceError: The weights or the gradients are not finite.
        """
        while self.progress.phase != PretrainingPhase.FINISHED:
            yield from self._run_phase(self.plan_phase(budget, deadline_seconds), budget)
            self.progress = self.progress.advance_phase()
            self.optimizer_state = {}
            self.model.zero_grad()
            release_gpu_memory()

    def plan_phase(self, budget: TimeBudget, deadline_seconds: float = math.inf) -> PhasePlan:
        """Plan the rest of the current phase, given the deadline of pretraining as a whole."""
        if self.progress.phase == PretrainingPhase.FIRST_LAYER:
            return self._plan_first_layer_phase(budget, deadline_seconds)
        return self._plan_whole_model_phase(deadline_seconds)

    def _plan_first_layer_phase(self, budget: TimeBudget, deadline_seconds: float) -> PhasePlan:
        config = self.config.pretraining
        # With one layer the output softmax dominates the cost, so it gets fewer negatives.
        whole_model_masking = self._get_whole_model_masking()
        masking = MaskingConfig(
            batch_tokens=2 * whole_model_masking.batch_tokens,
            negative_count=whole_model_masking.negative_count // 2,
            prediction_rate=config.first_layer_prediction_rate,
            noise_rate=config.first_layer_noise_rate,
        )
        lr_multipliers = dict.fromkeys(self.model.parameters(), 0.0)
        for parameter in self._list_first_phase_parameters():
            lr_multipliers[parameter] = config.first_layer_lr_multiplier

        epoch_limit_tokens = config.first_layer_max_epochs * self.dataset.epoch_token_count
        max_tokens = min(epoch_limit_tokens, config.first_layer_max_tokens)
        step_limit = int(max_tokens / (masking.batch_tokens * self.distributed.world_size))
        phase_fraction = config.first_layer_budget_fraction
        if self.config.steps:
            step_limit = min(step_limit, int(phase_fraction * self.config.steps))

        # A resumed phase divides the remaining time in proportion to the remaining work.
        remaining_work = phase_fraction * (1 - self.progress.progress_fraction)
        time_fraction = remaining_work / (remaining_work + 1 - phase_fraction)
        now_seconds = budget.elapsed_seconds
        phase_deadline = now_seconds + (deadline_seconds - now_seconds) * time_fraction

        compute_loss = partial(compute_mlm_loss, self.model, encode=compute_first_layer_states)
        return PhasePlan(
            "First layer", masking, compute_loss, lr_multipliers, phase_deadline, step_limit
        )

    def _plan_whole_model_phase(self, deadline_seconds: float) -> PhasePlan:
        config = self.config.pretraining
        masking = self._get_whole_model_masking()
        parameters = self._list_first_phase_parameters()
        lr_multipliers = dict.fromkeys(parameters, config.trained_lr_multiplier)
        if self.config.steps:
            step_limit = self.config.steps - self.progress.previous_phase_steps
        else:
            max_tokens = config.max_epochs * self.dataset.epoch_token_count
            step_limit = 1 + max_tokens // (masking.batch_tokens * self.distributed.world_size)
        compute_loss = partial(compute_mlm_loss, self.model)
        return PhasePlan(
            "Pretraining", masking, compute_loss, lr_multipliers, deadline_seconds, step_limit
        )

    def _get_whole_model_masking(self) -> MaskingConfig:
        config = self.config.pretraining
        corpus = self.dataset.corpus
        batch_tokens = compute_batch_tokens(corpus, self.device_config, self.model_config, config)
        negative_count = max(MIN_NEGATIVE_COUNT, int(config.negatives_per_token * batch_tokens))
        return MaskingConfig(batch_tokens, negative_count)

    def _list_first_phase_parameters(self) -> list[Tensor]:
        """Return all parameters but the upper layers'. A pretrained encoder has no first phase."""
        if self.model_config.is_pretrained:
            return []
        upper_parameters = set(self.model.model.layers[1:].parameters())
        parameters = self.model.parameters()
        return [parameter for parameter in parameters if parameter not in upper_parameters]

    def _run_phase(self, plan: PhasePlan, budget: TimeBudget) -> Iterator[int]:
        optimizer = self._create_optimizer(plan)
        world_size = self.distributed.world_size
        seed = [self.config.seed, self.progress.data_seed, int(self.progress.phase)]
        first_batch_index = self.progress.step * world_size + self.distributed.rank
        feeder = BatchFeeder(self.dataset, plan.masking, seed, first_batch_index, world_size)
        uses_dropout = _has_dropout(self.model)
        schedule = budget.schedule_steps(
            plan.name,
            plan.deadline_seconds,
            plan.step_limit,
            self.progress.step,
            self.progress.progress_fraction,
        )
        # All processes follow the clock that is furthest ahead, so their weights stay equal.
        while (progress_fraction := self.distributed.all_reduce_max(next(schedule, 1.0))) < 1:
            if uses_dropout:
                _seed_dropout([*seed, feeder.batch_index])
            batch = feeder.feed_batch(optimizer, plan.compute_loss)
            optimizer.update_weights(progress_fraction)
            self.progress = replace(
                self.progress, step=self.progress.step + 1, progress_fraction=progress_fraction
            )
            yield batch.input_ids.size * world_size
        optimizer.check_divergence()

    def _create_optimizer(self, plan: PhasePlan) -> ModelOptimizer:
        optimizer = ModelOptimizer(
            self.model,
            self.dataset.corpus,
            self.device_config,
            self.config.optimizer,
            self.progress.lr_scale * self.model_config.learning_rate,
            plan.lr_multipliers,
            self.distributed,
        )
        optimizer.load_optimizer_state(self.optimizer_state)
        self.optimizer_state = optimizer.optimizer_state
        return optimizer


def _has_dropout(model: MaskedLM) -> bool:
    return any(isinstance(module, nn.Dropout) and module.p > 0 for module in model.modules())


def _seed_dropout(entropy: list[int]) -> None:
    """Make a step's dropout masks depend on `entropy` alone, so that a resumed run repeats them."""
    [seed] = np.random.SeedSequence(entropy).generate_state(1).tolist()
    torch.manual_seed(seed)
