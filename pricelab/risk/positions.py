"""The positions behind a portfolio's past forecasts, so that each is scored with its own."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.portfolios.alignment import build_calendar, compute_log_prices
from pricelab.portfolios.members import Member
from pricelab.portfolios.portfolio import compound_returns
from pricelab.risk.history import RealizedPrices

FORMAT = 1
_REVISION_DAYS = 14  # for this long after its last outcome, the prices of a sold member are still fetched


@dataclass
class PositionLog:
    """The content of positions.json.

    Attributes
    ----------
    assets : dict
        By key: its `name`, and the `options` that read it.
    positions : dict
        By the id in history.csv: the `weights` by the asset's index in `assets`, the `leverage` and the `value`.
    active : list of str
        The keys of the assets behind forecasts that are open or were scored lately.
    """

    assets: dict[str, dict[str, Any]] = field(default_factory=dict)
    positions: dict[str, dict[str, Any]] = field(default_factory=dict)
    active: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, data: bytes | None) -> PositionLog:
        """A lost or damaged file gives an empty log. Its forecasts then keep the outcomes that they have."""
        try:
            content = json.loads(data or b"")
            version, log = content.pop("format"), cls(**content)
        except ValueError, TypeError, KeyError, AttributeError:
            return cls()
        if version != FORMAT:
            raise InputError("positions.json is from a newer pricelab. Upgrade, or choose another --out.")
        return log

    def to_json(self) -> bytes:
        return json.dumps({"format": FORMAT, **vars(self)}).encode()

    def add(self, assets: list[tuple[str, dict[str, Any]]], weights: np.ndarray, leverage: float, value: float) -> str:
        """Record one set of positions, and return its id, which depends only on the assets and their exposures."""
        self.assets.update(assets)
        by_key = pd.Series(weights, [key for key, _ in assets]).groupby(level=0).sum().round(10).to_dict()
        digest = hashlib.sha256(json.dumps([by_key, round(leverage, 10)]).encode()).hexdigest()
        indexes = {key: str(index) for index, key in enumerate(self.assets)}
        entry = {
            "weights": {indexes[key]: weight for key, weight in by_key.items()},
            "leverage": leverage,
            "value": value,
        }
        self.positions[identifier := f"p{digest[:10]}"] = entry  # the letter keeps it text in a spreadsheet
        return identifier

    def list_asset_keys(self, identifier: str) -> list[str]:
        keys = list(self.assets)
        return [keys[int(index)] for index in self.positions[identifier]["weights"]]

    def update_active(self, history: pd.DataFrame) -> None:
        age = (history["last_date"].max() - history["last_date"]).dt.days
        is_recent = history["actual"].isna() | (age <= 1.5 * history["horizon"] + _REVISION_DAYS)
        identifiers = set(history["positions"][is_recent].unique()) & self.positions.keys()
        self.active = sorted({key for identifier in identifiers for key in self.list_asset_keys(identifier)})

    def compute_realized_prices(self, members: Mapping[str, Member], sold: Iterable[str]) -> dict[str, RealizedPrices]:
        """Return the value of each set of positions whose assets are all in `members`, on the days of real prices.

        Nobody may be updating the file of a `sold` asset, so no outcome is computed past its last date.
        """
        by_assets: dict[tuple[str, ...], list[str]] = {}
        for identifier in self.positions:
            by_assets.setdefault(tuple(self.list_asset_keys(identifier)), []).append(identifier)
        prices, sold_keys = {}, set(sold)
        for keys, identifiers in by_assets.items():
            if not members.keys() >= set(keys):
                continue
            dates = build_calendar([members[key] for key in keys])
            last_date = min((members[key].close.index[-1] for key in sold_keys & set(keys)), default=dates[-1])
            dates = dates[(dates >= max(members[key].close.index[0] for key in keys)) & (dates <= last_date)]
            if len(dates) > 1:
                growth = np.expm1(np.diff([compute_log_prices(members[key], dates) for key in keys]) / 100)
                for identifier in identifiers:
                    entry = self.positions[identifier]
                    close = compound_returns(growth, np.array(list(entry["weights"].values())))
                    prices[identifier] = RealizedPrices(pd.Series(close, dates), dates, entry["leverage"])
        return prices
