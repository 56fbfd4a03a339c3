"""Smoothing of a vector-valued time series, by Bayesian averaging of Gaussian processes.

There are three hypotheses, with equal prior probability: the series is stationary; it drifts; or
it drifts and also has a sigmoid change point. With little data the first dominates, and the curve
is flat.
"""

from typing import NamedTuple

import numpy as np

# Prior variances per dimension, in units of one observation's noise variance.
STATIONARY_VARIANCE = 0.001
DRIFT_VARIANCE = 0.02
CHANGE_POINT_VARIANCE = 0.05
INTERCEPT_VARIANCE = 100.0  # An almost flat prior on the series' mean.

LENGTH_SCALE = 0.3  # Of the Matern 3/2 kernel, in time coordinates.
CHANGE_POINT_SLOPES = (40, 10)  # An abrupt change and a gradual one.
CHANGE_POINT_COORDINATES = np.linspace(0, 1, 33)[1:-1]
# The dimensions are correlated, so a likelihood that treats them as independent is overconfident.
LIKELIHOOD_TEMPERING = 0.2


class _GaussianProcessFit(NamedTuple):
    """The fits of a batch of series.

    Attributes:
        smoother: (..., queries, points). It maps the observed means to the posterior mean.
        log_likelihood: (...), the marginal likelihood, up to a constant.
        precision: (..., points, points), the inverse covariance of the observed means.
    """

    smoother: np.ndarray
    log_likelihood: np.ndarray
    precision: np.ndarray


def smooth_curve(
    means: np.ndarray,
    sample_sizes: np.ndarray,
    coordinates: np.ndarray,
    query_coordinates: np.ndarray,
) -> np.ndarray:
    """Return the posterior mean at `query_coordinates`, (..., queries, dimensions).

    The leading axes are a batch of independent series, such as the permutations of one term.

    Args:
        means: (..., points, dimensions). Each row averages observations with noise of variance 1.
        sample_sizes: (..., points), the effective number of observations in each mean.
        coordinates: (points,), the time of each mean, from 0 to 1.
        query_coordinates: (queries,).
    """
    means = means.astype(np.float64)
    data = (means, sample_sizes, coordinates, query_coordinates)
    stationary = _fit_gaussian_process(STATIONARY_VARIANCE, *data)
    drifting = _fit_gaussian_process(DRIFT_VARIANCE, *data)

    # A change point is a rank-one update of the drifting covariance, so the Sherman-Morrison
    # formula gives its coefficient's posterior and its Bayes factor in closed form.
    basis = _build_change_point_basis(coordinates)  # (points, change points)
    weighted_basis = drifting.precision @ basis
    posterior_variances = 1 / (1 / CHANGE_POINT_VARIANCE + (basis * weighted_basis).sum(axis=-2))
    scores = weighted_basis.mT @ means  # (..., change points, dimensions)
    fit_gains = posterior_variances * np.vecdot(scores, scores)
    occam_terms = means.shape[-1] * np.log(posterior_variances / CHANGE_POINT_VARIANCE)
    log_bayes_factors = (fit_gains + occam_terms) / 2

    stationary_weight, change_point_weights = _compute_posterior_weights(
        stationary.log_likelihood, drifting.log_likelihood, log_bayes_factors
    )
    # (..., change points, points): maps the means to each change point's expected coefficient.
    coefficient_map = (change_point_weights * posterior_variances)[..., None] * weighted_basis.mT
    query_basis = _build_change_point_basis(query_coordinates)
    correction = query_basis @ coefficient_map - drifting.smoother @ (basis @ coefficient_map)
    stationary_weight = stationary_weight[..., None, None]
    smoother = stationary_weight * stationary.smoother + (1 - stationary_weight) * drifting.smoother
    return (smoother + correction) @ means


def _fit_gaussian_process(
    variance: float,
    means: np.ndarray,
    sample_sizes: np.ndarray,
    coordinates: np.ndarray,
    query_coordinates: np.ndarray,
) -> _GaussianProcessFit:
    prior_covariance = _compute_covariance(coordinates, coordinates, variance)
    noise_covariance = np.eye(len(coordinates)) * (1 / sample_sizes)[..., None]
    precision = np.linalg.inv(prior_covariance + noise_covariance)
    log_determinant = np.linalg.slogdet(precision).logabsdet
    squared_mahalanobis = np.vecdot(means, precision @ means).sum(axis=-1)
    log_likelihood = (means.shape[-1] * log_determinant - squared_mahalanobis) / 2
    smoother = _compute_covariance(query_coordinates, coordinates, variance) @ precision
    return _GaussianProcessFit(smoother, log_likelihood, precision)


def _compute_covariance(
    row_coordinates: np.ndarray, column_coordinates: np.ndarray, variance: float
) -> np.ndarray:
    """Evaluate a constant kernel plus a Matern 3/2 kernel."""
    distances = np.abs(row_coordinates[:, None] - column_coordinates) * 3**0.5 / LENGTH_SCALE
    return INTERCEPT_VARIANCE + variance * (1 + distances) * np.exp(-distances)


def _build_change_point_basis(coordinates: np.ndarray) -> np.ndarray:
    """Return a sigmoid of height 1 for each slope and location: (coordinates, change points)."""
    offsets = coordinates[:, None] - CHANGE_POINT_COORDINATES
    return np.hstack([np.tanh(slope * offsets) / 2 for slope in CHANGE_POINT_SLOPES])


def _compute_posterior_weights(
    stationary_log_likelihood: np.ndarray,
    drift_log_likelihood: np.ndarray,
    log_bayes_factors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the tempered posterior probability of stationarity, and of each change point."""
    log_likelihoods = np.concatenate(
        [
            stationary_log_likelihood[..., None],
            drift_log_likelihood[..., None],
            drift_log_likelihood[..., None] + log_bayes_factors,
        ],
        axis=-1,
    )
    log_likelihoods -= log_likelihoods.max(axis=-1, keepdims=True)
    weights = np.exp(LIKELIHOOD_TEMPERING * log_likelihoods)
    # The change points divide one hypothesis's prior.
    weights[..., 2:] /= log_bayes_factors.shape[-1]
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights[..., 0], weights[..., 2:]
