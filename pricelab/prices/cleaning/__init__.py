"""Cleaning of daily prices from any source. docs/price-files.md has the rules.

A row is judged against the rows before it. Only a fault that later rows reveal (a halt's length, a spike that
reverses) looks ahead, and then only to drop rows.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pricelab.prices.cleaning import calendar, closes, ranges
from pricelab.prices.cleaning.state import CleaningState
from pricelab.prices.moves import compute_back_adjustment, compute_row_returns
from pricelab.prices.volumes import VolumeEvidence

type Rule = Callable[[CleaningState], None]
RULES: tuple[Rule, ...] = (
    calendar.drop_filled_rows,
    calendar.drop_interpolated_rows,
    closes.correct_unit_changes,
    closes.drop_outlying_closes,
    closes.drop_spikes,
    calendar.rescale_gaps,
    closes.validate_jumps,
    ranges.clear_leaking_ranges,
    ranges.clear_inconsistent_ranges,
    ranges.winsorize_ranges,
    ranges.clear_outlying_opens,
)


@dataclass(frozen=True, eq=False)
class CleanedPrices:
    """Trading days, in the unit of the last price.

    Attributes
    ----------
    prices : DataFrame
        What forecast models read. The return across a gap is replaced by a one-day equivalent.
    notes : list of str
        The rows that were dropped or modified, counted and dated.
    validation_errors : list of str
        Ambiguities that only the user can resolve.
    gap_returns : Series
        The realized log return across each gap, by the date on which trading resumed.
    """

    prices: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    validation_errors: list[str] = field(default_factory=list)
    gap_returns: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))

    @property
    def realized_prices(self) -> pd.DataFrame:
        """The same rows with the whole move across each gap. Forecasts are scored against these."""
        return self._replace_gap_returns(self.gap_returns.to_numpy())

    @property
    def prices_without_gaps(self) -> pd.DataFrame:
        """Rows whose every return is an observed one-day return, for the papers' studies."""
        return self._replace_gap_returns(np.zeros(len(self.gap_returns))).drop(self.gap_returns.index)

    def _replace_gap_returns(self, returns: np.ndarray) -> pd.DataFrame:
        if not len(returns):
            return self.prices
        rows = self.prices.index.get_indexer(self.gap_returns.index)
        current = compute_row_returns(self.prices["close"].to_numpy())[rows]
        return self.prices.mul(compute_back_adjustment(len(self.prices), rows, np.exp(current - returns)), axis=0)


def clean_prices(
    prices: pd.DataFrame,
    keep_jumps: bool = False,
    volume_evidence: VolumeEvidence | None = None,
    rules: Iterable[Rule] = RULES,
) -> CleanedPrices:
    """Apply `rules` in order to `close` and any `open`, `high` and `low`."""
    columns = {str(name): column.to_numpy(copy=True) for name, column in prices.items()}
    state = CleaningState(prices.index, columns, keep_jumps, volume_evidence)
    for rule in rules:
        rule(state)
    cleaned = pd.DataFrame(state.prices, state.index)
    return CleanedPrices(cleaned, state.notes, state.validation_errors, state.gap_returns)
