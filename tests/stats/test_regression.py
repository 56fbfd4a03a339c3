import warnings

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.linear_model import Ridge

from yearbert.stats.regression import (
    fit_logistic_regression,
    fit_random_intercept_model,
    fit_ridge_regression,
)


@pytest.mark.parametrize("degree", [1, 2])
def test_logistic_regression_matches_statsmodels(degree):
    rng = np.random.default_rng(0)
    years = np.arange(1665, 1870, 10.0)
    totals = rng.integers(10**4, 10**7, len(years))
    centuries = (years - years.mean()) / 100
    intercepts = rng.uniform(-15, -4, (60, 1))
    slopes = rng.normal(0, 2, (60, 1))
    curvatures = -rng.random((60, 1))
    logits = intercepts + slopes * centuries + curvatures * centuries**2
    counts = rng.binomial(totals, expit(logits - rng.normal(0, 0.5, logits.shape)))
    counts[:10, :15] = 0
    counts = counts[(counts > 0).sum(axis=1) > 3]
    assert (counts == 0).any(axis=1).sum() > 10

    fit = fit_logistic_regression(counts, totals, years, degree)
    design = np.vander(centuries, degree + 1)
    for index, successes in enumerate(counts):
        responses = np.column_stack([successes, totals - successes])
        with warnings.catch_warnings(action="ignore"):
            expected = sm.GLM(responses, design, sm.families.Binomial()).fit()
        coefficient = fit.leading_coefficients[index] * 100**degree
        assert coefficient == pytest.approx(expected.params[0], rel=1e-3, abs=1e-5)
        expected_r2 = 1 - expected.deviance / expected.null_deviance
        assert fit.pseudo_r2[index] == pytest.approx(expected_r2, abs=1e-4)


@pytest.mark.parametrize(
    ("degree", "expected_nan_mask"), [(1, [True, True, False]), (2, [True, True, True])]
)
def test_separable_series_has_nan_coefficients(degree, expected_nan_mask):
    counts = np.array([[0, 0, 0, 9], [0, 0, 0, 0], [0, 4, 5, 0]])
    fit = fit_logistic_regression(counts, np.full(4, 100), np.arange(4.0), degree)
    assert np.isnan(fit.leading_coefficients).tolist() == expected_nan_mask


def test_random_intercept_model_matches_statsmodels():
    rng = np.random.default_rng(0)
    _, group_indexes = np.unique(rng.integers(60, size=300), return_inverse=True)
    design = np.column_stack([rng.normal(size=(300, 2)), np.ones(300)])
    random_intercepts = rng.normal(size=60)[group_indexes]
    responses = design @ [-0.5, 0.2, 1] + random_intercepts + rng.normal(size=300)
    expected = sm.MixedLM(responses, design, group_indexes).fit(reml=False)
    fit = fit_random_intercept_model(responses, design, group_indexes)
    assert fit.coefficients == pytest.approx(expected.fe_params, abs=1e-3)
    assert fit.standard_errors == pytest.approx(expected.bse_fe, rel=0.02)


def test_ridge_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(40, 5))
    targets = rng.normal(size=(40, 3))
    mean_eigenvalue = np.linalg.eigvalsh(features.T @ features).mean()
    expected = Ridge(alpha=0.5 * mean_eigenvalue, fit_intercept=False).fit(features, targets)
    assert fit_ridge_regression(features, targets, 0.5) == pytest.approx(expected.coef_.T, abs=1e-6)
