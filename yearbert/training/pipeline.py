"""The stages of `train`, in order. A stage that fails is retried: see `recovery.py`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

import torch
from safetensors import SafetensorError

from yearbert.errors import YearbertError, format_option
from yearbert.storage.atomic import remove_directory_atomically
from yearbert.storage.records import ModelManifest
from yearbert.storage.store import StudyStore
from yearbert.training import stages
from yearbert.training.budget import TimeBudget
from yearbert.training.config import TrainConfig
from yearbert.training.context import TrainingContext
from yearbert.training.model_writer import find_usable_model, write_model
from yearbert.training.pretraining_stage import PretrainedModel, PretrainingStage
from yearbert.training.time_allocation import compute_pretraining_deadline, plan_post_training

logger = logging.getLogger(__name__)

_WITHOUT_HEAD = "Occurrences will be compared without a projection head."
_WITHOUT_GROUNDING = "No terms were grounded."
_ANSWERS_FROM_OCCURRENCES = (
    "The pretrained model is saved, and `drift` will answer from occurrences."
)
_PREVIOUS_MODEL_KEPT = (
    "The study keeps its previous model. The same command retries from the checkpoint."
)


def train_study(store: StudyStore, config: TrainConfig, budget: TimeBudget) -> ModelManifest:
    """Train a study's model, resuming any interrupted run.

    A usable model that the study already has stays in place until the new one is complete.

    Raises:
        YearbertError: `config` conflicts with the study's state, the GPU has too little memory,
            or a required stage failed on every attempt.
        OSError: The study cannot be written to.
    """
    context = TrainingContext.create(store, config, budget)
    is_main_process = context.distributed.is_main_process
    with store.acquire_lock() if is_main_process else nullcontext(), _explain_errors(store):
        pretrained = context.retry_loop.run_stage(
            "Pretraining",
            PretrainingStage(context).run_attempt,
            compute_pretraining_deadline(context),
            config.pretraining.max_retries,
        )
        manifest = run_post_training(context, pretrained) if is_main_process else None
        return context.distributed.broadcast_object(manifest)


def run_post_training(context: TrainingContext, pretrained: PretrainedModel) -> ModelManifest:
    """Build the occurrence space, ground the prompts in it, and save the model."""
    run_stage = context.retry_loop.run_stage
    run_optional_stage = context.retry_loop.run_optional_stage

    ungrounded = run_stage(
        "Evaluation", partial(stages.evaluate_pretrained_model, context, pretrained)
    )
    schedule = plan_post_training(context, pretrained)
    occurrences = run_stage(
        "Occurrence encoding",
        partial(stages.encode_occurrences, context, pretrained),
        schedule.encoding_deadline_seconds,
    )
    head = run_optional_stage(
        "Projection head training",
        partial(stages.fit_projection_head, context, occurrences),
        context.budget.elapsed_seconds + schedule.projection_head_seconds,
        consequence=_WITHOUT_HEAD,
    )
    projected = run_stage(
        "Occurrence projection", partial(stages.fit_occurrence_space, context, occurrences, head)
    )
    del occurrences  # Frees up to 1 GB of hidden states.

    # From here on, the model can be saved whatever happens to the GPU.
    for module in filter(None, (pretrained.model, head)):
        module.cpu()
    previous_model = find_usable_model(context.store)
    if previous_model is None:
        write_model(context, pretrained, projected, ungrounded)

    targets = run_optional_stage(
        "Target smoothing",
        partial(stages.compute_grounding_targets, context, projected, schedule.max_target_count),
        consequence=_WITHOUT_GROUNDING,
    )
    grounded = run_optional_stage(
        "Grounding",
        partial(stages.ground_model, context, ungrounded, pretrained, targets),
        schedule.grounding_deadline_seconds,
        consequence=_WITHOUT_GROUNDING,
    )
    if targets is None or grounded is None:
        if previous_model and previous_model.grounded_terms:
            logger.warning(_PREVIOUS_MODEL_KEPT)
            return previous_model
        logger.warning(_ANSWERS_FROM_OCCURRENCES)
    manifest = write_model(context, pretrained, projected, grounded or ungrounded)
    remove_directory_atomically(context.store.checkpoint_directory)
    return manifest


@contextmanager
def _explain_errors(store: StudyStore) -> Iterator[None]:
    """Add advice to the errors that no retry can help."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise YearbertError(
            "The GPU has too little free memory for this model. Close other programs that use it, "
            f"or choose a smaller {format_option('size')} or {format_option('device', 'cpu')}."
        ) from None
    except (OSError, SafetensorError) as error:
        raise OSError(
            f"Could not write to {store.path} ({error}). If the disk is full, free some space. "
            "The last good state was kept, and the same command resumes from it."
        ) from error
