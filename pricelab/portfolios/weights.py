"""Weights as given by a user, or derived from the values of positions."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.prices.returns import finite_series

type Weights = Sequence[float] | Mapping[str, float] | pd.Series | None
MAX_MEMBERS = 2_000
_SUM_TOLERANCE = 0.0101
_MIN_NET_FRACTION = 0.25  # of gross exposure; a book with less net value is treated as market-neutral


def validate_weights(weights: Weights, names: Sequence[str]) -> np.ndarray:
    """Return one fraction of the portfolio's value for each of `names`. None gives equal weights."""
    if weights is None:
        return np.full(len(names), 1 / len(names))
    if isinstance(weights, Mapping | pd.Series):
        by_name = {str(name): weight for name, weight in weights.items()}
        if sorted(by_name) != sorted(names):
            raise InputError(f"The weights must name each of {', '.join(names)}, and nothing else.")
        weights = [by_name[name] for name in names]
    fractions = finite_series(weights, "weights")
    if len(fractions) != len(names):
        raise InputError(f"There are {len(fractions)} weights for {len(names)} members. Give one for each, in order.")
    if not fractions.any():
        raise InputError("The weights are all zero, so nothing is held.")
    total = fractions.sum()
    is_long_short = (
        abs(total) <= _SUM_TOLERANCE * min(1, 5 * abs(fractions).sum()) and fractions.min() < 0 < fractions.max()
    )
    if abs(total - 1) > _SUM_TOLERANCE and not is_long_short:
        hint = "Write 50% as 0.5." if abs(total - 100) <= 1.01 else "For any other book, give --holdings with values."
        raise InputError(
            f"The weights add up to {total:g}. They must add up to 1, or to 0 for longs against shorts. {hint}"
        )
    return fractions


def compute_model_exposure(values: np.ndarray) -> float:
    """Return the amount that risky `values` are divided by to give the modelled weights.

    It is their net value, as for a list of weights, but with leverage capped at two so that the series stays positive.
    It is continuous in `values`, and so is the risk in money.
    """
    return float(max(values.sum(), abs(values).sum() / 2, -values.clip(max=0).sum()))


def choose_value_basis(values: np.ndarray, cash: float) -> tuple[float, str]:
    """Return the amount that percentages refer to, and its name. `cash` is not part of gross exposure."""
    net, gross = float(values.sum() + cash), float(abs(values).sum())
    return (net, "net value") if net >= _MIN_NET_FRACTION * gross else (gross, "gross exposure")


def check_member_count(member_count: int) -> None:
    if member_count > MAX_MEMBERS:
        raise InputError(f"The portfolio has {member_count:,} members, and the limit is {MAX_MEMBERS:,}.")


def make_names_unique(names: list[str]) -> list[str]:
    """Append its position to each name that occurs more than once."""
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({position})" for position, name in enumerate(names, 1)]
