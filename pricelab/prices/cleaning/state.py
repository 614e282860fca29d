"""The rows being cleaned, and the notes and errors that the rules have recorded."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pricelab.prices.moves import compute_back_adjustment, compute_row_returns, describe_rows, format_row
from pricelab.prices.volumes import VolumeEvidence


@dataclass
class CleaningState:
    """Each rule modifies this in place."""

    index: pd.Index
    prices: dict[str, np.ndarray]
    keep_jumps: bool
    volume_evidence: VolumeEvidence | None  # None if the source has no volumes
    notes: list[str] = field(default_factory=list)
    validation_errors: list[str] = field(default_factory=list)
    gap_returns: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))

    def __len__(self) -> int:
        return len(self.index)

    @property
    def has_dates(self) -> bool:
        return isinstance(self.index, pd.DatetimeIndex)

    @property
    def ages(self) -> np.ndarray:
        """The number of rows after each row."""
        return np.arange(len(self))[::-1]

    def compute_returns(self) -> np.ndarray:
        return compute_row_returns(self.prices["close"])

    def compute_log_ratio(self, column: str) -> np.ndarray:
        """Return ln(`column` / close), which is NaN where the source lacks the column."""
        ratio = self.prices.get(column, np.nan) / self.prices["close"]
        return np.log(ratio)

    def drop_rows(self, mask: np.ndarray, reason: str) -> None:
        self.add_note(mask, reason)
        self.index = self.index[~mask]
        self.prices = {column: values[~mask] for column, values in self.prices.items()}

    def clear_values(self, mask: np.ndarray, columns: tuple[str, ...], reason: str) -> None:
        self.add_note(mask, reason)
        for column in columns:
            self.prices[column][mask] = np.nan

    def rescale_before(self, rows: np.ndarray, factors: np.ndarray) -> None:
        multiplier = compute_back_adjustment(len(self), rows, factors)
        self.prices = {column: values * multiplier for column, values in self.prices.items()}

    def format_row(self, row: int) -> str:
        return format_row(self.index, row)

    def add_note(self, mask: np.ndarray, reason: str) -> None:
        if mask.any():
            self.notes.append(f"{reason}: {describe_rows(self.index, mask)}.")
