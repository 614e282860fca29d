"""Volumes, as evidence of whether a large move was traded."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pricelab.prices.moves import compute_rolling_median, compute_row_returns
from pricelab.prices.numbers import Cells
from pricelab.prices.splits import LOG_JUMP

_SURGE_MULTIPLE = 3
_MULTIPLIERS = {"K": "e3", "M": "e6", "B": "e9"}


class VolumeEvidence(NamedTuple):
    zero_dates: pd.Index  # no volume, where over 90% of the previous 50 rows have one
    surge_dates: pd.Index  # a jump in price on over three times the median volume

    def to_text(self) -> str:
        return ";".join(" ".join(dates.astype(str)) for dates in self)

    @classmethod
    def from_text(cls, text: str) -> VolumeEvidence:
        return cls._make(pd.DatetimeIndex(dates.split()) for dates in text.split(";"))


def parse_volumes(cells: Cells, decimal_mark: str) -> np.ndarray:
    """Return the volumes, with zero for any cell that is not one. No volume is ever an error."""
    if not isinstance(cells, np.ndarray):
        texts = pd.Series(cells, dtype="str").str.replace(
            r"[ ',]" if decimal_mark == "point" else r"[ '.]", "", regex=True
        )
        texts = texts.str.replace(",", ".")
        for suffix, exponent in _MULTIPLIERS.items():
            texts = texts.str.replace(suffix, exponent)
        cells = pd.to_numeric(texts, errors="coerce").to_numpy(float)
    return np.nan_to_num(cells)


def find_volume_evidence(close: pd.Series, volumes: np.ndarray) -> VolumeEvidence | None:
    """Return None if the series has no volumes."""
    has_volume = pd.Series(volumes > 0)
    if not has_volume.any():
        return None
    is_zero = ~has_volume & (has_volume.rolling(50, min_periods=10).mean().shift() > 0.9)
    is_surge = abs(compute_row_returns(close.to_numpy())) >= LOG_JUMP
    if is_surge.any():
        is_surge &= volumes > _SURGE_MULTIPLE * compute_rolling_median(volumes)
    return VolumeEvidence(close.index[is_zero.to_numpy()], close.index[is_surge])
