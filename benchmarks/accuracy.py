"""How well the volatility network forecasts a folder of real series. These are reports, and gate nothing."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import helpers
from pricelab.forecasting.models import CLOSES_ONLY, GARCH, OURS, SCALE_ONLY
from pricelab.scores.distribution import christoffersen, kupiec

PERIODS = {"before 2010": (None, "2009"), "from 2010": ("2010", None), "all years": (None, None)}


def contest(folder: Path) -> Iterator[list[str]]:
    """A row for each measure, and a column for each period."""
    markets, columns = helpers.compare_markets(sorted(folder.glob("*.csv")), also=["ar-gjr-garch-t"]), []
    for years in PERIODS.values():
        part = markets.between(*years)
        skill = part.skill()
        column = {"series": str(len(skill))} | {
            f"mean skill, `{name}`": f"{mean:.2f}%" for name, mean in skill.mean().items()
        }
        column["its skill over GARCH's, as a ratio"] = f"{skill[OURS].mean() / skill[GARCH].mean():.2f}"
        for rival, name in ((GARCH, "GARCH"), (SCALE_ONLY, "its scale alone")):
            gaps = part.gaps(OURS, rival)
            wins = f"{(gaps['gain, %'] > 0).sum()} ({(gaps['winner'] == OURS).sum()})"
            column[f"series where it beats {name} (significantly)"] = wins
        for label, pair in (
            ("lead over GARCH, points", (OURS, GARCH)),
            ("the same from closes alone", (CLOSES_ONLY, GARCH)),
            ("lead over its scale alone", (OURS, SCALE_ONLY)),
        ):
            gap = part.pooled_gap(*pair)
            column[label] = f"{gap.gain:.2f} ({gap.low:.2f} to {gap.high:.2f})"
        columns.append(column)
    yield from ([label, *(column[label] for column in columns)] for label in columns[0])
    yield from ([f"left out: {reason}", *[""] * len(columns)] for reason in markets.left_out.values())


def calibration(folder: Path) -> Iterator[list[str]]:
    """For each model and level: the breach rate, the series on which each test rejects, and the pinball loss."""
    rows = []
    for path in sorted(folder.glob("*.csv")):
        try:
            result = helpers.walk_forward(path, [OURS, GARCH, "historical"])
        except helpers.InputError:
            continue  # the contest's table says why
        for level in (0.01, 0.05):
            misses = {name: result.returns - table[level] for name, table in result.quantiles.items()}
            pinball = {name: np.mean(miss * (level - (miss < 0))) for name, miss in misses.items()}
            for name in (OURS, GARCH):
                breaches = result.breaches(name, level)
                tests = kupiec(breaches, level) < 0.05, christoffersen(breaches) < 0.05
                rows.append((level, name, breaches.mean(), *tests, 1 - pinball[name] / pinball["historical"]))
    table = pd.DataFrame(rows, columns=["level", "model", "rate", "count", "runs", "gain"])
    for (level, name), part in table.groupby(["level", "model"], sort=False):
        rejected = [f"{part[test].sum()} of {len(part)}" for test in ("count", "runs")]
        yield [f"{level:.0%}", f"`{name}`", f"{part['rate'].mean():.2%}", *rejected, f"{part['gain'].mean():.1%}"]
