"""Synthetic members with a common factor and volatility clustering."""

import numpy as np
from scipy.signal import lfilter

import helpers
from tests.support import prices_from


def make_members(day_count=900, seed=0, volatilities=(1.0, 1.3, 0.8)):
    rng = np.random.default_rng(seed)
    level = np.exp(lfilter([0.07], [1, -0.98], rng.normal(size=day_count)))
    common, members = rng.standard_t(6, day_count), {}
    for name, volatility in zip("abcdefgh", volatilities, strict=False):
        prices = prices_from(0.6 * volatility * level * (common + rng.standard_t(6, day_count)))
        above, below = rng.exponential(0.004 * volatility * np.append(1, level), (2, day_count + 1))
        members[name] = prices.assign(high=prices["close"] * (1 + above), low=prices["close"] / (1 + below))
    return members


def drop_holidays(prices, seed, fraction=0.04):
    return prices[np.random.default_rng(seed).random(len(prices)) > fraction]


def compute_value_at_risk(prices):
    return -helpers.next_day(prices)["change, %"][0.01]
