"""The loop around `Pretrainer`: resuming, periodic checkpoints, and interruption by a signal."""

import logging
from dataclasses import dataclass, replace

from yearbert.errors import YearbertError
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.config import MODEL_CONFIGS, ModelConfig
from yearbert.modeling.device import DeviceConfig
from yearbert.storage.records import CheckpointManifest
from yearbert.training.checkpoint import save_checkpoint
from yearbert.training.context import TrainingContext
from yearbert.training.divergence import require_finite, require_finite_weights
from yearbert.training.evaluation import (
    HELD_OUT_BATCH_TOKENS,
    MaskedBatch,
    build_held_out_batches,
    compute_held_out_loss,
)
from yearbert.training.initial_state import load_initial_state
from yearbert.training.pretraining import Pretrainer
from yearbert.training.recovery import Attempt
from yearbert.training.signals import defer_signals
from yearbert.training.state import TrainingState

logger = logging.getLogger(__name__)

# A short run saves this many checkpoints, but none sooner than the minimum interval.
SHORT_RUN_CHECKPOINT_COUNT = 10
MIN_CHECKPOINT_INTERVAL_SECONDS = 10
# The interval is at least this multiple of the time that a checkpoint takes.
MIN_INTERVAL_TO_COST_RATIO = 15
# The held-out batches on which a state is checked before it is saved.
CHECKPOINT_BATCH_COUNT = 8
MIN_HELD_OUT_BATCH_COUNT = 2


@dataclass(frozen=True, eq=False)
class PretrainedModel:
    """The result of pretraining. The study's checkpoint holds the same weights.

    Attributes:
        device_config: The path on which pretraining succeeded.
        lr_scale: The final `TrainingProgress.lr_scale`.
        held_out_batches: As many as the budget allows to evaluate.
        checkpoint_seconds: The measured time to save the weights.
        evaluation_seconds: The estimated time for one pass over `held_out_batches`.
    """

    manifest: CheckpointManifest
    model: MaskedLM
    model_config: ModelConfig
    device_config: DeviceConfig
    lr_scale: float
    held_out_batches: list[MaskedBatch]
    checkpoint_seconds: float
    evaluation_seconds: float


class PretrainingStage:
    """The pretraining stage. Every attempt starts from the last good state on disk."""

    def __init__(self, context: TrainingContext) -> None:
        self._context = context
        self._initial_lr_scale: float | None = None

    def run_attempt(self, attempt: Attempt) -> PretrainedModel:
        """Pretrain to the end, and save a checkpoint.

        Raises:
            DivergenceError: The weights or the held-out loss are not finite.
            KeyboardInterrupt: A signal arrived. A checkpoint was saved first.
        """
        with self._context.distributed.propagate_failures():
            session = _PretrainingSession(
                self._context, self._load_state(attempt), attempt.device_config
            )
            return session.run_steps(attempt.deadline_seconds)

    def _load_state(self, attempt: Attempt) -> TrainingState:
        context = self._context
        distributed = context.distributed
        state = None
        if distributed.is_main_process:
            state = load_initial_state(context, attempt.device_config)
            self._scale_learning_rate(state, attempt.divergence_count)
            if distributed.world_size > 1:
                state.model.cpu()  # Otherwise every process would unpickle it onto the first GPU.
        state = distributed.broadcast_object(state)
        if state.manifest.fingerprint != context.store.corpus_manifest.fingerprint:
            raise YearbertError("The machines hold different studies. Copy one to all of them.")
        # Repeating an interrupted command continues its budget.
        has_same_budget = state.budget_seconds == context.budget.seconds
        context.budget.resume_from(state.elapsed_seconds if has_same_budget else 0.0)
        state.model.to(attempt.device_config.device)
        return state

    def _scale_learning_rate(self, state: TrainingState, divergence_count: int) -> None:
        if self._initial_lr_scale is None:
            self._initial_lr_scale = state.progress.lr_scale
        lr_scale = self._initial_lr_scale / 2**divergence_count
        if lr_scale != state.progress.lr_scale:
            logger.warning("Pretraining continues at %g times the learning rate.", lr_scale)
            state.progress = replace(state.progress, lr_scale=lr_scale)


class _PretrainingSession:
    """One attempt, from a loaded state to the final checkpoint."""

    def __init__(
        self, context: TrainingContext, state: TrainingState, device_config: DeviceConfig
    ) -> None:
        self._context = context
        self._manifest = state.manifest
        model_config = MODEL_CONFIGS.get(state.manifest.size)
        if model_config is None:
            model_config = ModelConfig.from_pretrained_config(state.model.config)
        self._trainer = Pretrainer(
            state.model,
            context.dataset,
            device_config,
            model_config,
            context.config,
            state.progress,
            state.optimizer_state,
            context.distributed,
        )
        self._held_out_batches = self._select_held_out_batches()
        self._checkpoint_seconds = 0.0
        self._evaluation_seconds = 0.0
        self._last_checkpoint_time = context.budget.elapsed_seconds

    def run_steps(self, deadline_seconds: float) -> PretrainedModel:
        trainer = self._trainer
        # All processes must stop and save at the same step, so each condition is all-reduced.
        all_reduce_max = self._context.distributed.all_reduce_max
        logger.info("Training a %s model (%s).", self._manifest.size, trainer.device_config)
        with defer_signals() as stop_requested:
            for token_count in trainer.iterate_steps(self._context.budget, deadline_seconds):
                tokens_seen = self._manifest.tokens_seen + token_count
                self._manifest = replace(self._manifest, tokens_seen=tokens_seen)
                if all_reduce_max(stop_requested.is_set()):
                    break
                if all_reduce_max(self._is_checkpoint_due()):
                    self._save_checkpoint()
            self._save_checkpoint()
            if all_reduce_max(stop_requested.is_set()):
                logger.info("Saved. The same command resumes from here.")
                raise KeyboardInterrupt
        return PretrainedModel(
            manifest=self._manifest,
            model=trainer.model,
            model_config=trainer.model_config,
            device_config=trainer.device_config,
            lr_scale=trainer.progress.lr_scale,
            held_out_batches=self._held_out_batches,
            checkpoint_seconds=self._checkpoint_seconds,
            evaluation_seconds=self._evaluation_seconds,
        )

    def _select_held_out_batches(self) -> list[MaskedBatch]:
        """A large model on a slow device is evaluated on fewer batches."""
        context = self._context
        trainer = self._trainer
        batches = build_held_out_batches(context.corpus)
        seconds = context.config.schedule.evaluation_fraction * context.budget.seconds
        throughput = trainer.model_config.estimate_inference_throughput(trainer.device_config)
        batch_count = int(min(seconds * throughput / HELD_OUT_BATCH_TOKENS, len(batches)))
        return batches[: max(MIN_HELD_OUT_BATCH_COUNT, batch_count)]

    def _is_checkpoint_due(self) -> bool:
        budget = self._context.budget
        interval = max(MIN_CHECKPOINT_INTERVAL_SECONDS, budget.seconds / SHORT_RUN_CHECKPOINT_COUNT)
        interval = min(interval, self._context.config.pretraining.checkpoint_interval_seconds)
        interval = max(interval, MIN_INTERVAL_TO_COST_RATIO * self._checkpoint_seconds)
        return budget.elapsed_seconds - self._last_checkpoint_time > interval

    def _save_checkpoint(self) -> None:
        """Save the state, unless it has diverged."""
        context = self._context
        trainer = self._trainer
        start_seconds = context.budget.elapsed_seconds
        self._check_state()
        if context.distributed.is_main_process:
            state = TrainingState(
                self._manifest,
                trainer.model,
                trainer.progress,
                trainer.optimizer_state,
                context.time_limit_seconds,
                context.budget.elapsed_seconds,
            )
            settings = context.collect_settings(trainer.model_config, trainer.progress.lr_scale)
            save_checkpoint(context.store, state, context.corpus.tokenizer, settings)
        self._last_checkpoint_time = context.budget.elapsed_seconds
        self._checkpoint_seconds = self._last_checkpoint_time - start_seconds

    def _check_state(self) -> None:
        budget = self._context.budget
        trainer = self._trainer
        require_finite_weights(trainer.model)
        batches = self._held_out_batches[:CHECKPOINT_BATCH_COUNT]
        start_seconds = budget.elapsed_seconds
        held_out_loss = compute_held_out_loss(trainer.model, batches, trainer.device_config)
        seconds_per_batch = (budget.elapsed_seconds - start_seconds) / len(batches)
        require_finite("held_out_loss", held_out_loss)
        budget.held_out_loss = held_out_loss
        self._evaluation_seconds = seconds_per_batch * len(self._held_out_batches)
