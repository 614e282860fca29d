"""From positions to assets: what each one reads, in which currency, and what it is worth."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache

import numpy as np

from pricelab.errors import InputError, prefix_errors
from pricelab.options import Options, select_auxiliary_options
from pricelab.portfolios import currencies
from pricelab.portfolios.holdings import QUANTITY, Holdings, Position
from pricelab.portfolios.members import Member, sample_as_of
from pricelab.portfolios.weights import choose_value_basis, compute_model_exposure
from pricelab.prices.history import read_history
from pricelab.prices.reader import PriceFile
from pricelab.prices.sources import Source


@dataclass(frozen=True)
class Asset:
    """A series and its conversion. An empty `location` is cash, and an empty `rate` is no conversion."""

    location: str
    rate: str = ""
    selection: str = ""

    @property
    def key(self) -> str:
        return json.dumps(list(asdict(self).values()))

    @classmethod
    def from_key(cls, key: str) -> Asset:
        return cls(*json.loads(key))


@dataclass(frozen=True)
class ResolvedPosition:
    position: Position
    currency: str  # the ISO code, or empty if it is unknown
    quote_unit: float  # 0.01 for prices in pence
    rate: str  # the location of the exchange rate that its valuation or its risk needs
    asset: Asset

    @property
    def is_risky(self) -> bool:
        return bool(self.asset.location or self.asset.rate)


@dataclass(frozen=True)
class ResolvedHoldings:
    holdings: Holdings
    base_currency: str
    positions: tuple[ResolvedPosition, ...]  # those with an amount


def resolve_holdings(holdings: Holdings, fetch: Callable[[str], Source]) -> ResolvedHoldings:
    """Choose the base currency and each position's exchange rate, and `fetch` every source that they need."""
    positions, quoted = [position for position in holdings.positions if position.amount], []
    for position in positions:
        with prefix_errors(position.origin):
            known = fetch(position.location).currency if position.location else ""
            stated, actual = currencies.parse_currency(position.currency), currencies.parse_currency(known)
            if known and stated[0] not in ("", actual[0]):
                raise InputError(f"its currency is given as {position.currency}, but its prices are in {known}.")
            quoted.append(actual if known else stated)
    unconverted_codes = [code for position, (code, _) in zip(positions, quoted, strict=True) if not position.fx]
    base = currencies.choose_base_currency(holdings.currency, unconverted_codes)
    is_local = base == currencies.LOCAL
    valuation_currency = currencies.choose_base_currency(None, unconverted_codes) if is_local else base
    resolved = []
    for position, (code, quote_unit) in zip(positions, quoted, strict=True):
        needs_rate = not is_local or position.unit == QUANTITY  # amounts in several currencies cannot be added up
        rate = position.fx or currencies.get_rate_ticker(code, valuation_currency) if needs_rate else ""
        with prefix_errors(position.origin):
            if position.fx and code and code == valuation_currency:
                raise InputError(f"it has an `fx`, but {code} is the base currency.")
            try:
                if rate:
                    fetch(rate)
            except InputError as error:
                raise (error if position.fx else currencies.describe_missing_rate(rate, error)) from None
        asset = Asset(position.location, "" if is_local else rate, position.options.selection.casefold())
        resolved.append(ResolvedPosition(position, code, quote_unit, rate, asset))
    if not any(position.is_risky for position in resolved):
        raise InputError(f"{holdings.title} holds nothing but cash, so it has no risk to forecast.")
    return ResolvedHoldings(holdings, base, tuple(resolved))


class AssetLoader:
    """Reads assets from sources that have been fetched. Consecutive reads of one file parse it once."""

    def __init__(self, sources: Mapping[str, Source], options: Options) -> None:
        self.sources, self._rate_options = sources, select_auxiliary_options(options)
        self._files: dict[str, PriceFile] = {}
        self.load_rate = cache(self._read_rate)

    def load(self, asset: Asset, name: str, options: Options) -> Member:
        if not asset.location:
            return replace(self.load_rate(asset.rate), name=name, is_cash=True)
        source = self.sources[asset.location]
        self._files = {asset.location: self._files.get(asset.location) or PriceFile(source.data)}
        member = Member.from_history(name, read_history(source, options, self._files[asset.location]))
        return member.convert(self.load_rate(asset.rate)) if asset.rate else member

    def _read_rate(self, location: str) -> Member:
        return Member.from_history(
            self.sources[location].name, read_history(self.sources[location], self._rate_options)
        )


@dataclass(frozen=True, eq=False)
class Valuation:
    """Positions in the base currency.

    Attributes
    ----------
    value : float
        What percentages refer to. It is 1 for a portfolio of weights.
    amounts : dict
        The value of every position, by name.
    weights : ndarray
        Of the risky members. They leave out cash, so that adding cash changes no forecast in money.
    leverage : float
        Converts a percent change under `weights` to a percent of `value`.
    """

    value: float
    basis: str
    amounts: dict[str, float]
    weights: np.ndarray
    leverage: float


def compute_valuation(resolved: ResolvedHoldings, members: Mapping[str, Member], loader: AssetLoader) -> Valuation:
    """Value each position at the last date of any of `members`, which are by name."""
    traded = [member for member in members.values() if not member.is_cash] or list(members.values())
    last_date = max((member.close.index[-1:] for member in traded), key=lambda index: index[0])
    amounts = dict.fromkeys((position.name for position in resolved.holdings.positions), 0.0)
    for entry in resolved.positions:
        position, amount = entry.position, entry.position.amount
        if position.unit == QUANTITY and position.location:
            amount *= entry.quote_unit * members[position.name].close.iloc[-1]
        # A value is in the base currency, unless its row gives a currency or a rate.
        if (
            resolved.holdings.has_values
            and entry.rate
            and (position.unit == QUANTITY or position.currency or position.fx)
        ):
            with prefix_errors(position.origin):
                amount *= sample_as_of(loader.load_rate(entry.rate).close, last_date)[0]
                if np.isnan(amount):
                    raise InputError(f"its exchange rate starts after {last_date[0]:%Y-%m-%d}.")
        amounts[position.name] = float(amount)
    risky = np.array([amounts[name] for name in members])
    if not resolved.holdings.has_values:
        return Valuation(1.0, "weights", amounts, risky, 1.0)
    exposure = compute_model_exposure(risky)
    value, basis = choose_value_basis(risky, sum(amounts.values()) - risky.sum())
    return Valuation(value, basis, amounts, risky / exposure, exposure / value)
