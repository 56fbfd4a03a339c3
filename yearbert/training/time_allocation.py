"""Divide the time budget among the stages."""

import math
from typing import NamedTuple

import numpy as np

from yearbert.training.context import TrainingContext
from yearbert.training.pretraining_stage import PretrainedModel

# Finalization saves two sets of weights, after a dated and an undated evaluation.
FINAL_SAVE_COUNT = 2
FINAL_EVALUATION_COUNT = 2
FINAL_MARGIN_SECONDS = 1
# For estimating the speed of grounding.
GROUNDING_TOKENS_PER_STEP = 2048
MAX_GROUNDING_STEPS_PER_SECOND = 100


class PostTrainingSchedule(NamedTuple):
    """The limits of the stages after pretraining. Times are infinite without a time budget.

    Attributes:
        max_target_count: The number of terms that there is time to ground.
    """

    encoding_deadline_seconds: float
    projection_head_seconds: float
    grounding_deadline_seconds: float
    max_target_count: int


def compute_pretraining_deadline(context: TrainingContext) -> float:
    """Return the time at which pretraining must end, to leave time for post-training."""
    seconds = context.time_limit_seconds
    if seconds is None:
        return math.inf
    config = context.config.schedule
    effective_seconds = min(seconds, math.sqrt(seconds * config.full_fraction_seconds))
    return seconds - config.post_training_fraction * effective_seconds


def plan_post_training(
    context: TrainingContext, pretrained: PretrainedModel
) -> PostTrainingSchedule:
    """Divide the time that remains, less what evaluating and saving the model will take."""
    config = context.config.schedule
    finalization_seconds = (
        FINAL_SAVE_COUNT * pretrained.checkpoint_seconds
        + FINAL_EVALUATION_COUNT * pretrained.evaluation_seconds
        + FINAL_MARGIN_SECONDS
    )
    deadline_seconds = context.budget.seconds - finalization_seconds
    now_seconds = context.budget.elapsed_seconds
    remaining_seconds = deadline_seconds - now_seconds
    occurrence_seconds = config.occurrence_fraction * remaining_seconds
    encoding_seconds = (1 - config.projection_head_fraction) * occurrence_seconds
    grounding_seconds = (1 - config.occurrence_fraction) * remaining_seconds
    return PostTrainingSchedule(
        encoding_deadline_seconds=now_seconds + encoding_seconds,
        projection_head_seconds=config.projection_head_fraction * occurrence_seconds,
        grounding_deadline_seconds=deadline_seconds,
        max_target_count=_estimate_target_count(context, pretrained, grounding_seconds),
    )


def _estimate_target_count(
    context: TrainingContext, pretrained: PretrainedModel, grounding_seconds: float
) -> int:
    config = context.config.grounding
    device_config = context.retry_loop.device_config
    throughput = pretrained.model_config.estimate_training_throughput(device_config)
    steps_per_second = min(throughput / GROUNDING_TOKENS_PER_STEP, MAX_GROUNDING_STEPS_PER_SECOND)
    step_count = min(steps_per_second * grounding_seconds, context.config.max_post_training_steps)
    term_count = config.terms_per_step * step_count / config.planned_samples_per_term
    return int(np.clip(term_count, config.min_terms, config.max_terms))
