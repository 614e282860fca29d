"""Could a forecast be traded? Buy when it says up, and sell short when it says down."""

import numpy as np
import pandas as pd


def trading_table(prices: pd.DataFrame, points: pd.Series, cost: float) -> pd.DataFrame:
    """`points` forecast the last days of `prices`. `cost` is in percent of each amount bought or sold.

    From close to close, the position is taken at the last close. A forecast that uses other markets does not exist
    by then, so only the trade from the open could be made.
    """
    close, side = prices["close"], np.sign(points)
    whole = 100 * close.pct_change().loc[side.index]
    ways = {"holding": (whole, 0.0), "close to close": (side * whole, side.diff().fillna(side).abs())}
    opens = prices.get("open", close * np.nan)
    # Old files, and many indices, repeat a close in place of the open.
    copied = np.isclose(opens, close.shift(), rtol=1e-6) | np.isclose(opens, close, rtol=1e-6)
    real = opens.where(pd.Series(copied, close.index).rolling(20, min_periods=1).mean() < 0.9).loc[side.index].dropna()
    if len(real) > 1:
        ways["open to close"] = side[real.index] * 100 * (close[real.index] / real - 1), 2 * side[real.index].abs()
    a_year = (
        250
        if not isinstance(side.index, pd.DatetimeIndex)
        else len(side) * 365.25 / (side.index[-1] - side.index[0]).days
    )
    rows = {}
    for name, (gains, traded) in ways.items():
        versions = {name: gains} | ({f"{name}, after costs": gains - cost * traded} if name != "holding" else {})
        for label, net in versions.items():
            rows[label] = len(net), net.mean() * a_year, net.mean() / (net.std() or np.inf) * a_year**0.5
    return pd.DataFrame(rows.values(), list(rows), ["days", "return a year, %", "Sharpe ratio"])
