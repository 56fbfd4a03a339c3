"""Ridge regression, batched logistic regression, and a linear model with random intercepts."""

from typing import NamedTuple

import numpy as np

MAX_NEWTON_STEPS = 40
NEWTON_TOLERANCE = 1e-7  # On the Newton decrement.
MAX_LOGIT_INCREASE = 2  # In one Newton step. A larger step can overshoot.
_MIN_EXPECTED_COUNT = 1e-3  # A time point that expects less does not limit the step.
_LOGIT_RANGE = (-200, 30)  # Keeps probabilities strictly between 0 and 1 in float64.
_MAX_EXPONENT = 50
_MIN_NULL_DEVIANCE = 1e-6
_MIN_RIDGE_PENALTY = 1e-6
_LOG_VARIANCE_RATIO_BOUNDS = (-12, 8)


def fit_ridge_regression(features: np.ndarray, targets: np.ndarray, ridge: float) -> np.ndarray:
    """Return the weights, (features, targets), of a ridge regression without an intercept.

    Args:
        features: (samples, features).
        targets: (samples, targets).
        ridge: The penalty, as a fraction of the mean eigenvalue of the Gram matrix.
    """
    gram = features.T @ features
    penalty = ridge * np.trace(gram) / len(gram) + _MIN_RIDGE_PENALTY
    gram += penalty * np.eye(len(gram))
    return np.linalg.solve(gram, features.T @ targets)


class LogisticFit(NamedTuple):
    """Polynomial logistic trends. A series whose maximum likelihood is not finite has NaN.

    Attributes:
        leading_coefficients: (series,), the coefficient of time to the highest power.
        probabilities: (series, times), the fitted values.
        pseudo_r2: (series,), the fraction of the deviance that the trend explains.
    """

    leading_coefficients: np.ndarray
    probabilities: np.ndarray
    pseudo_r2: np.ndarray


def fit_logistic_regression(
    counts: np.ndarray, totals: np.ndarray, times: np.ndarray, degree: int
) -> LogisticFit:
    """Fit a binomial GLM with a logit link to every row of `counts`, by Newton's method.

    Args:
        counts: (series, times), the successes.
        totals: (times,), the trials.
        times: (times,), ascending.
        degree: The degree of the polynomial in time, 1 or 2.
    """
    counts = np.minimum(counts, totals)
    time_scale = np.ptp(times) / 2
    # (times, degree + 1)
    design = np.vander((times - times.mean()) / time_scale, degree + 1, increasing=True)

    # Start from the intercept-only model.
    base_rates = (counts.sum(axis=1, keepdims=True) / totals.sum()).clip(1e-18, 1 - 1e-12)
    coefficients = np.zeros((len(counts), degree + 1))
    coefficients[:, :1] = np.log(base_rates / (1 - base_rates))

    failure_mask = _find_separable_series(counts, degree) | (len(times) <= degree)
    active_rows = np.flatnonzero(~failure_mask)
    for _ in range(MAX_NEWTON_STEPS):
        steps, squared_decrements = _compute_newton_steps(
            coefficients[active_rows], counts[active_rows], totals, design
        )
        coefficients[active_rows] += steps
        active_rows = active_rows[squared_decrements > NEWTON_TOLERANCE**2]
        if not len(active_rows):
            break
    failure_mask[active_rows] = True

    probabilities = _predict_probabilities(coefficients, design)
    null_deviance = _compute_deviance(counts, totals, base_rates)
    deviance = _compute_deviance(counts, totals, probabilities)
    deviance_ratio = deviance / null_deviance.clip(_MIN_NULL_DEVIANCE)
    fit = LogisticFit(
        leading_coefficients=coefficients[:, -1] / time_scale**degree,
        probabilities=probabilities,
        pseudo_r2=np.where(null_deviance > _MIN_NULL_DEVIANCE, 1 - deviance_ratio, 0),
    )
    for values in fit:
        values[failure_mask] = np.nan
    return fit


def _find_separable_series(counts: np.ndarray, degree: int) -> np.ndarray:
    """Return a mask of the series whose nonzero counts a polynomial separates from the zeros."""
    nonzero_mask = counts > 0
    nonzero_counts = nonzero_mask.sum(axis=1)
    nonzero_end_counts = nonzero_mask[:, [0, -1]].sum(axis=1)
    if degree == 1:
        # A line separates only the first time point or the last.
        return (nonzero_counts < 2) & (nonzero_counts == nonzero_end_counts)
    # A parabola separates any one time point, two adjacent ones, or the two ends.
    has_adjacent_pair = (nonzero_mask[:, 1:] & nonzero_mask[:, :-1]).any(axis=1)
    is_separable_pair = (nonzero_counts == 2) & (has_adjacent_pair | (nonzero_end_counts == 2))
    return (nonzero_counts < 2) | is_separable_pair


def _compute_newton_steps(
    coefficients: np.ndarray, counts: np.ndarray, totals: np.ndarray, design: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the damped steps, (series, degree + 1), and the squared Newton decrements."""
    time_count, width = design.shape
    probabilities = _predict_probabilities(coefficients, design)
    expected_counts = totals * probabilities  # (series, times)
    outer_products = (design[:, :, None] * design[:, None]).reshape(time_count, -1)
    variances = expected_counts * (1 - probabilities)
    hessians = (variances @ outer_products).reshape(-1, width, width)
    gradients = (counts - expected_counts) @ design
    steps = np.linalg.solve(hessians + 1e-12 * np.eye(width), gradients[..., None])[..., 0]

    logit_changes = steps @ design.T  # (series, times)
    new_expected_counts = expected_counts * np.exp(logit_changes.clip(max=_MAX_EXPONENT))
    relevant_changes = np.where(new_expected_counts > _MIN_EXPECTED_COUNT, logit_changes, 0)
    damping = np.maximum(1, relevant_changes.max(axis=1) / MAX_LOGIT_INCREASE)
    return steps / damping[:, None], np.vecdot(steps, gradients)


def _predict_probabilities(coefficients: np.ndarray, design: np.ndarray) -> np.ndarray:
    logits = (coefficients @ design.T).clip(*_LOGIT_RANGE)
    return 1 / (1 + np.exp(-logits))


def _compute_deviance(
    counts: np.ndarray, totals: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """Return the binomial deviance of each series."""
    failure_counts = totals - counts
    success_terms = counts * np.log(counts.clip(1e-9) / (totals * probabilities))
    expected_failures = totals * (1 - probabilities)
    failure_terms = failure_counts * np.log(failure_counts.clip(1e-9) / expected_failures)
    return 2 * np.sum([success_terms, failure_terms], axis=(0, 2))


class MixedModelFit(NamedTuple):
    """The fixed effects of a linear mixed model, and its deviance up to a constant."""

    coefficients: np.ndarray
    standard_errors: np.ndarray
    deviance: float


def fit_random_intercept_model(
    responses: np.ndarray, design: np.ndarray, group_indexes: np.ndarray
) -> MixedModelFit:
    """Fit a linear model with a random intercept for each group, by maximum likelihood.

    Args:
        responses: (samples,).
        design: (samples, fixed effects).
        group_indexes: (samples,), numbered from 0 without gaps.
    """
    from scipy.optimize import minimize_scalar  # Imported on use: training runs without scipy.

    data = np.column_stack([design, responses])
    group_sizes = np.bincount(group_indexes)
    group_means = np.array([np.bincount(group_indexes, column) / group_sizes for column in data.T])
    sample_group_means = group_means.T[group_indexes]

    def fit_fixed_effects(log_variance_ratio: float) -> MixedModelFit:
        """Fit by generalized least squares, given log(intercept variance / error variance)."""
        scaled_sizes = group_sizes * np.exp(log_variance_ratio)
        # Quasi-demeaning: subtracting this fraction of each group's mean decorrelates the errors.
        demeaning_fractions = 1 - (1 + scaled_sizes) ** -0.5
        whitened = data - demeaning_fractions[group_indexes, None] * sample_group_means
        features = whitened[:, :-1]
        targets = whitened[:, -1]
        inverse_gram = np.linalg.pinv(features.T @ features)
        coefficients = inverse_gram @ features.T @ targets
        error_variance = np.mean((targets - features @ coefficients) ** 2)
        return MixedModelFit(
            coefficients,
            standard_errors=np.sqrt(error_variance * inverse_gram.diagonal()),
            deviance=len(responses) * np.log(error_variance) + np.log1p(scaled_sizes).sum(),
        )

    optimum = minimize_scalar(
        lambda log_ratio: fit_fixed_effects(log_ratio).deviance, bounds=_LOG_VARIANCE_RATIO_BOUNDS
    )
    return fit_fixed_effects(optimum.x)
