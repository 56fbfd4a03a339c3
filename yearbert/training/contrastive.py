"""Train the projection head with a contrastive (InfoNCE) loss.

The task is to match each term's early occurrences to its late ones, among other terms'. Most terms
keep their meaning, so the head learns to keep meaning and to drop period style, topic and OCR.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.projection_head import ProjectionHead
from yearbert.training.config import ContrastiveConfig
from yearbert.training.divergence import require_finite_weights

# The input's mean and scale are estimated from at most this many hidden states.
STANDARDIZATION_SAMPLE_SIZE = 20_000


def train_projection_head(
    hidden_states: np.ndarray,
    term_ids: np.ndarray,
    years: np.ndarray,
    device_config: DeviceConfig,
    config: ContrastiveConfig,
    schedule: Iterable[float],
    rng: np.random.Generator,
) -> ProjectionHead | None:
    """Train a head, initialized from torch's global generator.

    Args:
        hidden_states: (occurrences, hidden_size).
        term_ids: (occurrences,).
        years: (occurrences,).
        device_config: Where to train.
        config: The hyperparameters.
        schedule: Yields the completed fraction before each step.
        rng: Samples the batches.

    Returns:
        The head, or None if there were too few frequent terms or too few steps.

    Raises:
        DivergenceError: The head's weights are not finite.
    """
    sampler = _PairSampler(term_ids, years, config)
    if len(sampler.frequent_term_ids) < config.min_terms:
        return None
    device = device_config.device
    head = _create_head(hidden_states).to(device)
    optimizer = torch.optim.AdamW(
        head.parameters(), weight_decay=config.weight_decay, fused=device_config.use_fast_kernels
    )
    # float16 would need loss scaling, and so runs in float32.
    uses_autocast = device_config.mixed_precision == "bf16"
    step_count = 0
    for progress_fraction in schedule:
        states = torch.as_tensor(hidden_states[sampler.sample_rows(rng)], device=device)
        with torch.autocast(device.type, torch.bfloat16, enabled=uses_autocast):
            half_means = head(states).mean(dim=2)  # (terms, 2, output_size)
        compute_contrastive_loss(half_means, config).backward()
        optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - progress_fraction)
        optimizer.step()
        optimizer.zero_grad()
        step_count += 1
    require_finite_weights(head)
    return head if step_count >= config.min_steps else None


def compute_contrastive_loss(half_means: Tensor, config: ContrastiveConfig) -> Tensor:
    """Return the symmetric, trimmed InfoNCE loss of (terms, 2, size) early and late means."""
    # Centring each half removes what all terms of a period share.
    early, late = F.normalize(half_means - half_means.mean(dim=0), dim=-1).unbind(dim=1)
    logits = early @ late.T / config.temperature  # (terms, terms)
    losses = -logits.log_softmax(dim=0).diagonal() - logits.log_softmax(dim=1).diagonal()
    # Drop the terms with the lowest early-late similarity, which may have changed meaning.
    stable_count = round(config.trimmed_loss_fraction * len(logits))
    stable_indexes = logits.diagonal().topk(stable_count).indices
    return losses[stable_indexes].mean()


def _create_head(hidden_states: np.ndarray) -> ProjectionHead:
    head = ProjectionHead(hidden_states.shape[1])
    stride = 1 + len(hidden_states) // STANDARDIZATION_SAMPLE_SIZE
    sample = torch.as_tensor(hidden_states[::stride])
    head.input_mean.copy_(sample.float().mean(dim=0))
    head.input_scale.copy_((sample - head.input_mean).std())
    return head


class _PairSampler:
    """Samples occurrences from the earlier and the later half of each term's occurrences."""

    def __init__(self, term_ids: np.ndarray, years: np.ndarray, config: ContrastiveConfig) -> None:
        self._config = config
        self._counts = np.bincount(term_ids)
        self._rows_by_term_and_year = np.lexsort((years, term_ids))
        self._term_starts = self._counts.cumsum() - self._counts
        self.frequent_term_ids = np.flatnonzero(self._counts >= config.min_term_occurrences)

    def sample_rows(self, rng: np.random.Generator) -> np.ndarray:
        """Return occurrence indexes, (terms_per_step, 2, occurrences_per_half)."""
        term_count = self._config.terms_per_step
        term_ids = rng.choice(self.frequent_term_ids, (term_count, 1, 1), replace=False)
        uniform = rng.random((term_count, 2, self._config.occurrences_per_half))
        quantiles = (uniform + np.arange(2)[:, None]) / 2
        offsets = (quantiles * self._counts[term_ids]).astype(int)
        return self._rows_by_term_and_year[self._term_starts[term_ids] + offsets]
