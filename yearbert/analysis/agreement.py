"""The rank correlation between the drift curves of different methods."""

import pandas as pd

MIN_SHARED_YEARS = 3


def compute_method_agreement(drift_table: pd.DataFrame) -> pd.DataFrame:
    """Return Spearman's correlation of each two methods' curves, averaged over the curves.

    Args:
        drift_table: The table of a `DriftResult`.

    Returns:
        A symmetric table, indexed by method name on both axes. It is NaN where two methods share
        fewer than `MIN_SHARED_YEARS` years.
    """
    yearly_table = _expand_to_years(drift_table.dropna(subset="distance"))
    curve_keys = ["term", "versus"] if "versus" in drift_table else ["term"]
    correlations = []
    for _, rows in yearly_table.groupby(curve_keys):
        distances = rows.pivot_table(values="distance", index="year", columns="method")
        correlations.append(distances.corr("spearman", min_periods=MIN_SHARED_YEARS))

    means = pd.concat(correlations).groupby(level=0).mean() if correlations else pd.DataFrame()
    method_names = drift_table["method"].unique()
    return means.reindex(index=method_names, columns=method_names).astype(float).round(3)


def _expand_to_years(table: pd.DataFrame) -> pd.DataFrame:
    """Repeat each period's row for each of its years, so that all methods share one time axis."""
    bounds = zip(table["first_year"], table["last_year"], strict=True)
    year_ranges = [range(first_year, last_year + 1) for first_year, last_year in bounds]
    return table.assign(year=pd.Series(year_ranges, table.index, object)).explode("year")
