"""Faults inside the prices: the made-up files, and faults of other sizes put at other places into real series."""

import json

import numpy as np
import pandas as pd
import pytest

import helpers
from helpers import InputError
from pricelab.prices.history import history_of
from pricelab.prices.splits import find_suspected_splits
from tests.support import ROOT, SAMPLES, needs_samples, noise, prices_from, read_rows

FAULTY, CASES = ROOT / "tests/data/faulty", ROOT / "tests/data/cases"


def risk(prices):
    return -helpers.next_day(prices)["change, %"][0.01]


def notes(prices):
    return " ".join(history_of(prices).cleaned.notes)


@pytest.mark.parametrize("case", read_rows(FAULTY / "expected.csv"), ids=lambda case: case["file"] + case["options"])
def test_faulty_file(command, case):
    status, out, err = command("forecast", FAULTY / case["file"], "--json", *case["options"].split())
    if case["result"] == "refuse" or (case["result"] == "either" and status):
        assert status == 2 and case["names"] in err
        return
    found = json.loads(out)
    if case["names"]:
        assert case["names"] in found["note"]
    if case["result"] == "no leak":
        assert found["track_record"]["skill_over_garch"]["gain"] < 2
    elif case["result"] == "sane":
        low, high = (found["quantiles"][level]["percent"] for level in ("0.01", "0.99"))
        assert -25 < low < 0 < high < 30 and found["chance_of_rise"] < 0.65
    else:
        assert 0.7 < found["value_at_risk"]["0.01"]["percent"] / risk(FAULTY / case["reference"]) < 1.5


@pytest.fixture(scope="module", params=[("apple", None), ("sp500", "2013-06-28"), ("nasdaq", "2008-11-28")], ids=str)
def real(request):
    return helpers.load_prices(request.param[0], end=request.param[1]).iloc[-1200:]


def scaled(prices, rows, factor, columns=slice(None)):
    changed = prices.copy()
    changed.loc[changed.index[rows], columns] *= factor
    return changed


def day(prices, row):
    return f"{prices.index[row]:%Y-%m-%d}"


def assert_as_clean_and_named(faulty, clean, date):
    assert 0.7 < risk(faulty) / risk(clean) < 1.5 and date in notes(faulty)


@pytest.mark.parametrize("ago", [1, 2, 9])
@pytest.mark.parametrize(("column", "factor"), [("low", 0.6), ("low", 0.1), ("low", 1.3), ("high", 1.7), ("high", 100)])
def test_a_misprinted_high_or_low(real, column, factor, ago):
    assert_as_clean_and_named(scaled(real, [-ago], factor, column), real, day(real, -ago))


@pytest.mark.parametrize("factor", [0.97, 0.94, 0.91, 0.88, 0.8])
def test_a_misprint_too_small_to_tell_has_little_effect(real, factor):
    assert risk(scaled(real, [-1], factor, "low")) / risk(real) < 1.5


@pytest.mark.parametrize("columns", [["close"], ["close", "open", "high", "low"]], ids=["closes only", "ranges"])
@pytest.mark.parametrize(
    ("rows", "factor"),
    [([-1], 100), ([-2], 0.01), (slice(-40, None), 100), ([-2], 10), ([-3], 0.5), ([-6, -5, -4], 3), ([-300], 0.2)],
    ids=str,
)
def test_another_unit_or_a_leap_that_reverses(real, columns, rows, factor):
    faulty = scaled(real[columns], rows, factor)
    assert_as_clean_and_named(faulty, real[columns], f"{real.index[rows][0]:%Y-%m-%d}")
    assert helpers.next_day(faulty)["price"][0.5] == pytest.approx(faulty["close"].iloc[-1], rel=0.02)


@pytest.mark.parametrize("factor", [0.7, 1.4])
def test_a_close_outside_its_range_is_refused_if_recent_and_else_left_out(real, factor):
    for ago in (1, 4):
        with pytest.raises(InputError, match=f"{day(real, -ago)}.*far outside"):
            risk(scaled(real, [-ago], factor, "close"))
    assert_as_clean_and_named(scaled(real, [-8], factor, "close"), real, day(real, -8))


@pytest.mark.parametrize(("ago", "ratio"), [(1, 3), (30, 0.1), (240, 20)])
def test_a_recent_jump_waits_for_an_option(real, ago, ratio):
    faulty, date = scaled(real, slice(None, -ago), ratio), day(real, -ago)
    with pytest.raises(InputError, match=f"{date}.*--split.*--keep-jumps"):
        risk(faulty)
    assert risk(helpers.load_prices(faulty, split=f"{date}:{ratio}")) == pytest.approx(risk(real))
    assert date in notes(helpers.load_prices(faulty, keep_jumps=True)) and len(helpers.load_prices(faulty)) == len(real)


def test_an_old_jump_is_real_and_named(real):
    assert_as_clean_and_named(scaled(real, slice(None, -260), 4), real, day(real, -260))


def halted(prices, ago, days, fill):
    """`days` filled rows, then the last `ago` rows on later dates."""
    before = prices.iloc[: len(prices) - ago]
    flat = pd.DataFrame([before.iloc[-1]] * days)
    if fill != "the whole row":
        flat[flat.columns[1:]] = before["close"].iloc[-1] if fill == "the close" else np.nan
    later = pd.concat([flat, prices.iloc[len(before) :]])
    return pd.concat([before, later.set_axis(pd.bdate_range(before.index[-1], periods=len(later) + 1)[1:])])


@pytest.mark.parametrize("fill", ["the close", "the whole row", "nothing", "closes only"])
@pytest.mark.parametrize(("ago", "days"), [(0, 4), (0, 200), (3, 7), (10, 60)])
def test_a_halt(real, fill, ago, days):
    clean = real[["close"]] if fill == "closes only" else real
    faulty = halted(clean, ago, days, fill)
    assert_as_clean_and_named(faulty, clean, day(faulty, -ago - days))
    assert ("no trade since " + day(real, -1) in notes(faulty)) == (ago == 0)


@pytest.mark.parametrize("columns", [["close"], ["close", "high", "low"]])
@pytest.mark.parametrize("shift", [0, -1], ids=["Monday to Friday", "Sunday to Thursday"])
def test_filled_weekends_are_in_no_score(columns, shift):
    clean = helpers.load_prices(FAULTY / "clean.csv")[columns].shift(shift, "D")
    filled, plain = (helpers.walk_forward(p, ["historical"]).returns for p in (clean.asfreq("D", "ffill"), clean))
    assert filled[filled != 0].equals(plain[plain != 0]) and len(filled) <= len(plain)


def test_filled_holidays_are_left_out():
    clean = helpers.load_prices("sp500")
    filled = clean.asfreq("B").assign(close=lambda rows: rows["close"].ffill())
    pd.testing.assert_frame_equal(history_of(filled).trading(), clean, check_freq=False)


def insert_gap(prices, ago, factor, days=70):
    return pd.concat([prices.iloc[:-ago], factor * prices.iloc[-ago:].shift(days, "D")])


@pytest.mark.parametrize("ago", [1, 30])
def test_gain_across_gap_is_named_and_does_not_raise_risk(real, ago):
    faulty = insert_gap(real, ago, 3)
    assert_as_clean_and_named(faulty, real, day(real, -ago - 1))
    assert f"{faulty['close'].pct_change().iloc[-ago]:+.1%}" in notes(faulty)


@pytest.mark.parametrize(("factor", "days"), [(0.59, 21), (0.59, 70), (0.3, 140)])
def test_loss_across_gap_raises_risk_and_is_scored_in_full(factor, days):
    clean = helpers.load_prices(CASES / "clean.csv")
    faulty = insert_gap(clean, 1, factor, days)
    assert risk(faulty) > 1.3 * risk(clean)
    scored = helpers.walk_forward(faulty, ["historical"]).returns
    assert scored.iloc[-1] == pytest.approx(helpers.log_returns(faulty["close"]).iloc[-1])


def test_paper_studies_omit_gap_returns(real):
    daily_prices = history_of(insert_gap(real, 30, 0.5)).cleaned.prices_without_gaps
    expected = helpers.log_returns(real["close"]).drop(real.index[-30])
    assert helpers.log_returns(daily_prices["close"]).to_numpy() == pytest.approx(expected.to_numpy())


def test_weekly_rows_among_daily_ones_are_gaps():
    prices = prices_from(noise(600))
    assert len(history_of(pd.concat([prices.iloc[:100:5], prices.iloc[100:]])).cleaned.gap_returns) == 20


@pytest.mark.parametrize("columns", [["close", "open", "high", "low"], ["close", "high", "low"]])
def test_ranges_that_hold_tomorrows_move_are_not_used_once_they_start(columns):
    prices = helpers.load_prices("sp500", end="2007-12-31")
    prices.loc["2004":, "close"] = prices.loc["2004":, "open"]
    used = history_of(prices[columns]).trading()["high"].notna()
    assert used[:"2003"].mean() > 0.99 and used["2004-07":].mean() < 0.02


def test_every_study_gets_the_cleaned_rows_but_a_papers_window_keeps_its_own():
    prices = helpers.load_prices("nasdaq")
    faulty = scaled(prices, [-20], 0.01)
    assert helpers.Page("prediction", faulty).window.test.to_numpy() == pytest.approx(
        helpers.Page("prediction", prices).window.test.to_numpy()
    )
    assert helpers.Page("simulation", faulty).window.moves.abs().max() < 500
    assert helpers.Page("simulation", "apple").window.prices.equals(
        helpers.load_prices("apple", "2016-04-29", "2017-04-27")["open"]
    )


def test_what_was_left_out_is_in_the_summary_the_forecast_and_the_report(command, tmp_path):
    file = FAULTY / "halt-at-end.csv"
    _, out, err = command("prices", file)
    assert len(out.splitlines()) == 1221
    command("run", file, "--study", "simulation", "--numbers-only", "--out", tmp_path)
    for text in (err, command("forecast", file)[1], (tmp_path / "halt-at-end/report.html").read_text()):
        assert "20 rows (2020-12-21 to 2021-01-15)" in text and "no trade since 2020-12-18" in text


def test_a_real_intraday_crash_is_forecast_as_a_wilder_day():
    assert risk(helpers.load_prices("apple", end="2015-08-24")) > 1.3 * risk(
        helpers.load_prices("apple", end="2015-08-19")
    )


@needs_samples
def test_real_series_need_no_option_and_keep_their_days():
    for path in sorted((SAMPLES / "panel").glob("*.csv")):
        history = history_of(path)
        returns, kept = (helpers.log_returns(prices["close"]) for prices in (history.prices, history.trading()))
        assert len(kept) > 0.98 * len(returns) and kept.min() == pytest.approx(returns.min()), path.name


@pytest.mark.parametrize("columns", [["close"], ["close", "high", "low"], ["close", "open", "high", "low"]], ids=str)
@pytest.mark.parametrize("rows", [[-2], [-4, -3, -2], [-30], [-400, -399]], ids=str)
@pytest.mark.parametrize("factor", [0.6, 0.8, 0.9, 1.15, 1.6])
def test_reversal_without_evidence_is_kept(real, columns, rows, factor):
    moved = scaled(real[columns], rows, factor)
    assert history_of(moved).trading()["close"].equals(moved["close"])


@pytest.mark.parametrize("ago", [2, 12, 400])
@pytest.mark.parametrize("factor", [0.7, 0.88, 1.2])
@pytest.mark.parametrize("volume", [0, 500, None])
def test_reversal_without_range_is_dropped_unless_it_has_volume(volume, factor, ago, tmp_path):
    table = pd.read_csv(CASES / "clean.csv", index_col=0, parse_dates=True)
    date = table.index[-ago]
    table.loc[date] = [factor * table.loc[date, "Close"]] * 5 + [volume or 0]
    table.drop(columns=["Volume"] * (volume is None)).to_csv(path := tmp_path / "a.csv")
    for source in (path, helpers.load_prices(path)):
        assert (date in history_of(source).trading().index) == bool(volume)


@needs_samples
@pytest.mark.parametrize(
    ("source", "start", "end", "expected"),
    [
        (SAMPLES / "more/EXPE.csv", "2012-01-01", "2020-02-24", 6.05),
        (SAMPLES / "panel/AMZN.csv", "2001-01-01", "2007-10-24", 9.90),
        (SAMPLES / "papers/toyota7203.txt", "2000-01-01", "2007-08-20", 6.48),
    ],
)
def test_real_reversal_stays_in_value_at_risk(source, start, end, expected):
    assert risk(helpers.load_prices(source, start, end)) == pytest.approx(expected, abs=0.01)


def test_real_reversal_case_equals_keep_jumps():
    assert risk(CASES / "real-reversal.csv") == pytest.approx(7.40, abs=0.01)


@pytest.mark.parametrize("ago", [1, 3, 200])
@pytest.mark.parametrize("factor", [0.008, 0.01, 0.011])
def test_recent_fall_by_a_factor_of_100_needs_confirmation(real, factor, ago):
    collapsed, date = scaled(real, slice(-ago, None), factor), day(real, -ago)
    with pytest.raises(InputError, match=f"--split {date}:100.*--keep-jumps"):
        risk(collapsed)
    confirmed = history_of(helpers.load_prices(collapsed, keep_jumps=True)).trading()
    assert confirmed["close"].equals(collapsed["close"])
    assert risk(helpers.load_prices(collapsed, split=f"{date}:{1 / factor}")) == pytest.approx(risk(real))


@pytest.mark.parametrize(("factor", "is_unit_change"), [(0.01, True), (0.012, False)])
def test_old_fall_is_a_unit_change_only_at_a_factor_of_100(factor, is_unit_change):
    fallen = scaled(helpers.load_prices(CASES / "clean.csv"), slice(-300, None), factor)
    assert (helpers.log_returns(history_of(fallen).trading()["close"]).min() > -10) == is_unit_change


@pytest.mark.parametrize("columns", [["close"], ["close", "open", "high", "low"]], ids=str)
def test_recent_3_for_2_split_is_detected_on_most_days(columns):
    prices, detected = helpers.load_prices("apple")[columns], []
    for ago in range(1, 250):
        detected.append(prices.index[-ago] in find_suspected_splits(scaled(prices, slice(-ago, None), 2 / 3)))
    assert np.mean(detected) > 0.95


@pytest.mark.parametrize("cents", [[3, 2], [2, 1], [2, 1, 2]], ids=str)
def test_move_of_one_tick_is_no_split_jump_or_spike(cents, tmp_path):
    close = np.r_[np.tile([6, 5, 5, 4, 5], 30), 4, 3, cents] / 100
    pd.Series(close, pd.bdate_range("2020-01-01", periods=len(close)), name="close").to_csv(tmp_path / "a.csv")
    assert history_of(tmp_path / "a.csv").trading()["close"].iloc[-len(cents) :].tolist() == list(close[-len(cents) :])


def test_wild_days_that_cancel_out_are_no_leap():
    returns = np.r_[noise(300) / 2, -14, 8, -5, -8, 17, -16, 6]
    assert len(history_of(prices_from(returns)).trading()) == len(returns) + 1


@pytest.mark.parametrize("rows", [[-1], [-9], slice(-1, None), slice(-3, None), slice(None, -400)], ids=str)
@pytest.mark.parametrize("factor", [0.25, 0.8, 0.9, 1.1, 4])
def test_adjusted_step_that_the_close_contradicts_is_corrected_and_named(rows, factor):
    table = pd.read_csv(CASES / "clean.csv", index_col=0, parse_dates=True)
    corrupt = scaled(table, rows, factor, "Adj Close")
    first_step = (corrupt["Adj Close"] / corrupt["Close"]).diff().abs().gt(0.01).idxmax()
    pd.testing.assert_frame_equal(helpers.load_prices(corrupt), helpers.load_prices(table))
    assert f"{first_step:%Y-%m-%d}" in notes(corrupt)


@pytest.mark.parametrize("factor", [1.03, 1.1, 1.5, 4, 0.1])
def test_adjusted_step_that_a_dividend_or_split_explains_is_kept(factor):
    table = pd.read_csv(CASES / "clean.csv", index_col=0, parse_dates=True)
    unadjusted = scaled(table, slice(None, -5), factor, ["Open", "High", "Low", "Close"])
    pd.testing.assert_frame_equal(helpers.load_prices(unadjusted), helpers.load_prices(table))


def test_a_halt_filled_by_interpolation():
    clean = helpers.load_prices("apple", end="2017-12-29")["close"]
    faulty = clean.mask((np.arange(len(clean))[::-1] < 41) & (clean.index < clean.index[-1])).interpolate()
    assert_as_clean_and_named(faulty, clean.iloc[:-41], "2017-11-01 to 2017-12-28")


@pytest.mark.parametrize("factor", [0.5, 2])
def test_jump_on_a_volume_surge_is_no_spike(factor):
    table = pd.read_csv(CASES / "clean.csv", index_col=0, parse_dates=True)
    traded = scaled(scaled(table, [-3, -2], factor), [-3], 100, "Volume")
    with pytest.raises(InputError, match="--keep-jumps"):
        risk(helpers.load_prices(traded))


def test_adjusted_step_is_corrected_on_a_day_when_the_close_rose():
    table = scaled(pd.read_csv(CASES / "clean.csv", index_col=0, parse_dates=True), [-1], 1.07)
    pd.testing.assert_frame_equal(
        helpers.load_prices(scaled(table, [-1], 0.88, "Adj Close")), helpers.load_prices(table)
    )
