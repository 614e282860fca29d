"""Members on one calendar. A member that does not trade has a return of zero, and no other member loses that day."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.forecasting.others import MAX_HOLIDAY
from pricelab.portfolios.members import Member, sample_as_of

MAX_MEMBER_DAYS = 8_000_000
_MAX_STALE_EXPOSURE = 0.1
_MIN_STARTING_EXPOSURE = 0.1  # the calendar starts once this fraction of gross exposure has prices
_MIN_CALENDAR_DAYS = 600  # or earlier, as far as a forecast needs


@dataclass(frozen=True, eq=False)
class AlignedMembers:
    """Each array has a row per member and a column per date. Before a member's first return, it is NaN or false."""

    dates: pd.DatetimeIndex
    returns: np.ndarray  # percent log returns, in the base currency
    magnitudes: np.ndarray
    traded: np.ndarray


def build_calendar(members: Sequence[Member]) -> pd.DatetimeIndex:
    """Return every weekday on which any member trades, and the weekend days on which all that exist by then do."""
    indexes = [member.close.index for member in members if not member.is_cash] or [members[0].close.index]
    dates, trading_counts = np.unique(np.concatenate([index.to_numpy() for index in indexes]), return_counts=True)
    first_dates = np.sort([index.to_numpy()[0] for index in indexes])
    calendar = pd.DatetimeIndex(dates, name="date")
    return calendar[(calendar.day_of_week < 5) | (trading_counts == np.searchsorted(first_dates, dates, "right"))]


def trim_calendar(calendar: pd.DatetimeIndex, members: Sequence[Member], weights: np.ndarray) -> pd.DatetimeIndex:
    """Drop the early years that only minor members have, since nearly all of those returns would be imputed."""
    first_rows = calendar.searchsorted([member.close.index[0] for member in members])
    order = np.argsort(first_rows)
    exposure = np.cumsum(abs(weights[order])) / abs(weights).sum()
    start = first_rows[order][np.argmax(exposure >= _MIN_STARTING_EXPOSURE - 1e-12)]
    calendar = calendar[max(0, min(start, len(calendar) - _MIN_CALENDAR_DAYS)) :]
    if len(members) * len(calendar) > MAX_MEMBER_DAYS:
        raise InputError(
            f"{len(members):,} members of {len(calendar):,} days pass the limit of {MAX_MEMBER_DAYS:,} member-days. "
            "Give a later --start."
        )
    return calendar


def compute_log_prices(member: Member, dates: pd.DatetimeIndex) -> np.ndarray:
    """Return 100 times the log of the last known price in the base currency, on each of `dates`."""
    rate = 1.0 if member.rate is None else sample_as_of(member.rate, dates)
    return 100 * np.log(sample_as_of(member.close, dates) * rate)


def align_members(members: Sequence[Member], dates: pd.DatetimeIndex) -> AlignedMembers:
    returns, magnitudes = np.full((2, len(members), len(dates)), np.nan)
    traded = np.zeros(returns.shape, dtype=bool)
    for row, member in enumerate(members):
        returns[row, 1:] = np.diff(compute_log_prices(member, dates))
        # Where one date spans several of the member's own days, their variances add up.
        variance = np.diff(sample_as_of(pd.Series(np.cumsum(member.magnitudes**2), member.close.index), dates))
        if member.rate is not None:
            rate_returns = np.diff(100 * np.log(sample_as_of(member.rate, dates)))
            variance += rate_returns**2
        magnitudes[row, 1:] = np.sqrt(variance)
        has_new_close = np.diff(member.close.index.searchsorted(dates, "right")) > 0
        traded[row, 1:] = has_new_close & np.isfinite(variance)
    return AlignedMembers(dates, returns, magnitudes, traded)


def validate_last_dates(members: Sequence[Member], weights: np.ndarray, last_date: pd.Timestamp) -> list[str]:
    """Return a note for each member with no close on `last_date`.

    Raises
    ------
    InputError
        If an exchange rate, or over 10% of gross exposure, has been without a price for longer than a holiday.
    """
    cutoff = last_date - MAX_HOLIDAY
    for member in members:
        rate = member.close if member.is_cash else member.rate
        if rate is not None and rate.index[-1] < cutoff:
            raise InputError(
                f"The exchange rate for {member.name} ends on {rate.index[-1]:%Y-%m-%d}, and the prices on "
                f"{last_date:%Y-%m-%d}. Update it, or give --currency local to leave exchange rates out."
            )
    last_dates = pd.Series({member.name: member.close.index[-1] for member in members})
    is_stale = (last_dates < cutoff).to_numpy()
    if (exposure := abs(weights[is_stale]).sum() / abs(weights).sum()) > _MAX_STALE_EXPOSURE + 1e-12:
        stale = ", ".join(f"{name} ({date:%Y-%m-%d})" for name, date in last_dates[is_stale].head(10).items())
        raise InputError(
            f"Members with {exposure:.0%} of gross exposure are stale, as the others run to {last_date:%Y-%m-%d}: "
            f"{stale}. Update their prices, or give --end {last_dates[is_stale].min():%Y-%m-%d}."
        )
    return [
        f"{name}{' is stale' * (date < cutoff)}: its last close is of {date:%Y-%m-%d}, and counts as unchanged since."
        for name, date in last_dates[last_dates < last_date].items()
    ]
