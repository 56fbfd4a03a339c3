"""The self-distillation loss, and the check of which terms it has fitted.

`prompts` and `targets` are unit vectors, (terms, 1 + years, hidden_size), with the undated first.
"""

from torch import Tensor

from yearbert.training.config import GroundingConfig

# These keep the gradient of the square root finite at a distance of 0.
_SQUARED_DISTANCE_OFFSET = 0.001
_MIN_SQUARED_DISTANCE = 1e-4


def compute_grounding_loss(prompts: Tensor, targets: Tensor, config: GroundingConfig) -> Tensor:
    """Return each term's loss, (terms,): the errors of its mean, its change and its distances.

    Under squared error alone, a model that is unsure of a direction predicts little change. A
    drift plot shows the size of the change, so the pairwise distances are penalized too.
    """
    errors = prompts - targets
    mean_errors = errors.mean(dim=1, keepdim=True)
    position_loss = mean_errors.square().sum(-1).mean(1)
    change_loss = (errors - mean_errors).square().sum(-1).mean(1)
    distance_loss = _compute_distance_loss(prompts, targets)
    return (
        position_loss + config.change_weight * change_loss + config.distance_weight * distance_loss
    )


def find_converged_terms(prompts: Tensor, targets: Tensor, config: GroundingConfig) -> Tensor:
    """Return a mask, (terms,), of the terms whose prompts match in direction and in distances."""
    undated_cosines = (prompts[:, 0] * targets[:, 0]).sum(-1)
    distance_errors = _compute_distance_loss(prompts, targets).sqrt()
    return (undated_cosines >= config.min_cosine) & (distance_errors <= config.max_distance_error)


def _compute_distance_loss(prompts: Tensor, targets: Tensor) -> Tensor:
    errors = _compute_pairwise_distances(prompts) - _compute_pairwise_distances(targets)
    return errors.square().mean(dim=(1, 2))


def _compute_pairwise_distances(unit_vectors: Tensor) -> Tensor:
    """Return the Euclidean distances within each term, (terms, 1 + years, 1 + years)."""
    squared_distances = 2 + _SQUARED_DISTANCE_OFFSET - 2 * unit_vectors @ unit_vectors.mT
    return squared_distances.clamp(min=_MIN_SQUARED_DISTANCE).sqrt()
