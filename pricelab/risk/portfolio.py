"""A portfolio's risk forecast: in money, by member, and scored with the positions of each day."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from pricelab.errors import InputError, prefix_errors
from pricelab.options import Options
from pricelab.portfolios.assets import Asset, AssetLoader, ResolvedHoldings, Valuation, compute_valuation
from pricelab.portfolios.currencies import LOCAL, describe_currencies
from pricelab.portfolios.members import Member
from pricelab.portfolios.portfolio import Portfolio, build_portfolio
from pricelab.prices.sources import Source
from pricelab.risk.forecast import Scoring
from pricelab.risk.positions import PositionLog

_MAX_NOTES = 12
_NOTIONAL_VALUE = 100.0  # of a portfolio of weights, in its JSON


@dataclass(frozen=True, eq=False)
class PortfolioRisk:
    resolved: ResolvedHoldings
    members: dict[str, Member]  # the risky ones, by name
    valuation: Valuation
    portfolio: Portfolio
    loader: AssetLoader

    @classmethod
    def from_holdings(
        cls, resolved: ResolvedHoldings, sources: Mapping[str, Source], options: Options
    ) -> PortfolioRisk:
        loader, members = AssetLoader(sources, options), {}
        for entry in sorted(resolved.positions, key=lambda entry: entry.asset.location):  # each file is parsed once
            if entry.is_risky:
                with prefix_errors(entry.position.origin):
                    members[entry.position.name] = loader.load(entry.asset, entry.position.name, entry.position.options)
        members = {entry.position.name: members[entry.position.name] for entry in resolved.positions if entry.is_risky}
        valuation = compute_valuation(resolved, members, loader)
        portfolio = build_portfolio(list(members.values()), valuation.weights, options.seed)
        return cls(resolved, members, valuation, portfolio, loader)

    def prepare_scoring(self, log: PositionLog, stored: pd.DataFrame | None, end: str | None) -> Scoring:
        """Add today's positions to `log`, and compute the outcomes of every set of positions in it.

        Rows of `stored` from release 0.2.0 have no positions. They are given today's weights with no exchange rates,
        as that release kept one history for each list of weights.
        """
        entries, valuation = [entry for entry in self.resolved.positions if entry.is_risky], self.valuation
        members = {entry.asset.key: self.members[entry.position.name] for entry in entries}
        details = [{"name": entry.position.name, "options": entry.position.options.changed()} for entry in entries]

        def record(assets: list[Asset]) -> str:
            pairs = [(asset.key, detail) for asset, detail in zip(assets, details, strict=True)]
            return log.add(pairs, valuation.weights, valuation.leverage, valuation.value)

        identifier, sold = record([entry.asset for entry in entries]), []
        if stored is not None and (unlabelled := stored["positions"] == "").any():
            local_assets = [replace(entry.asset, rate="") for entry in entries]
            stored.loc[unlabelled, "positions"] = record(local_assets)
            log.active += [asset.key for asset in local_assets]
        for key in sorted(set(log.active) - members.keys()):
            options = Options(**log.assets[key]["options"] | {"start": None, "end": end})
            with suppress(InputError, KeyError):  # its forecasts stay open, and `describe_unscored` says so
                members[key] = self.loader.load(Asset.from_key(key), log.assets[key]["name"], options)
                sold.append(key)
        prices = log.compute_realized_prices(members, sold)
        return Scoring(identifier, prices, valuation.leverage, self.portfolio.imputed_until)

    def extend_result(self, result: dict[str, Any]) -> None:
        """Add the portfolio's own keys to the JSON of its forecast."""
        valuation, holdings = self.valuation, self.resolved.holdings
        value = valuation.value if holdings.has_values else _NOTIONAL_VALUE
        for horizon, risk in result["horizons"].items():
            for kind in ("quantiles", "value_at_risk", "expected_shortfall"):
                for figure in risk[kind].values():
                    figure["amount"] = figure["percent"] * value / 100
            contributions = self.portfolio.compute_contributions(int(horizon))
            risk["contributions"] = dict.fromkeys(valuation.amounts, 0.0) | contributions
        unknown = [
            entry.position.name
            for entry in self.resolved.positions
            if entry.asset.location and not (entry.currency or entry.rate)
        ]
        notes = [*describe_currencies(self.resolved.base_currency, unknown), *self.portfolio.notes]
        listed = notes[:_MAX_NOTES] + [f"member_notes in the JSON has {len(notes) - _MAX_NOTES:,} more."] * (
            len(notes) > _MAX_NOTES
        )
        result |= result["horizons"]["1"] | {
            "title": holdings.title,
            "adjustment": "those of its members",
            "note": " ".join([*listed, result["note"]]).strip(),
            "member_notes": notes,
            "member_last_dates": {name: f"{member.close.index[-1]:%Y-%m-%d}" for name, member in self.members.items()},
            "value": value,
            "value_basis": valuation.basis,
            "currency": "" if self.resolved.base_currency == LOCAL else self.resolved.base_currency,
            "weights": {name: amount / valuation.value for name, amount in valuation.amounts.items()},
            "risk_shares": result["horizons"]["1"]["contributions"],
        }


def describe_unscored(history: pd.DataFrame, log: PositionLog, scoring: Scoring) -> list[str]:
    """Name the sold members whose missing prices keep earlier forecasts open."""
    last_date, current = history["last_date"].max(), set(log.list_asset_keys(scoring.positions))
    blocked = [
        identifier
        for identifier in history["positions"][history["actual"].isna()].unique()
        if identifier not in scoring.prices or scoring.prices[identifier].close.index[-1] < last_date
    ]
    if any(identifier not in log.positions for identifier in blocked):
        return ["positions.json was lost or damaged, so some earlier forecasts cannot be scored."]
    names = sorted({log.assets[key]["name"] for one in blocked for key in set(log.list_asset_keys(one)) - current})
    return [f"Forecasts for earlier positions stay open until there are later prices of {', '.join(names)}."] * bool(
        names
    )
