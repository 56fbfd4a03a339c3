"""Gaussian-process smoothing, against a direct computation with scipy and scikit-learn."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern

from yearbert.stats import smoothing
from yearbert.stats.linalg import compute_cosine_distance

COORDINATES = np.linspace(0, 1, 20)


def build_prior_covariances():
    """Return the covariance of each hypothesis: stationary, drifting, then each change point."""
    kernel = Matern(smoothing.LENGTH_SCALE, nu=1.5)(COORDINATES[:, None])
    stationary = smoothing.INTERCEPT_VARIANCE + smoothing.STATIONARY_VARIANCE * kernel
    drifting = smoothing.INTERCEPT_VARIANCE + smoothing.DRIFT_VARIANCE * kernel
    covariances = [stationary, drifting]
    for slope in smoothing.CHANGE_POINT_SLOPES:
        for location in smoothing.CHANGE_POINT_COORDINATES:
            sigmoid = np.tanh(slope * (COORDINATES - location)) / 2
            change_point = smoothing.CHANGE_POINT_VARIANCE * np.outer(sigmoid, sigmoid)
            covariances.append(drifting + change_point)
    return covariances


@pytest.mark.parametrize("seed", range(3))
def test_curve_equals_the_posterior_average_of_its_gaussian_processes(seed):
    rng = np.random.default_rng(seed)
    sample_sizes = rng.integers(1, 30, len(COORDINATES))
    noise = rng.normal(size=(len(COORDINATES), 4)) / sample_sizes[:, None] ** 0.5
    means = noise + (COORDINATES[:, None] > 0.4) / 2

    log_likelihoods = []
    posterior_means = []
    for prior_covariance in build_prior_covariances():
        covariance = prior_covariance + np.diag(1 / sample_sizes)
        log_likelihoods.append(multivariate_normal(cov=covariance).logpdf(means.T).sum())
        posterior_means.append(prior_covariance @ np.linalg.solve(covariance, means))
    prior_weights = np.ones(len(log_likelihoods))
    prior_weights[2:] /= len(prior_weights) - 2
    weights = prior_weights * np.exp(smoothing.LIKELIHOOD_TEMPERING * np.array(log_likelihoods))
    expected = np.average(posterior_means, axis=0, weights=weights)

    actual = smoothing.smooth_curve(means, sample_sizes, COORDINATES, COORDINATES)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_pure_noise_gives_a_flat_curve():
    sample_size = 3
    noise = np.random.default_rng(0).normal(size=(len(COORDINATES), 96)) / sample_size**0.5
    sample_sizes = np.full(len(COORDINATES), sample_size)
    curve = smoothing.smooth_curve(1 + noise, sample_sizes, COORDINATES, COORDINATES)
    assert compute_cosine_distance(curve, curve.mean(axis=0)).max() < 0.01


def test_batch_equals_its_series_smoothed_one_by_one():
    rng = np.random.default_rng(0)
    coordinates = np.linspace(0, 1, 12)
    step_sizes = np.array([0, 0.3, 2])[:, None, None]
    means = 0.1 * rng.normal(size=(3, 12, 8)) + step_sizes * (coordinates > 0.5)[:, None]
    sample_sizes = rng.uniform(5, 100, (3, 12))
    query_coordinates = np.linspace(0, 1, 30)

    curves = smoothing.smooth_curve(means, sample_sizes, coordinates, query_coordinates)

    for curve, series, sizes in zip(curves, means, sample_sizes, strict=True):
        expected = smoothing.smooth_curve(series, sizes, coordinates, query_coordinates)
        np.testing.assert_allclose(curve, expected, atol=1e-9)
