"""Counts and tests of past forecasts. Each is computed from the rows of the history, and from nothing else."""

from typing import Any

import numpy as np
import pandas as pd

from pricelab.forecasting.tomorrow import RISK_LEVELS, SHORTFALL_LEVEL
from pricelab.scores.comparison import CRPS, NOT_RUN, Gap, loss_gap
from pricelab.scores.distribution import BASEL_DAYS, breach_record, shortfall_test, traffic_light

_RECENT_ISSUED_COUNT = 10  # scored forecasts listed for each horizon


def select_scored_rows(history: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """Return the one scored forecast of each date."""
    rows = history[history["horizon"] == horizon]
    return rows[rows["counted"].isin(["yes", "overlapping"])]


def summarize_track_record(history: pd.DataFrame, horizon: int) -> dict[str, Any]:
    """Return the `track_record` of the forecast JSON."""
    rows = select_scored_rows(history, horizon)
    actual, counted = rows["actual"].to_numpy(), (rows["counted"] == "yes").to_numpy()
    quantile, shortfall = (rows[f"{name}_{SHORTFALL_LEVEL:g}"].to_numpy() for name in ("quantile", "shortfall"))
    test = shortfall_test(actual, quantile, shortfall, counted)
    issued = rows[rows["made"] == "issued"]
    return {
        "days": len(rows),
        "first": f"{rows['last_date'].iloc[1]:%Y-%m-%d}",  # the first day forecast, which is the second origin
        "skill_over_historical": _compare_losses(rows, "crps_historical", horizon).as_dict(),
        "skill_over_garch": _compare_losses(rows, "crps_garch", horizon).as_dict(),
        "breached": {
            f"{level:g}": breach_record(actual < rows[f"quantile_{level:g}"].to_numpy(), level, counted)
            for level in RISK_LEVELS
        },
        "shortfall": {key: None if np.isnan(value) else value for key, value in test.items()},
        "issued": {"days": len(issued), "breaches": int((issued["breached"] == "yes").sum())},
        "imputed_days": int((rows["imputed"] == "yes").sum()),
    }


def _compare_losses(rows: pd.DataFrame, benchmark: str, horizon: int) -> Gap:
    rows = rows.dropna(subset=["crps", benchmark])
    if len(rows) < 2:
        return NOT_RUN
    return loss_gap(rows["crps"], rows[benchmark], float(rows["crps_historical"].mean()), horizon, CRPS)


def summarize_traffic_light(history: pd.DataFrame) -> dict[str, Any]:
    breaches = select_scored_rows(history, 1)["breached"].tail(BASEL_DAYS) == "yes"
    return {"breaches": int(breaches.sum()), "zone": traffic_light(breaches), "days": len(breaches)}


def list_issued_forecasts(history: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the issued forecasts that are still open, and the latest scored ones, newest first."""
    issued = history[history["made"] == "issued"]
    is_open = issued["actual"].isna()
    listed = pd.concat([issued[is_open], issued[~is_open].groupby("horizon").tail(_RECENT_ISSUED_COUNT)])
    listed = listed.sort_index(ascending=False).sort_values(
        ["last_date", "horizon"], ascending=[False, True], kind="stable"
    )
    return [
        {
            "last_date": f"{row['last_date']:%Y-%m-%d}",
            "horizon": row["horizon"],
            "value_at_risk": -row["quantile_0.01"],
            **{name: None if pd.isna(row[name]) else row[name] for name in ("actual", "original_actual")},
            "breached": {"yes": True, "no": False}.get(row["breached"]),
            "counted": row["counted"],
        }
        for row in listed.to_dict("records")
    ]
