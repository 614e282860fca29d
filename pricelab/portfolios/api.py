"""Portfolios from Python: members given as sources, frames or one wide frame."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from pricelab.errors import AmbiguousSymbolError, InputError
from pricelab.options import DEFAULTS, MAX_HORIZON, Options, select_auxiliary_options, whole_number
from pricelab.portfolios import currencies
from pricelab.portfolios.members import Member
from pricelab.portfolios.portfolio import Portfolio, build_portfolio
from pricelab.portfolios.weights import Weights, check_member_count, make_names_unique, validate_weights
from pricelab.prices.history import Prices, history_of, labelled
from pricelab.prices.names import ALSO_TICKERS, role_of

type Members = Mapping[str, Prices] | Iterable[Prices] | pd.DataFrame


class _LastDateValues(dict[str, float]):
    """Values of a frame's last date. pandas deep-copies `attrs` into every slice, so a copy of this is empty."""

    def __deepcopy__(self, memo: dict[int, Any]) -> dict[str, float]:
        return {}


def portfolio(
    members: Members, weights: Weights = None, options: Options = DEFAULTS, currency: str | None = None
) -> pd.DataFrame:
    """The value, from 100, of members that are rebalanced to `weights` on every day that any of them trades.

    `members` is a list or dict of prices, or a frame with a column for each. A negative weight is a short, and nothing
    is paid to trade or borrow. Tickers are converted to `currency`, by default the first's; `"local"` converts none.

    The frame serves wherever prices do, and can be saved and read back. `attrs` has `weights`, `notes` and
    `risk_shares`, each member's percent of the risk after `risk_shares_date`. It is empty in a slice or a copy.

    >>> held = helpers.portfolio(["sp500", "nasdaq"], weights=[0.6, 0.4])
    >>> float(held["close"].iloc[0]), round(sum(held.attrs["risk_shares"].values()))
    (100.0, 100)
    """
    built, all_weights = _load_portfolio(members, weights, options, currency)
    risk_shares = _LastDateValues(dict.fromkeys(all_weights, 0.0) | built.compute_contributions(1))
    built.frame.attrs = {"weights": all_weights, "risk_shares": risk_shares, "notes": built.notes}
    built.frame.attrs["risk_shares_date"] = f"{built.frame.index[-1]:%Y-%m-%d}"
    return built.frame


def compute_risk_contributions(
    members: Members,
    weights: Weights = None,
    horizons: Iterable[int] = (1,),
    options: Options = DEFAULTS,
    currency: str | None = None,
) -> pd.DataFrame:
    """Each member's percent of the portfolio's expected shortfall after its last date, with a column for each horizon.

    The other arguments are those of `portfolio`. For an earlier date, give `options=helpers.Options(end=...)`.

    >>> helpers.compute_risk_contributions(["sp500", "nasdaq"], [0.6, 0.4], horizons=[1, 10]).sum().round().to_dict()
    {1: 100.0, 10: 100.0}
    """
    listed = horizons if isinstance(horizons, Iterable) else [horizons]
    checked = [whole_number(horizon, "A horizon", 1, MAX_HORIZON) for horizon in listed]
    built, all_weights = _load_portfolio(members, weights, options, currency)
    table = pd.DataFrame({horizon: built.compute_contributions(horizon) for horizon in checked})
    return table.reindex(list(all_weights), fill_value=0.0).rename_axis(index="member", columns="horizon")


def _load_portfolio(
    given: Members, weights: Weights, options: Options, currency: str | None
) -> tuple[Portfolio, dict[str, float]]:
    """Return the portfolio, and the weights by name. A member of weight zero is never read."""
    inputs = _split_members(given, options)
    if not inputs:
        raise InputError("A portfolio needs at least one member.")
    check_member_count(len(inputs))
    if options.split and len(inputs) > 1:
        raise InputError("`split` describes one series. Apply it to that member with load_prices(source, split=...).")
    fractions = validate_weights(weights, list(inputs))
    members, codes = [], []
    for (name, (prices, member_options)), weight in zip(inputs.items(), fractions, strict=True):
        if weight:
            history = history_of(prices, member_options, name)
            members.append(Member.from_history(name, history))
            codes.append(currencies.parse_currency(history.source.currency)[0])
    base = currencies.choose_base_currency(currency, codes)
    tickers = [currencies.get_rate_ticker(code, base) for code in codes]
    rates = {ticker: _load_rate(ticker, options) for ticker in dict.fromkeys(tickers) if ticker}
    members = [
        member.convert(rates[ticker]) if ticker else member for member, ticker in zip(members, tickers, strict=True)
    ]
    built = build_portfolio(members, fractions[fractions != 0], options.seed)
    unknown_names = [member.name for member, code in zip(members, codes, strict=True) if not code]
    built.notes.extend(currencies.describe_currencies(base, unknown_names))
    return built, dict(zip(inputs, fractions.tolist(), strict=True))


def _load_rate(ticker: str, options: Options) -> Member:
    try:
        return Member.from_history(ticker, history_of(ticker, select_auxiliary_options(options)))
    except InputError as error:
        raise currencies.describe_missing_rate(ticker, error) from None


def _split_members(given: Members, options: Options) -> dict[str, tuple[Prices, Options]]:
    """Return each member's prices and options, by name."""
    if isinstance(given, pd.DataFrame) and (member_columns := _list_member_columns(given)):
        dates = given.drop(columns=member_columns)
        return {str(name): (dates.assign(close=given[name]), options) for name in member_columns}
    if isinstance(given, pd.DataFrame | str | os.PathLike):
        try:
            history_of(given, options)
        except AmbiguousSymbolError as error:
            return {
                symbol: (_select_columns(given, symbol), replace(options, symbol=symbol)) for symbol in error.symbols
            }
    inputs = labelled(given)
    names = make_names_unique([name for name, _ in inputs])
    return {name: (prices, options) for name, (_, prices) in zip(names, inputs, strict=True)}


def _list_member_columns(frame: pd.DataFrame) -> list[Hashable]:
    """Return the columns of a frame with one per member, or none if it holds daily bars or is in long format."""
    if frame.columns.nlevels > 1 or not frame.columns.is_unique or frame.empty:
        return []
    kinds = {name: "" if name in ALSO_TICKERS else role_of(str(name)).kind for name in frame.columns}
    dates, columns = frame.index, list(frame.columns)
    if frame.index.dtype.kind in "iu":  # the dates, if there are any, are a column
        candidates = [name for name in columns if kinds[name] == "date" or frame[name].dtype.kind == "M"]
        candidates += columns[:1] * (frame[columns[0]].dtype.kind not in "iuf")
        if candidates:
            dates = frame[candidates[0]]
            columns.remove(candidates[0])
    has_bar_fields = any(kinds[name] in ("open", "high", "low", "volume", "adjusted") for name in columns)
    is_one_series = has_bar_fields or any(str(name).casefold() == "close" for name in columns)
    return (
        []
        if len(columns) < 2 or is_one_series or dates.duplicated().mean() > 0.1 or frame.index.nlevels > 1
        else columns
    )


def _select_columns(prices: Prices, symbol: str) -> Prices:
    """Narrow a frame with two header levels, so that reading a member does not take time in their number."""
    if isinstance(prices, pd.DataFrame) and prices.columns.nlevels > 1 and isinstance(prices.index, pd.DatetimeIndex):
        return prices.loc[:, [symbol in map(str, labels) for labels in prices.columns]]
    return prices
