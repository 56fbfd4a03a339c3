"""One attempt of each stage after pretraining. `pipeline.py` runs them through the retry loop.

None of these changes its inputs, so a retry starts from the same state as the first attempt.
"""

import copy
from typing import NamedTuple

import torch

from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.occurrence_space import OccurrenceSpace
from yearbert.modeling.projection_head import ProjectionHead
from yearbert.training.context import TrainingContext
from yearbert.training.contrastive import train_projection_head
from yearbert.training.divergence import DivergenceError, require_finite
from yearbert.training.evaluation import HeldOutLosses, compute_unigram_loss, evaluate_model
from yearbert.training.grounding.targets import GroundingTargets, build_grounding_targets
from yearbert.training.grounding.trainer import GroundingTrainer
from yearbert.training.occurrence_encoding import EncodedOccurrences, LexiconEncoder
from yearbert.training.pretraining_stage import PretrainedModel
from yearbert.training.recovery import Attempt


class EvaluatedModel(NamedTuple):
    """A model that can be saved: the pretrained one, or its grounded copy."""

    model: MaskedLM
    losses: HeldOutLosses
    unigram_loss: float
    grounded_terms: list[str]


class ProjectedOccurrences(NamedTuple):
    """An occurrence space, and the occurrences that it was fitted to, projected into it."""

    space: OccurrenceSpace
    occurrences: EncodedOccurrences


def evaluate_pretrained_model(
    context: TrainingContext, pretrained: PretrainedModel, attempt: Attempt
) -> EvaluatedModel:
    """Compute the held-out losses before grounding."""
    batches = pretrained.held_out_batches
    losses = evaluate_model(pretrained.model, batches, attempt.device_config)
    unigram_loss = compute_unigram_loss(context.corpus, batches)
    return EvaluatedModel(pretrained.model, losses, unigram_loss, grounded_terms=[])


def encode_occurrences(
    context: TrainingContext, pretrained: PretrainedModel, attempt: Attempt
) -> EncodedOccurrences:
    """Compute the hidden states of masked occurrences of frequent terms."""
    encoder = LexiconEncoder(
        pretrained.model,
        attempt.device_config,
        context.config.encoding,
        context.budget,
        context.rng,
        attempt.deadline_seconds,
        context.config.max_occurrences,
    )
    return encoder.encode_corpus(context.corpus, pretrained.model_config)


def fit_projection_head(
    context: TrainingContext, occurrences: EncodedOccurrences, attempt: Attempt
) -> ProjectionHead | None:
    """Train the projection head, if there are enough occurrences and enough time."""
    config = context.config
    torch.manual_seed(config.seed)
    step_limit = int(min(config.contrastive.max_steps, config.max_post_training_steps))
    return train_projection_head(
        occurrences.vectors,
        occurrences.term_ids,
        occurrences.years,
        attempt.device_config,
        config.contrastive,
        context.budget.schedule_steps(
            "Projection head training", attempt.deadline_seconds, step_limit
        ),
        context.rng,
    )


def fit_occurrence_space(
    context: TrainingContext,
    occurrences: EncodedOccurrences,
    head: ProjectionHead | None,
    attempt: Attempt,
) -> ProjectedOccurrences:
    """Fit the space in which occurrences are compared, and project `occurrences` into it."""
    timeline = context.corpus.timeline
    device_config = attempt.device_config
    hidden_states = occurrences.vectors
    bin_indexes = timeline.find_bin_indexes(occurrences.years)
    space = OccurrenceSpace.fit(
        hidden_states, occurrences.term_ids, bin_indexes, timeline, device_config, head
    )
    vectors = space.project_states(hidden_states, bin_indexes, device_config)
    require_finite("occurrence_vectors", vectors)
    require_finite("period_bias_maps", space.period_bias_maps)
    return ProjectedOccurrences(space, occurrences._replace(vectors=vectors))


def compute_grounding_targets(
    context: TrainingContext, projected: ProjectedOccurrences, max_count: int, _: Attempt
) -> GroundingTargets:
    """Smooth the occurrences of up to `max_count` terms into curves."""
    config = context.config.grounding
    return build_grounding_targets(projected.occurrences, projected.space, config, max_count)


def ground_model(
    context: TrainingContext,
    ungrounded: EvaluatedModel,
    pretrained: PretrainedModel,
    targets: GroundingTargets | None,
    attempt: Attempt,
) -> EvaluatedModel:
    """Ground and evaluate a copy of the pretrained model. Without targets or time, skip it.

    Raises:
        DivergenceError: Values are not finite, or the model has forgotten its pretraining.
    """
    has_time = context.budget.elapsed_seconds < attempt.deadline_seconds
    if targets is None or not targets.terms or not has_time:
        return ungrounded
    device_config = attempt.device_config
    torch.manual_seed(context.config.seed)  # For dropout.
    model = copy.deepcopy(ungrounded.model).to(device_config.device)
    trainer = GroundingTrainer(context, model, pretrained.model_config, device_config, targets)
    lr_scale = 0.5**attempt.divergence_count
    grounded_terms = trainer.train_grounding(attempt.deadline_seconds, lr_scale)
    losses = evaluate_model(model, pretrained.held_out_batches, device_config)
    _check_forgetting(context, ungrounded, losses.dated)
    return EvaluatedModel(model, losses, ungrounded.unigram_loss, grounded_terms)


def _check_forgetting(
    context: TrainingContext, ungrounded: EvaluatedModel, grounded_loss: float
) -> None:
    config = context.config.grounding
    pretrained_loss = ungrounded.losses.dated
    lead_over_unigram = ungrounded.unigram_loss - pretrained_loss
    max_increase = max(config.max_forgetting_fraction * lead_over_unigram, config.loss_tolerance)
    if grounded_loss > pretrained_loss + max_increase:
        raise DivergenceError(
            f"held_out_loss rose from {pretrained_loss:.3f} to {grounded_loss:.3f}"
        )
