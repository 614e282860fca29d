import json

import numpy as np
import pandas as pd
import pytest
from arch import arch_model

import helpers
from helpers import LEVELS, InputError, walk_forward
from pricelab.forecasting.walkforward import CONTESTANTS
from pricelab.papers.kita.split import Split
from pricelab.papers.kita.study import prediction_study
from tests.support import noise, prices_from, read_rows, with_ranges


@pytest.fixture(scope="module")
def prices():
    return helpers.load_prices("sp500", "2006-01-01", "2009-06-30")


def with_another_future(prices, day):
    changed = prices.copy()
    changed.iloc[day:] *= np.exp(noise(len(prices) - day).cumsum() / 20)[:, None]
    changed.iloc[day:, changed.columns.get_loc("high")] *= 1.05
    return changed


@pytest.mark.parametrize("model", helpers.MODELS)
def test_no_forecast_sees_its_own_day_or_a_later_one(prices, model):
    before = walk_forward(prices, [model])
    first = prices.index.get_loc(before.returns.index[0])
    for day in (first, first + 100, first + 250):  # the day of a refit, within a block, and the next refit
        after, date = walk_forward(with_another_future(prices, day), [model]), prices.index[day]
        pd.testing.assert_frame_equal(before.quantiles[model][:date], after.quantiles[model][:date], check_exact=True)
        pd.testing.assert_frame_equal(before.points[:date], after.points[:date], check_exact=True)
        assert day > first or not before.quantiles[model].equals(after.quantiles[model])


def test_nor_does_a_prediction_of_the_second_paper(prices):
    def predictions(prices):
        close = prices["close"]
        return prediction_study(Split(close, helpers.log_returns(close), len(close) - 61, 60)).predictions.drop(
            columns="actual"
        )

    before = predictions(prices)
    for day in (60, 30):
        after = predictions(with_another_future(prices, len(prices) - day))
        pd.testing.assert_frame_equal(before.iloc[: 61 - day], after.iloc[: 61 - day], check_exact=True)
        assert not before.iloc[61 - day].equals(after.iloc[61 - day])


def test_on_noise_no_model_shows_skill_more_often_than_chance():
    results = [walk_forward(with_ranges(prices_from(noise(1200, seed)), seed)) for seed in range(20)]
    for model in helpers.DEFAULT_MODELS:
        # At 2.5% each, three or more of twenty would happen once in 80 runs.
        assert sum(result.gap(model, "historical").verdict == "holds" for result in results) <= 2, model


class Recorder:
    name = "recorder"

    def __init__(self):
        self.pasts = []

    def fit(self, past):
        self.pasts.append(past.index)
        return lambda history, days: (np.tile(LEVELS, (days, 1)), history["close"].to_numpy()[-days:])


def test_the_schedule():
    prices, model = prices_from(noise(5600)), Recorder()
    result = walk_forward(prices, [model, "historical"])
    assert [len(past) - 1 for past in model.pasts] == [min(days, 5000) for days in range(1500, 5600, 250)]
    assert result.points["recorder"].tolist() == prices["close"].iloc[1500:-1].tolist()
    assert result.quantiles["historical"].iloc[249].to_numpy() == pytest.approx(np.quantile(noise(5600)[:1500], LEVELS))
    assert list(result.quantiles["historical"].columns) == [level / 100 for level in range(1, 100)]
    assert len(walk_forward(prices["close"].to_numpy()[:601], ["volatility network"]).returns) == 300
    assert walk_forward(prices, ["historical"], start="2005-01-01").returns.index[0] == pd.Timestamp("2005-01-03")


def test_garch_is_archs_own_forecast(prices):
    returns, ours = helpers.log_returns(prices["close"]), walk_forward(prices, ["gjr-garch-t"], refit_every=999)
    first = len(returns) - len(ours.returns)
    fit = arch_model(returns, p=1, o=1, q=1, dist="t").fit(last_obs=first, disp="off")
    sd = np.sqrt(fit.forecast(start=first - 1).variance.to_numpy()[:-1, 0])
    expected = fit.params["mu"] + sd * fit.model.distribution.ppf(0.05, [fit.params["nu"]])
    assert ours.quantiles["gjr-garch-t"][0.05].to_numpy() == pytest.approx(expected, rel=0.01)


def test_a_fit_that_does_not_converge_is_reported(prices, monkeypatch):
    from arch.univariate.base import ARCHModelResult

    monkeypatch.setattr(ARCHModelResult, "convergence_flag", property(lambda self: 9))
    result = walk_forward(prices, ["gjr-garch-t"])
    assert result.failures[["reason", "used"]].to_numpy().tolist() == [["The fit did not converge.", "historical"]] * 2
    assert result.results()["skill"] == {"gjr-garch-t": None}
    assert result.ranking()["failed refits"].tolist() == [2] and len(result.results()["failed_refits"]) == 2


@pytest.mark.parametrize("seed", range(4))
def test_garch_is_never_absurd_on_a_price_that_seldom_moves(seed):
    cents = (12 * np.exp(0.006 * noise(3000, seed).cumsum())).round()
    result = walk_forward(cents / 100, ["gjr-garch-t"])
    assert result.skill["gjr-garch-t"] == pytest.approx(0) and result.failures["reason"].str.contains("are zero").all()


class Given:
    name = "given"

    def __init__(self, forecast):
        self.fit = lambda past: forecast


@pytest.mark.parametrize(
    ("models", "words"),
    [
        (
            [Given(lambda history, days: (np.tile(LEVELS, (days, 1)), np.full(days, history["close"].mean())))],
            "sees the future",
        ),
        ([Given(lambda history, days: np.zeros((days, 99)))], "two arrays"),
        ([Given(lambda history, days: (np.tile(-LEVELS, (days, 1)), np.zeros(days)))], "must not fall"),
        (["garch"], "gjr-garch-t"),
        (["AR", "AR"], "name of its own"),
        ([object()], "fit"),
        ([Recorder], "instance"),
        ([Given(None)], "must return a function"),
    ],
)
def test_a_faulty_model_is_refused(prices, models, words):
    with pytest.raises(InputError, match=words):
        walk_forward(prices, models)


def peeking(on):
    """A model that centres a day's forecast on that day's own return, wherever it can and `on` allows."""

    def forecast(history, days):
        seen = np.append(helpers.log_returns(history["close"]).to_numpy()[len(history) - days :], 0)
        centre = np.where(on(np.arange(days), seen), seen, 0)
        return centre[:, None] + LEVELS - 0.5, centre

    return Given(forecast)


@pytest.mark.parametrize(
    "on",
    [lambda day, _: day > 0, lambda day, _: day > 200, lambda day, _: day % 5 == 3, lambda _, move: abs(move) > 8],
    ids=["all but the first", "late in a block", "one day in five", "crashes only"],
)
def test_a_look_ahead_is_caught_anywhere_in_a_block(prices, on):
    with pytest.raises(InputError, match="sees the future"):
        walk_forward(prices, [peeking(on)])
    assert len(walk_forward(prices, [peeking(lambda day, _: day < 0)]).returns) > 400


def test_a_rival_that_did_not_run_gives_no_verdict(command, tmp_path):
    penny = (prices_from(0.5 * noise(1200)) / 8).round() / 100
    result = walk_forward(penny, CONTESTANTS)
    assert [gap.verdict == "not run" for gap in result.contest().values()] == [True, True, False]
    penny.to_csv(file := tmp_path / "penny.csv")
    assert "GJR-GARCH-t: no verdict" in command("forecast", file)[1]
    assert json.loads(command("forecast", file, "--json")[1])["track_record"]["skill_over_garch"]["gain"] is None
    assert command("run", file, "--study", "walk-forward", "--numbers-only", "--out", tmp_path / "out")[0] == 0
    row = read_rows(tmp_path / "out/summary.csv")[0]
    assert (row["volatility_network_beats_garch"], row["volatility_network_beats_garch_gain"]) == ("not run", "")


class Fussy(Recorder):
    name = "fussy"

    def __init__(self, refuses, error):
        self.pasts, self.refuses, self.error = [], refuses, error

    def fit(self, past):
        if self.refuses(past):
            raise self.error("too hard")
        return super().fit(past)


def test_a_gap_counts_only_the_days_that_the_rival_ran(prices):
    result = walk_forward(prices, ["historical", Fussy(lambda past: len(past) < 500, InputError)])
    later = result.losses.iloc[250:].mean()
    assert result.gap("historical", "fussy").gain == pytest.approx(100 * (later["fussy"] / later["historical"] - 1))


@pytest.mark.parametrize("error", [InputError, ZeroDivisionError])
def test_a_model_cannot_shed_a_series(error):
    series = {"easy": prices_from(noise(600)), "hard": prices_from(noise(700, 1)) * 1000}
    markets = helpers.compare_markets(series, also=[Fussy(lambda past: past["close"].min() > 5000, error)])
    assert list(markets.skill().index) == ["easy", "hard"] and markets.skill()["fussy"]["hard"] == 0
    assert set(markets.failures["series"] + " " + markets.failures["model"]) == {"hard fussy"}
    assert markets.gaps("historical", "fussy")["winner"].tolist() == ["historical", "not run"]
    assert markets.pooled_gap("fussy", "historical").gain == pytest.approx(markets.skill()["fussy"].mean())
    assert markets.pooled_gap("historical", "fussy").gain == pytest.approx(-markets.skill()["fussy"]["easy"])


def test_a_model_may_change_the_rows_that_it_is_given(prices):
    meddler = Fussy(lambda past: past.drop(past.index[:5], inplace=True), InputError)
    assert (
        walk_forward(prices, [meddler]).points.to_numpy().tolist()
        == walk_forward(prices, [Recorder()]).points.to_numpy().tolist()
    )


def test_a_cheat_is_that_models_failure_and_no_one_elses(prices):
    markets = helpers.compare_markets([prices], also=[peeking(lambda day, _: day > 0)])
    assert "sees the future" in markets.failures["reason"].item() and markets.skill()["gjr-garch-t"].item() > 0


def test_unusable_prices_are_refused(prices):
    for bad, words in ((prices[:499], "500 days"), (prices * 0 + 1, "vary")):
        with pytest.raises(InputError, match=words):
            walk_forward(bad)


def test_markets_pool_to_the_mean_gap_and_say_what_was_left_out():
    markets = helpers.compare_markets(["apple", "nasdaq", "missing.csv"])
    gaps, skill = markets.gaps("volatility network", "gjr-garch-t"), markets.skill()
    assert gaps["gain, %"].tolist() == pytest.approx((skill["volatility network"] - skill["gjr-garch-t"]).tolist())
    assert markets.pooled_gap("volatility network", "gjr-garch-t").gain == pytest.approx(gaps["gain, %"].mean())
    assert list(markets.left_out) == ["missing.csv"]
