"""The vector space in which occurrences from different periods are compared.

All words of a period share its style, topics and OCR errors. That is not change of meaning, so it
is removed in three steps: subtract the period's mean, apply a discriminant projection, and
subtract the period's effect on similar words. A period here is one bin of the `Timeline`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.numpy import load_file, save

from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.projection_head import OUTPUT_SIZE, ProjectionHead
from yearbert.stats.linalg import fit_discriminant_projection, l2_normalize
from yearbert.storage import schema
from yearbert.storage.integrity import report_damage
from yearbert.text.timeline import Timeline

MAX_DIMENSIONS = 96
PERIOD_BIAS_BANDWIDTH = 0.06  # Of the Gaussian kernel over bins, in time coordinates.
PERIOD_BIAS_RIDGE = 3  # In units of one term's mean contribution to the trace of the Gram matrix.
# With fewer terms than dimensions, this selects the other directions by within-term variance.
WITHIN_TERM_WEIGHT = 1e-2
_EPSILON = 1e-6
_PROJECTION_BATCH_SIZE = 16384


@dataclass(frozen=True)
class OccurrenceSpace:
    """Maps the hidden state at a masked occurrence to a vector without period effects.

    Attributes:
        period_means: (bins, features). The features are the output of `projection_head`, or the
            hidden state if there is none.
        projection: (features, dimensions), scaled so that an occurrence has noise of variance 1
            per dimension.
        period_bias_maps: (bins, dimensions, dimensions). Each predicts a term's offset in that
            bin from the term's mean.
    """

    period_means: np.ndarray
    projection: np.ndarray
    period_bias_maps: np.ndarray
    projection_head: ProjectionHead | None = None

    @classmethod
    def fit(
        cls,
        hidden_states: np.ndarray,
        term_ids: np.ndarray,
        bin_indexes: np.ndarray,
        timeline: Timeline,
        device_config: DeviceConfig,
        projection_head: ProjectionHead | None = None,
    ) -> Self:
        """Fit the space to the occurrences of many terms.

        Args:
            hidden_states: (occurrences, hidden_size).
            term_ids: (occurrences,).
            bin_indexes: (occurrences,), the bin of `timeline` that contains each.
            timeline: The time axis.
            device_config: Where `projection_head` runs.
            projection_head: A trained head, or None to use `hidden_states` as the features.
        """
        bin_count = len(timeline.bin_coordinates)
        sums, counts, gram = _accumulate_statistics(
            hidden_states, term_ids, bin_indexes, bin_count, device_config, projection_head
        )
        scaled_term_sums = sums.sum(axis=1) / np.sqrt(counts.sum(axis=1, keepdims=True))
        within_covariance = (gram - scaled_term_sums.T @ scaled_term_sums) / counts.sum()

        period_means = _fit_period_means(sums, counts)
        sums -= counts[..., None] * period_means
        projection = _fit_projection(sums, counts, within_covariance)
        period_bias_maps = _fit_period_bias_maps(sums @ projection, counts, timeline)
        return cls(period_means, projection, period_bias_maps, projection_head)

    @property
    def dimension_count(self) -> int:
        return self.projection.shape[1]

    def project_states(
        self, hidden_states: np.ndarray, bin_indexes: np.ndarray, device_config: DeviceConfig
    ) -> np.ndarray:
        """Subtract each occurrence's period mean, and project. The terms may be mixed.

        Args:
            hidden_states: (occurrences, hidden_size).
            bin_indexes: (occurrences,).
            device_config: Where the projection head runs.

        Returns:
            (occurrences, dimensions), as float16.
        """
        vectors = np.empty((len(hidden_states), self.dimension_count), np.float16)
        for rows, features in _iterate_features(hidden_states, self.projection_head, device_config):
            vectors[rows] = (features - self.period_means[bin_indexes[rows]]) @ self.projection
        return vectors

    def remove_period_bias(self, vectors: np.ndarray, bin_indexes: np.ndarray) -> np.ndarray:
        """Subtract each period's predicted effect on one term, and L2-normalize.

        Args:
            vectors: (occurrences, dimensions), from `project_states`, all of the same term.
            bin_indexes: (occurrences,).
        """
        term_mean = vectors.sum(axis=0, dtype=np.float32) / max(1, len(vectors))
        bias_by_bin = term_mean @ self.period_bias_maps  # (bins, dimensions)
        return l2_normalize(vectors - bias_by_bin[bin_indexes])

    def save(self, directory: Path) -> None:
        """Write the space, with its projection head, into a model's `directory`."""
        arrays = schema.encode_fields(self, schema.OCCURRENCE_SPACE_KEYS)
        if self.projection_head is not None:
            state_dict = self.projection_head.state_dict()
            for key, name in schema.PROJECTION_HEAD_KEYS.items():
                arrays[key] = state_dict[name].cpu().numpy()
        arrays = {key: np.ascontiguousarray(array) for key, array in arrays.items()}
        (directory / schema.OCCURRENCE_SPACE_FILE).write_bytes(save(arrays))

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read the space from a model's `directory`.

        Raises:
            DamagedFileError: The file cannot be parsed, or lacks an array.
        """
        path = directory / schema.OCCURRENCE_SPACE_FILE
        with report_damage(path):
            stored = load_file(path)
            arrays = schema.decode_fields(stored, schema.OCCURRENCE_SPACE_KEYS)
            return cls(**arrays, projection_head=_decode_projection_head(stored))


def _decode_projection_head(stored: Mapping[str, np.ndarray]) -> ProjectionHead | None:
    arrays = schema.decode_fields(stored, schema.PROJECTION_HEAD_KEYS)
    if not arrays:
        return None
    missing_keys = [key for key in schema.PROJECTION_HEAD_KEYS if key not in stored]
    if missing_keys:
        raise ValueError(f"its projection head lacks {', '.join(missing_keys)}")
    projection_head = ProjectionHead(hidden_size=len(arrays["input_mean"]))
    projection_head.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    return projection_head.eval()


def _iterate_features(
    hidden_states: np.ndarray, projection_head: ProjectionHead | None, device_config: DeviceConfig
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield each batch's rows and its float32 features."""
    for start in range(0, len(hidden_states), _PROJECTION_BATCH_SIZE):
        rows = slice(start, start + _PROJECTION_BATCH_SIZE)
        if projection_head is None:
            yield rows, hidden_states[rows].astype(np.float32)
        else:
            yield rows, projection_head.project_states(hidden_states[rows], device_config)


def _accumulate_statistics(
    hidden_states: np.ndarray,
    term_ids: np.ndarray,
    bin_indexes: np.ndarray,
    bin_count: int,
    device_config: DeviceConfig,
    projection_head: ProjectionHead | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sufficient statistics of the features.

    They are the sums, (terms, bins, features), the counts, (terms, bins), and the Gram matrix,
    (features, features).
    """
    distinct_ids, term_indexes = np.unique(term_ids, return_inverse=True)
    shape = (len(distinct_ids), bin_count)
    group_count = len(distinct_ids) * bin_count
    group_indexes = term_indexes * bin_count + bin_indexes
    counts = np.bincount(group_indexes, minlength=group_count).astype(np.float32)

    feature_count = hidden_states.shape[1] if projection_head is None else OUTPUT_SIZE
    sums = torch.zeros(group_count, feature_count)
    gram = np.zeros((feature_count, feature_count))
    for rows, features in _iterate_features(hidden_states, projection_head, device_config):
        sums.index_add_(0, torch.as_tensor(group_indexes[rows]), torch.as_tensor(features))
        gram += features.T @ features
    return sums.numpy().reshape(*shape, feature_count), counts.reshape(shape), gram


def _fit_period_means(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Fit the two-way fixed-effects model `features = term effect + period effect`.

    A plain mean per period would depend on which terms are frequent in it.
    """
    term_sums = sums.sum(axis=1)  # (terms, features)
    term_counts = counts.sum(axis=1, keepdims=True)
    bin_fractions = (counts / term_counts).astype(np.float64)  # (terms, bins)
    # The normal equations with the term effects eliminated, and with a ridge of 1.
    normal_matrix = np.diag(counts.sum(axis=0) + 1) - counts.T @ bin_fractions
    right_side = sums.sum(axis=0, dtype=np.float64) - bin_fractions.T @ term_sums
    period_effects = np.linalg.solve(normal_matrix, right_side)
    term_effects = term_sums / term_counts - bin_fractions @ period_effects
    return (period_effects + term_effects.mean(axis=0)).astype(np.float32)


def _fit_projection(
    sums: np.ndarray, counts: np.ndarray, within_covariance: np.ndarray
) -> np.ndarray:
    """Find the directions that separate terms, relative to a term's early-to-late difference."""
    # (terms, bins), true for the bins that hold the earlier half of a term's occurrences.
    is_early = counts.cumsum(axis=1) - counts / 2 < counts.sum(axis=1, keepdims=True) / 2
    early_means = _compute_term_means(sums, counts, is_early)
    late_means = _compute_term_means(sums, counts, ~is_early)
    # Normalized, so that the few terms that changed meaning do not dominate the scatter.
    differences = l2_normalize(early_means - late_means)
    temporal_scatter = differences.T @ differences + np.eye(sums.shape[2])

    term_means = _compute_term_means(sums, counts, counts > 0).astype(np.float64)
    between_scatter = term_means.T @ term_means + WITHIN_TERM_WEIGHT * within_covariance
    projection = fit_discriminant_projection(between_scatter, temporal_scatter, MAX_DIMENSIONS)

    noise_variance = np.sum(projection * (within_covariance @ projection)) / projection.shape[1]
    return (projection / np.sqrt(max(noise_variance, _EPSILON))).astype(np.float32)


def _fit_period_bias_maps(sums: np.ndarray, counts: np.ndarray, timeline: Timeline) -> np.ndarray:
    """For each bin, fit a kernel-weighted ridge regression of terms' residuals on their means."""
    term_means = _compute_term_means(sums, counts, counts > 0)
    term_count, dimension_count = term_means.shape
    residuals = sums - counts[..., None] * term_means[:, None]  # (terms, bins, dimensions)
    # (dimensions, bins, dimensions)
    cross_products = np.tensordot(term_means, residuals, axes=(0, 0))

    offsets = timeline.bin_coordinates[:, None] - timeline.bin_coordinates
    kernel = np.exp(-0.5 * (offsets / PERIOD_BIAS_BANDWIDTH) ** 2).astype(np.float32)
    smoothed_counts = kernel @ counts.T  # (bins, terms)
    smoothed_products = (kernel @ cross_products).swapaxes(0, 1)  # (bins, dimensions, dimensions)

    bias_maps = []
    for term_weights, cross_product in zip(smoothed_counts, smoothed_products, strict=True):
        gram = term_means.T @ (term_weights[:, None] * term_means)
        # Fewer terms need a stronger ridge, or one term's change would be fitted as period bias.
        ridge = PERIOD_BIAS_RIDGE * np.trace(gram) / term_count + _EPSILON
        bias_maps.append(np.linalg.solve(gram + ridge * np.eye(dimension_count), cross_product))
    return np.array(bias_maps, dtype=np.float32)


def _compute_term_means(sums: np.ndarray, counts: np.ndarray, bin_mask: np.ndarray) -> np.ndarray:
    """Average each term over the bins where `bin_mask`, (terms, bins), is true."""
    occurrence_counts = np.maximum((counts * bin_mask).sum(axis=1, keepdims=True), 1)
    return np.einsum("tb,tbf->tf", bin_mask.astype(np.float32), sums) / occurrence_counts
