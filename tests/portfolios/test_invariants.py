"""What no portfolio's risk may depend on, and how it must respond to its weights."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest

import helpers
from helpers import InputError, Options
from pricelab.forecasting.models import OURS
from tests.portfolios.support import compute_value_at_risk, drop_holidays, make_members
from tests.support import SAMPLES, following, needs_samples, noise, prices_from

SEEDS = st.integers(0, 1000)
CALENDARS = {
    "holidays": lambda prices: drop_holidays(prices, 99, 0.1),
    "short": lambda prices: prices.iloc[-70:],
    "stale": lambda prices: prices.iloc[:-200],
    "halted": lambda prices: prices.drop(prices.index[-25:-2]),
    "much older": lambda prices: pd.concat(
        [prices.shift(-len(prices), "B"), prices / prices.iloc[0] * prices.iloc[-1]]
    ),
    "one day later": lambda prices: prices.shift(1, "B"),
}


@settings(max_examples=30)
@given(SEEDS, st.sampled_from(list(CALENDARS)))
def test_minor_member_barely_changes_value_at_risk(seed, calendar):
    members = make_members(seed=seed)
    major = {name: drop_holidays(members[name].iloc[:-1], seed) for name in "ab"}
    minor = {"c": CALENDARS[calendar](members["c"].iloc[:-1])}
    frame = helpers.portfolio(major, [0.5, 0.5])
    assert helpers.portfolio(major | minor, [0.5, 0.5, 0]).equals(frame)
    with_minor = helpers.portfolio(major | minor, [0.495, 0.495, 0.01])
    assert compute_value_at_risk(with_minor) == approx(compute_value_at_risk(frame), rel=0.04)


@settings(max_examples=15)
@given(SEEDS)
def test_small_weight_shifts_move_risk_smoothly_toward_the_larger_contribution(seed):
    members = make_members(seed=seed, volatilities=(0.7, 2, 1))
    contributions = helpers.compute_risk_contributions(members)[1]
    weights = (1 / 3 + shift * np.array([-1, 1, 0]) for shift in np.linspace(0, 0.02, 6))
    steps = np.diff([compute_value_at_risk(helpers.portfolio(members, one)) for one in weights])
    assert (np.sign(steps) == np.sign(contributions["b"] - contributions["a"])).all()
    assert np.ptp(steps) < 0.5 * abs(steps.mean())


@needs_samples
def test_moving_weight_from_ko_to_amzn_raises_risk_at_every_step():
    members = {name: helpers.load_prices(SAMPLES / f"panel/{name}.csv") for name in ("KO", "AMZN", "MSFT")}
    weights = (1 / 3 + shift * np.array([-1, 1, 0]) for shift in np.linspace(0, 0.02, 11))
    assert np.diff([compute_value_at_risk(helpers.portfolio(members, one)) for one in weights]).min() > 0


def test_breach_rates_hold_on_ordinary_days_and_after_holidays():
    breaches, follows_holiday = [], []
    for seed in range(6):
        complete = make_members(3000, seed)
        members = {name: drop_holidays(prices, [seed, ord(name)], 0.05) for name, prices in complete.items()}
        result = helpers.walk_forward(helpers.portfolio(members), [OURS]).breaches(OURS, 0.05)
        is_closed = (
            pd.DataFrame({name: prices["close"] for name, prices in members.items()}).sort_index().isna().any(axis=1)
        )
        is_open = ~is_closed[result.index]
        breaches += result[is_open].tolist()
        follows_holiday += is_closed.shift(fill_value=False)[result.index][is_open].tolist()
    for _, days in pd.Series(breaches).groupby(follows_holiday):
        assert binomtest(days.sum(), len(days), 0.05).pvalue > 0.01


@pytest.mark.parametrize("weights", [[0.6, 0.4], [1, -1]], ids=str)
def test_command_function_and_saved_frame_agree(command, tmp_path, weights):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for seed, (path, prices) in enumerate(zip(paths, make_members().values(), strict=False)):
        drop_holidays(prices, seed).to_csv(path)
    frame = helpers.portfolio(paths, weights)
    expected = compute_value_at_risk(frame)
    (tmp_path / "book.csv").write_text(f"source,weight\na.csv,{weights[0]}\nb.csv,{weights[1]}\n")
    frame.to_csv(tmp_path / "saved.csv")
    frame.to_csv(tmp_path / "german.csv", sep=";", decimal=",")
    frame.to_parquet(tmp_path / "saved.parquet")
    (tmp_path / "printed.csv").write_text(command("prices", tmp_path / "saved.csv")[1])
    for name in ("saved.csv", "german.csv", "saved.parquet", "printed.csv"):
        assert compute_value_at_risk(tmp_path / name) == approx(expected, rel=1e-6)
    assert compute_value_at_risk(pd.read_csv(tmp_path / "saved.csv")) == approx(expected, rel=1e-6)
    result = json.loads(command("forecast", "--holdings", tmp_path / "book.csv", "--json")[1])
    assert result["value_at_risk"]["0.01"]["percent"] == approx(expected)
    assert result["contributions"] == approx(dict(zip("ab", frame.attrs["risk_shares"].values(), strict=True)))


def test_text_in_a_saved_portfolio_column_is_refused(tmp_path):
    frame = helpers.portfolio(make_members(300)).astype(object)
    frame.iloc[-1, 1] = "#REF!"
    frame.to_csv(tmp_path / "saved.csv")
    with pytest.raises(InputError, match="line 302.*#REF!"):
        helpers.load_prices(tmp_path / "saved.csv")


def test_slice_does_not_show_later_contributions():
    frame = helpers.portfolio(make_members())
    assert frame.loc[:"2019-03-01"].attrs["risk_shares"] == {}
    assert sum(frame.attrs["risk_shares"].values()) == approx(100)


def test_contributions_at_an_earlier_date_ignore_later_prices():
    members = make_members()
    expected = helpers.compute_risk_contributions({name: prices.loc[:"2020-03-02"] for name, prices in members.items()})
    assert helpers.compute_risk_contributions(members, options=Options(end="2020-03-02")).equals(expected)


@pytest.mark.parametrize(("weights", "expected"), [([0.5, 0.5], [100 / 3, 200 / 3]), ([-1, 1], [-100, 200])])
def test_contributions_of_perfectly_correlated_members_are_exact(weights, expected):
    members = {"calm": prices_from(noise(3000) / 2), "volatile": prices_from(noise(3000))}
    for _, contributions in helpers.compute_risk_contributions(members, weights, [1, 10]).items():
        assert contributions.tolist() == approx(expected)


def test_contributions_allow_for_a_lag_between_markets():
    leader = prices_from(noise(3000, 1))
    contributions = helpers.compute_risk_contributions({"west": leader, "east": following(leader)}, [0.9, 0.1], [1, 10])
    assert contributions.loc["east", 10] > 2 * contributions.loc["east", 1]


def test_wide_frames_equal_separate_members():
    members = make_members(300)
    closes = pd.DataFrame({name: prices["close"] for name, prices in members.items()}).rename(columns={"a": "LOW"})
    expected = helpers.portfolio(dict(closes.items()), [0.5, 0.3, 0.2])
    assert helpers.portfolio(closes, {"c": 0.2, "LOW": 0.5, "b": 0.3}).equals(expected)
    assert helpers.portfolio(closes.reset_index(), [0.5, 0.3, 0.2]).equals(expected)
    assert helpers.portfolio(pd.concat(members, axis=1).swaplevel(axis=1)).equals(helpers.portfolio(members))


@pytest.mark.parametrize("names", [["Value", "Growth", "Momentum"], ["PRICE", "Last", "OPEN"]], ids=str)
def test_wide_frame_loses_no_member_to_its_name_or_dtype(names):
    closes = pd.DataFrame(
        {name: prices["close"] for name, prices in zip(names, make_members(300).values(), strict=True)}
    )
    closes = closes.astype({names[1]: object})
    assert list(helpers.portfolio(closes).attrs["weights"]) == names
    closes.iloc[5, 1] = "halted"
    with pytest.raises(InputError, match=f"{names[1]}: row 6"):
        helpers.portfolio(closes)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([0.5, 0.5], "2 weights for 3"),
        ([50, 30, 20], "as 0.5"),
        ([0.5, 0.2, 0.1], "add up to 0.8"),
        ([0.005, 0.005, 0], "add up to 0.01"),
        ([0.009, -0.001, 0], "add up to 0.008"),
        ([0, 0, 0], "all zero"),
        ([1, np.nan, 0], "none missing"),
        ({"a": 1}, "name each"),
        ([90, -89, 0], "loses everything on 20"),
    ],
)
def test_invalid_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        helpers.portfolio(make_members(), weights)
