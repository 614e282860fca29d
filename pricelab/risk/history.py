"""The forecast history: one row per forecast. A forecast never changes, and its outcome follows the prices.

docs/commands.md describes the columns.
"""

from bisect import bisect, insort
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pricelab.errors import InputError

STORED_LEVELS = (0.01, 0.025, 0.05, 0.5, 0.95, 0.99)
KEY_COLUMNS = ["last_date", "horizon"]
FORECAST_COLUMNS = [*(f"quantile_{level:g}" for level in STORED_LEVELS), "shortfall_0.025"]
LOSS_COLUMNS = ["crps", "crps_garch", "crps_historical"]
COLUMN_TYPES = {
    "last_date": "datetime64[s]",
    "horizon": "int64",
    "made": "str",
    **dict.fromkeys([*FORECAST_COLUMNS, "actual"], "float64"),
    "breached": "str",
    "counted": "str",
    "original_actual": "float64",
    "revisions": "str",
    **dict.fromkeys(LOSS_COLUMNS, "float64"),
    "positions": "str",
    "imputed": "str",
}
DECIMALS = 4
_REVISION_TOLERANCE = 0.001  # percentage points: the noise of prices that were adjusted again
_MIN_COMPARED_ROWS = 20
_MIN_MISSING_RUN = 3  # this many scored dates absent in a row are missing data, and not a correction
_MAX_LISTED_REVISIONS = 3


@dataclass(frozen=True, eq=False)
class RealizedPrices:
    """What forecasts are scored against."""

    close: pd.Series  # on trading days
    priced_dates: pd.Index  # every date in the source, including those that cleaning dropped
    leverage: float = 1.0  # multiplies each change of `close`


def normalize_history(rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` with every column of the current format. Absent text is empty, and absent numbers are NaN."""
    text_columns = [name for name, dtype in COLUMN_TYPES.items() if dtype == "str"]
    rows = rows.reindex(columns=list(COLUMN_TYPES)).astype(COLUMN_TYPES)
    return rows.fillna(dict.fromkeys(text_columns, "")).reset_index(drop=True)


def update_history(
    stored: pd.DataFrame | None, forecasts: pd.DataFrame, prices: Mapping[str, RealizedPrices]
) -> tuple[pd.DataFrame, list[str]]:
    """Add the new `forecasts` to the `stored` history, and score every row.

    Parameters
    ----------
    stored : DataFrame or None
        The history so far, as `normalize_history` returns it.
    forecasts : DataFrame
        Today's backtest and issued forecasts.
    prices : mapping
        By the value of the `positions` column, which is empty for a single series. Other rows are not rescored.

    Returns
    -------
    tuple
        The history, and notes on any revised outcomes or withdrawn dates.

    Raises
    ------
    InputError
        If the stored outcomes belong to another series.
    """
    stored = normalize_history(forecasts.iloc[:0]) if stored is None else stored
    run_date, calendar = forecasts["last_date"].max(), pd.DatetimeIndex([])
    check_horizon = stored["horizon"].min()
    tables, revisions, withdrawals = [], [], []
    for horizon in sorted({*stored["horizon"].unique(), *forecasts["horizon"].unique()}):  # in turn, to bound memory
        earlier, current = stored[stored["horizon"] == horizon], forecasts[forecasts["horizon"] == horizon]
        current = normalize_history(current)
        rows = pd.concat([earlier, _select_new_rows(earlier, current)], ignore_index=True)
        was_scored = (rows.index < len(earlier)) & rows["actual"].notna()
        outcomes, withdrawn = _score_rows(rows, was_scored, prices)
        if horizon == check_horizon:
            _validate_same_series(rows[was_scored], outcomes[was_scored])
        difference = (rows["actual"] - outcomes).abs()
        changed = difference > _REVISION_TOLERANCE
        was_rounded = (rows["actual"] == rows["actual"].round(2)) & (difference <= 0.0051)  # by a spreadsheet
        revised = was_scored & changed & ~was_rounded
        revisions.append(rows.loc[revised, [*KEY_COLUMNS, "actual"]].assign(outcome=outcomes[revised]))
        withdrawals.append(rows.loc[withdrawn & (rows["counted"] != "withdrawn"), "last_date"])
        _record_revisions(rows, revised, run_date)
        rows["actual"] = rows["actual"].mask(changed | rows["actual"].isna(), outcomes)
        rows["breached"] = (rows["actual"] < rows["quantile_0.01"]).map({True: "yes", False: "no"})
        rows.loc[rows["actual"].isna(), "breached"] = ""
        _copy_losses(rows, revised | rows["crps"].isna(), current)
        calendar = calendar.union(pd.DatetimeIndex(rows["last_date"][~withdrawn].unique())).sort_values()
        rows["counted"] = _assign_counted(rows, was_scored, withdrawn, calendar, horizon)
        tables.append(normalize_history(rows.sort_values("last_date", kind="stable")))
    notes = _describe_revisions(pd.concat(revisions)) + _describe_withdrawals(pd.concat(withdrawals))
    if (last_date := stored["last_date"].max()) > run_date:
        notes.append(f"The history runs to {last_date:%Y-%m-%d}, past these prices, and its counts include those days.")
    return pd.concat(tables, ignore_index=True), notes


def _score_rows(
    rows: pd.DataFrame, was_scored: pd.Series, prices: Mapping[str, RealizedPrices]
) -> tuple[pd.Series, pd.Series]:
    """Return each row's outcome under its own positions, and whether its date is withdrawn."""
    outcomes, withdrawn = np.full(len(rows), np.nan), (rows["counted"] == "withdrawn").to_numpy(copy=True)
    for positions, index in rows.groupby("positions").indices.items():
        if positions in prices:
            outcomes[index], withdrawn[index] = _compute_outcomes(
                rows.iloc[index], was_scored.iloc[index], prices[positions]
            )
    return pd.Series(outcomes), pd.Series(withdrawn)


def _record_revisions(rows: pd.DataFrame, revised: pd.Series, run_date: pd.Timestamp) -> None:
    if revised.any():
        earlier = rows[revised]
        entries = f"{run_date:%Y-%m-%d}: was " + earlier["actual"].astype(str)
        rows.loc[revised, "revisions"] = (earlier["revisions"] + "; " + entries).str.removeprefix("; ")
        rows.loc[revised, "original_actual"] = earlier["original_actual"].fillna(earlier["actual"])


def _copy_losses(rows: pd.DataFrame, mask: pd.Series, forecasts: pd.DataFrame) -> None:
    """The losses always come from the backtest, in which the model and its benchmarks share their refit dates."""
    backtest = forecasts[forecasts["made"] == "backtest"].set_index("last_date")
    losses = rows[["last_date"]].join(backtest[LOSS_COLUMNS], on="last_date")[LOSS_COLUMNS]
    mask = mask & losses["crps"].notna()
    rows.loc[mask, LOSS_COLUMNS] = losses[mask]


def _select_new_rows(stored: pd.DataFrame, forecasts: pd.DataFrame) -> pd.DataFrame:
    """A backtest fills only dates with no forecast. An issued forecast is new unless it repeats the last one."""
    backtest = forecasts[(forecasts["made"] == "backtest") & ~forecasts["last_date"].isin(stored["last_date"])]
    # New positions can bring a new calendar, whose extra days must not change the counts of earlier positions.
    of_other_positions = stored["actual"].notna() & ~stored["positions"].isin(forecasts["positions"].unique())
    backtest = backtest[~(backtest["last_date"] < stored["last_date"][of_other_positions].max())]
    identity = [*KEY_COLUMNS, *FORECAST_COLUMNS, "positions"]
    issued, previous = forecasts[forecasts["made"] == "issued"], stored[stored["made"] == "issued"]
    previous = previous[previous["actual"].notna() | ~previous.duplicated(KEY_COLUMNS, keep="last")]
    is_repeat = pd.MultiIndex.from_frame(issued[identity]).isin(pd.MultiIndex.from_frame(previous[identity]))
    return pd.concat([backtest, issued[~is_repeat]])


def _compute_outcomes(
    rows: pd.DataFrame, was_scored: pd.Series, prices: RealizedPrices
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's percent change, or NaN if the prices cannot give it; and whether it is withdrawn.

    A withdrawn row's date is no longer a trading day. Its change is measured from the trading day before.
    """
    dates, close = prices.close.index.to_numpy(), prices.close.to_numpy()
    origins = rows["last_date"].to_numpy()
    start = np.searchsorted(dates, origins, "right") - 1
    stop = (start + rows["horizon"].to_numpy()).clip(max=len(dates))
    in_range = (start >= 0) & (origins <= dates[-1])
    absent = in_range & (dates[start] != origins)
    missing = absent & was_scored.to_numpy() & ~rows["last_date"].isin(prices.priced_dates).to_numpy()
    was_withdrawn = (rows["counted"] == "withdrawn").to_numpy()
    missing &= ~was_withdrawn
    missing_starts = np.searchsorted(dates, np.unique(origins[missing]), "right") - 1
    is_hole = np.bincount(missing_starts, minlength=len(dates)) >= _MIN_MISSING_RUN  # after each trading day
    holes_before = np.append(0, is_hole.cumsum())
    is_known = in_range & (stop < len(dates)) & (holes_before[stop] == holes_before[start])
    change = 100 * prices.leverage * (np.append(close, np.nan)[stop] / close[start] - 1)
    withdrawn = np.where(in_range, absent & ~(missing & is_hole[start]), was_withdrawn)
    return np.where(is_known, change, np.nan).round(DECIMALS), withdrawn


def _validate_same_series(rows: pd.DataFrame, outcomes: pd.Series) -> None:
    """Compare the outcomes of one horizon. A restored row shifts every longer period, so those get more tolerance."""
    differences = (rows["actual"] - outcomes).abs().dropna()
    if len(differences) <= _MIN_COMPARED_ROWS:
        return
    median_change = rows["actual"][differences.index].abs().median()
    if (rows["horizon"] == 1).all():
        tolerance = np.clip(median_change / 2, _REVISION_TOLERANCE, 0.25)
    elif (rows["positions"] == "").all():  # release 0.2.0 stored horizon 1 only on request
        tolerance = max(median_change / 3, 0.25)
    else:  # that release also gave portfolios another calendar
        return
    if (mismatch_count := (differences > tolerance).sum()) > len(differences) / 2:
        raise InputError(
            f"{mismatch_count:,} of {len(differences):,} realized returns in history.csv differ from these prices by "
            f"over {tolerance:.2g} points, so they belong to another series. Choose another --out."
        )


def _assign_counted(
    rows: pd.DataFrame, was_scored: pd.Series, withdrawn: pd.Series, calendar: pd.DatetimeIndex, horizon: int
) -> pd.Series:
    """Choose one forecast per date, and among those the periods that do not overlap.

    A scored row keeps its status, so a new day changes no past count. Otherwise the latest forecast is chosen.
    """
    priority = pd.DataFrame({
        "is_valid": ~withdrawn,
        "is_current": rows["counted"] != "superseded",
        "was_scored": was_scored,
        "has_status": was_scored & (rows["counted"] != ""),
    })  # fmt: skip
    order = priority.sort_values(list(priority), kind="stable").index
    superseded = rows["last_date"][order].duplicated(keep="last").sort_index()
    scored = rows["actual"].notna() & ~superseded & ~withdrawn
    status = rows["counted"].where(scored & rows["counted"].isin(["yes", "overlapping"]), "")
    days = pd.Series(calendar.get_indexer(rows["last_date"]))
    unassigned = days[scored & (status == "")].sort_values()
    is_counted = _select_disjoint_periods(sorted(days[status == "yes"]), unassigned.tolist(), horizon)
    status[unassigned.index] = np.where(is_counted, "yes", "overlapping")
    return status.mask(superseded, "superseded").mask(withdrawn, "withdrawn")


def _select_disjoint_periods(starts: list[int], candidates: list[int], horizon: int) -> list[bool]:
    """Accept, in order, each candidate that is at least `horizon` days from every accepted start."""
    accepted = []
    for day in candidates:
        position = bisect(starts, day - horizon)
        accepted.append(position == len(starts) or starts[position] >= day + horizon)
        if accepted[-1]:
            insort(starts, day)
    return accepted


def _describe_revisions(rows: pd.DataFrame) -> list[str]:
    if rows.empty:
        return []
    rows = rows.sort_values(["horizon", "last_date"], ascending=[True, False])
    examples = [
        f"the {row.horizon}-day change after {row.last_date:%Y-%m-%d} from {row.actual:+.2f}% to {row.outcome:+.2f}%"
        for row in rows.head(_MAX_LISTED_REVISIONS).itertuples()
    ]
    examples += [f"and {len(rows) - len(examples):,} more"] * (len(rows) > len(examples))
    return [f"Changed prices revised {'; '.join(examples)}. history.csv keeps the earlier values."]


def _describe_withdrawals(origins: pd.Series) -> list[str]:
    dates = sorted(set(origins.dt.strftime("%Y-%m-%d")))
    listed = ", ".join(dates[-_MAX_LISTED_REVISIONS:]) + " and earlier dates" * (len(dates) > _MAX_LISTED_REVISIONS)
    return [f"The prices no longer have a trading day on {listed}, so those forecasts are not counted."] * bool(dates)
