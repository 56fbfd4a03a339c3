"""The claims in a presentation's speaker notes."""

import numpy as np
import pandas as pd
import pytest

from yearbert.reporting.outline import format_verdict


@pytest.mark.parametrize(
    ("p_value", "is_significant"), [(0.01, True), (0.05, False), (np.nan, False)]
)
def test_verdict_claims_change_only_below_significance_level(p_value, is_significant):
    curve = pd.DataFrame({"method": ["sgns"], "p": p_value, "turn": 1900.0, "uses": 50})
    verdict = format_verdict(curve)
    assert ("1900" in verdict) == is_significant
    assert ("no change" not in verdict) == is_significant
