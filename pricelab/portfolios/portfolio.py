"""The price series of a portfolio: today's weights, applied to its members' joint history."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.portfolios.alignment import (
    AlignedMembers,
    align_members,
    build_calendar,
    trim_calendar,
    validate_last_dates,
)
from pricelab.portfolios.covariance import compute_contributions, compute_model_columns
from pricelab.portfolios.imputation import impute_early_returns
from pricelab.portfolios.lead_lag import predict_next_returns
from pricelab.portfolios.members import Member
from pricelab.prices.portfolio_columns import NEXT_DAY_MEAN

_MIN_DAYS = 100


@dataclass(frozen=True, eq=False)
class Portfolio:
    names: list[str]
    weights: np.ndarray
    aligned: AlignedMembers
    frame: pd.DataFrame  # `close`, from 100, and the columns for the model
    imputed_until: pd.Timestamp  # the first date on which every member has a price
    notes: list[str]

    def compute_contributions(self, horizon: int) -> dict[str, float]:
        """Return each member's percent of the expected shortfall over `horizon` days after the last date."""
        return dict(zip(self.names, compute_contributions(self.aligned, self.weights, horizon).tolist(), strict=True))


def build_portfolio(members: Sequence[Member], weights: np.ndarray, seed: int = 0) -> Portfolio:
    """Align `members`, none of which may have a weight of zero, and rebalance them to `weights` every day."""
    dates = trim_calendar(build_calendar(members), members, weights)
    notes = validate_last_dates(members, weights, dates[-1])
    if len(dates) < _MIN_DAYS:
        raise InputError(f"The members have {len(dates)} trading days, and a portfolio needs {_MIN_DAYS}.")
    names, aligned = [member.name for member in members], align_members(members, dates)
    first_columns = impute_early_returns(aligned, names, seed)
    notes += [
        f"{name}: its {column - 1:,} returns up to {dates[column - 1]:%Y-%m-%d} are imputed from the other members."
        for name, column in zip(names, first_columns.tolist(), strict=True)
        if column > 1
    ]
    notes += [f"{member.name}: {note}" for member in members for note in member.notes]
    close = compound_returns(np.expm1(aligned.returns[:, 1:] / 100), weights)
    if close.min() <= 0:
        raise InputError(
            f"With these weights, the portfolio loses everything on {dates[np.argmax(close <= 0)]:%Y-%m-%d}."
        )
    frame = pd.DataFrame({"close": close} | compute_model_columns(aligned, weights), dates)
    frame[NEXT_DAY_MEAN] = predict_next_returns(aligned, weights)
    return Portfolio(names, weights, aligned, frame, dates[first_columns.max() - 1], notes)


def compound_returns(returns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the value, from 100, of members with these simple `returns`, rebalanced to `weights` daily."""
    growth = 1 + weights @ returns
    return 100 * np.append(1, growth.cumprod())
