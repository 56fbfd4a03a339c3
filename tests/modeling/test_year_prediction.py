"""Intervals of a distribution over years."""

import numpy as np
from scipy.stats import rv_discrete

from yearbert.modeling.year_prediction import find_interval


def test_interval_equals_the_quantiles_of_the_distribution():
    for probabilities in np.random.default_rng(0).dirichlet(np.ones(30), 20):
        expected = rv_discrete(values=(np.arange(30), probabilities)).ppf([0.1, 0.5, 0.9])
        assert find_interval(probabilities, tail_probability=0.1).tolist() == expected.tolist()
