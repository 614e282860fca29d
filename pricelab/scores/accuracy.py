"""Scores for point forecasts."""

import numpy as np
import pandas as pd


def price_accuracy(predictions: pd.DataFrame) -> pd.DataFrame:
    """Kita et al.'s four measures, for each column beside `actual`."""
    actual, predicted = predictions["actual"], predictions.drop(columns="actual")
    errors = predicted.sub(actual, axis=0).abs()
    varies = {name: np.ptp(prices) > 0 and np.ptp(actual) > 0 for name, prices in predicted.items()}
    correlation = {name: actual.corr(prices) if varies[name] else 0.0 for name, prices in predicted.items()}
    return pd.DataFrame({"max": errors.max(), "min": errors.min(), "mean": errors.mean(), "corr": correlation})


def point_scores(returns: pd.Series, points: pd.DataFrame) -> pd.DataFrame:
    """Errors as percent gains over "no change"; direction as points of hit rate over "always up"."""
    errors, moved = points.rsub(returns, axis=0), returns != 0
    hits = (points[moved] >= 0).eq(returns[moved] > 0, axis=0).mean()
    scores = {
        "absolute error, % gain": 1 - errors.abs().mean() / returns.abs().mean(),
        "squared error, % gain": 1 - (errors**2).mean() / (returns**2).mean(),
        "direction right, %": hits,
        "over always up": hits - (returns[moved] > 0).mean(),
    }
    return 100 * pd.DataFrame(scores)
