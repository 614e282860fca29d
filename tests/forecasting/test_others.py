"""A forecast for day D may use another series' rows dated before D, and no later."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import helpers
from pricelab.forecasting.directions import BEFORE, SAME_DATE
from pricelab.forecasting.models import AR_GARCH, CLOSES_ONLY, GARCH, LINEAR, OURS, SCALE_ONLY
from pricelab.forecasting.others import history_with
from tests.support import following, noise, prices_from, with_ranges

WEST = with_ranges(prices_from(noise(1500, 1)))
EAST = with_ranges(following(WEST), 3)
STRANGERS = {f"noise {seed}": prices_from(noise(1500, seed)) for seed in (4, 5, 6)}


class Copycat:
    """A user's model: tomorrow repeats the other market's last return."""

    name = "copycat"

    def __init__(self, ahead=0):
        self.ahead = ahead

    def fit(self, past):
        def forecast(history, days):
            last = history["west: return"].shift(-self.ahead).fillna(0).to_numpy()[-days:]
            return last[:, None] + 4 * (helpers.LEVELS - 0.5), last

        return forecast


@pytest.mark.parametrize(
    ("model", "horizon"),
    [*((model, 1) for model in (OURS, CLOSES_ONLY, LINEAR, SCALE_ONLY, AR_GARCH, Copycat())), (OURS, 10)],
)
@pytest.mark.parametrize("at", [1001, 1137])  # the first day of a block, and one inside it
def test_changing_the_other_market_from_a_day_on_moves_no_forecast_up_to_that_day(model, horizon, at):
    day, changed = WEST.index[at], WEST.copy()
    changed.iloc[at:] = WEST.iloc[at:].mul(np.exp(noise(1501 - at, 9).cumsum() / 100), axis=0)
    one, other = (
        next(iter(helpers.walk_forward(EAST, [model], horizon=horizon, others={"west": west}).quantiles.values()))
        for west in (WEST, changed)
    )
    pd.testing.assert_frame_equal(one[:day], other[:day], check_exact=True)
    assert not one[day:].equals(other[day:])


def test_a_user_model_that_peeks_at_the_other_market_is_refused():
    with pytest.raises(helpers.InputError, match="sees the future"):
        helpers.walk_forward(EAST, [Copycat(ahead=1)], others={"west": WEST})


def test_each_day_gets_the_last_close_dated_before_it_whatever_the_holidays():
    rng = np.random.default_rng(0)
    east, west = (prices[rng.random(len(prices)) > 0.08] for prices in (EAST, WEST))
    rows = history_with(east, helpers.Options(), {"west": west}).trading()
    days = pd.DataFrame({"date": rows.index[1:]})
    expected = pd.merge_asof(days, west["close"].reset_index(), on="date", allow_exact_matches=False)["close"]
    assert rows["west: close"].iloc[:-1].tolist() == approx(expected.tolist(), nan_ok=True)
    assert rows["west: return"].iloc[1:-1].tolist() == approx((100 * np.log(expected)).diff()[1:].tolist(), nan_ok=True)


def test_a_planted_lead_is_found_among_strangers_and_pays():
    markets = helpers.fit_model(EAST, others=STRANGERS | {"west": WEST}).markets()
    assert list(markets.index[markets["kept"]]) == ["west"]
    assert markets.loc["west", "centre, %"] == approx(0.6, abs=0.1) and not markets["centre, %"].drop("west").any()
    result = helpers.walk_forward(EAST, [OURS, GARCH, AR_GARCH], others={"west": WEST})
    assert result.gap(OURS, GARCH).low > 5 and result.gap(AR_GARCH, GARCH).low > 5


def test_an_independent_pair_is_not_found_and_does_no_harm():
    assert not helpers.fit_model(EAST, others=STRANGERS).markets()["kept"].any()
    alone, beside = (helpers.walk_forward(EAST, [OURS], others=given).skill.item() for given in (None, STRANGERS))
    assert beside == approx(alone, abs=0.2)


def test_a_lead_in_size_alone_goes_to_the_scale():
    wild = np.exp(np.random.default_rng(0).normal(0, 0.7, 1501))
    west, east = prices_from(wild[1:] * noise(1500, 1)), prices_from(wild[:-1] * noise(1500, 2))
    found = helpers.fit_model(east, others={"west": west}).markets().loc["west"]
    assert not found["kept"] and found["share of scale, %"] > 15


def test_holidays_a_late_start_and_a_stale_end_are_named():
    west = WEST.iloc[300:1200].drop(WEST.index[[500, 600]])
    result = helpers.walk_forward(EAST, [OURS, AR_GARCH], others={"west": west})
    for words in (f"starts on {west.index[0]:%F}", f"stale after {west.index[-1]:%F}", "no new close"):
        assert words in " ".join(result.notes)
    assert abs(result.breaches(OURS, 0.05).iloc[-290:].mean() - 0.05) < 0.04


def test_the_latest_forecast_does_without_a_market_whose_close_is_still_to_come():
    alone, waiting = helpers.next_day(EAST), helpers.next_day(EAST, others={"west": WEST.iloc[:-1]})
    assert waiting.equals(alone) and "does without west" in waiting.attrs["notes"][-1]
    median = helpers.next_day(EAST, others={"west": WEST})["change, %"][0.5]
    assert median == approx(0.6 * helpers.log_returns(WEST["close"]).iloc[-1], abs=0.3)


def test_another_series_is_vetted_and_the_series_itself_is_none():
    misprinted = WEST.copy()
    misprinted.iloc[700] *= 100
    one, other = (helpers.walk_forward(EAST, [OURS], others=[west]) for west in (misprinted, WEST))
    assert np.allclose(one.losses, other.losses) and f"{WEST.index[700]:%F}" in " ".join(one.notes)
    itself = helpers.walk_forward(EAST, [OURS], others={"me": EAST})
    assert itself.losses.equals(helpers.walk_forward(EAST, [OURS]).losses) and "series itself" in itself.notes[0]


@pytest.mark.parametrize(
    ("others", "words"),
    [
        ([WEST["close"].to_numpy()], "daily prices with dates"),
        ([WEST.iloc[::5]], "daily prices with dates"),
        ([WEST.shift(-9000, freq="D")], "has none of these days"),
        (["no-such.csv"], "no such file"),
        ([WEST] * 21, "the limit is 20"),
    ],
)
def test_what_cannot_be_joined_is_refused(others, words):
    with pytest.raises(helpers.InputError, match=words):
        helpers.walk_forward(EAST, [OURS], others=others)


def test_what_if_agrees_with_the_planted_law():
    fitted = helpers.fit_model(EAST, others={"west": WEST, "noise": STRANGERS["noise 4"]})
    model = fitted.to_pgmpy()
    assert model.check_model() and set(model.edges) == {("west", "return"), ("return", "direction")}
    for change in (-2, 0, 1):
        true = np.mean(0.6 * change + noise(100_000) > 0)
        assert helpers.query(model, "direction", {"west": change})["up"] == approx(true, abs=0.07)
    backwards = [helpers.query(model, "west", {"direction": way})[-2] for way in ("down", "up")]
    assert backwards[0] > 3 * backwards[1]
    both = helpers.query(fitted.to_pgmpy(["noise", "west"]), "direction", {"west": -2, "noise": 2})
    assert both["up"] == approx(np.mean(noise(100_000) > 1.2), abs=0.07)
    with pytest.raises(helpers.InputError, match="Fit the model with `others`"):
        helpers.fit_model(EAST).to_pgmpy()


def test_k2_finds_a_lead_and_shows_what_a_join_on_the_same_date_would_leak():
    led = helpers.directions(EAST, {"west": WEST})
    copied = np.mean((helpers.log_returns(WEST["close"]).shift() > 0).eq(helpers.log_returns(EAST["close"]) > 0)[750:])
    assert led.loc[BEFORE, "right, %"] == approx(100 * copied, abs=1) and "west (t-1)" in led.loc[BEFORE, "parents"]
    together = helpers.directions(prices_from(noise(1500, 1) + noise(1500, 2) / 2), {"west": WEST})
    assert together.loc[BEFORE, "95% from"] < 50 < 75 < together.loc[SAME_DATE, "95% from"]


def test_a_lead_that_arrives_overnight_cannot_be_traded_from_the_open():
    night = 0.6 * helpers.log_returns(WEST["close"]).shift().reindex(WEST.index).fillna(0)
    east = EAST[["close"]].assign(open=EAST["close"].shift() * np.exp(night / 100))
    table = helpers.walk_forward(east, [OURS], others={"west": WEST}).trading(OURS)
    assert table.loc["close to close", "Sharpe ratio"] > 4 and abs(table.loc["open to close", "Sharpe ratio"]) < 1.5
