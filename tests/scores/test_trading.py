import numpy as np
import pandas as pd
from pytest import approx

from pricelab.scores.trading import trading_table

PRICES = pd.DataFrame({"close": [100, 110, 99, 99], "open": [98, 100 / 0.99, 100, 90]})
CALLS = pd.Series([0.3, -2, -1], [1, 2, 3])


def test_by_hand():
    gains = {
        "holding": [10, -10, 0],
        "close to close": [10, 10, 0],
        "close to close, after costs": [9.5, 9, 0],  # buy one, then sell two
        "open to close": [8.9, 1, -10],
        "open to close, after costs": [7.9, 0, -11],  # in and out each day
    }
    table = trading_table(PRICES, CALLS, cost=0.5)
    assert table["return a year, %"].to_dict() == approx({way: 250 * np.mean(days) for way, days in gains.items()})
    ratios = {way: 250**0.5 * np.mean(days) / np.std(days, ddof=1) for way, days in gains.items()}
    assert table["Sharpe ratio"].to_dict() == approx(ratios)


def test_an_open_that_repeats_the_last_close_is_no_open():
    days = pd.DataFrame({"close": np.arange(100.0, 150)})
    assert "open to close" not in trading_table(days.assign(open=days.shift()), days["close"][30:], 0).index
