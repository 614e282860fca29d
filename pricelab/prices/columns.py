"""Which column holds what."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from os.path import commonprefix

from pricelab.errors import AmbiguousSymbolError, InputError
from pricelab.options import Options
from pricelab.prices.cells import Sheet, cell_at
from pricelab.prices.header import date_columns, find_header, is_figure, refuse_undated
from pricelab.prices.names import ABBREVIATIONS, ALSO_TICKERS, FLAGGED, JOINED, Role, is_identifier, key, role_of
from pricelab.prices.portfolio_columns import PORTFOLIO_COLUMNS

_SEVEN = ["date", "open", "high", "low", "close", "volume", "adj close"]
_METATRADER = ["date", "", "open", "high", "low", "close", "volume"]


@dataclass(frozen=True)
class Columns:
    """The position of each known column, and each column's heading."""

    at: dict[str, int]
    names: list[str]
    first_row: int = 0
    guessed: bool = False  # the layout is a guess, to be checked against the prices
    unmatched_symbol: bool = False  # `symbol` heads no column, so it can only select rows

    @property
    def price(self) -> str:
        return "adjusted" if "adjusted" in self.at else "close"

    @property
    def price_name(self) -> str:
        return self.names[self.at[self.price]]

    def is_flagged(self, kind: str) -> bool:
        return key(self.names[self.at[kind]]) in FLAGGED


@dataclass(frozen=True)
class Layout:
    """What a table's headings and a sample of its rows show, before any series is selected."""

    labels: list[list[str]]  # each column's headings
    dates: list[int]
    body: list[list[str]]
    first_row: int = 0
    guessed: bool = False

    @cached_property
    def roles(self) -> list[Role]:
        return _roles(self.labels, [i for i in range(len(self.labels)) if i not in self.dates], self.body)

    def choose_columns(self, options: Options) -> Columns:
        labels, dates = self.labels, self.dates
        free, symbol = sorted(set(range(len(labels))) - set(dates)), (options.symbol or "").strip().casefold()
        unmatched = bool(symbol) and not any(symbol == label.casefold() for i in free for label in labels[i])
        at = _price_columns(labels, self.roles, free, self.body, options)
        if dates:  # tables side by side each have their own, before their prices or else after them
            price = at.get("adjusted", at.get("close", 0))
            headed = [i for i in free if labels[i][0]]
            dates_trail = len(dates) > 1 and bool(headed) and headed[0] < dates[0] and headed[-1] < dates[-1]
            following = [i for i in dates if i > price and dates_trail]
            at["date"] = following[0] if following else max((i for i in dates if i < price), default=dates[0])
        return Columns(at, [" ".join(filter(None, names)) for names in labels], self.first_row, self.guessed, unmatched)


def find_layout(sheet: Sheet, given_names: str | None) -> Layout:
    if not (dated := date_columns(sheet)):
        raise refuse_undated(sheet)
    header, first_row = find_header(sheet, next(iter(dated)))
    body = sheet.sample[first_row:]
    if not body:
        raise InputError("no rows of prices follow the header.")
    used = [i for i in range(max(map(len, body[:200]))) if any(cell_at(row, i).strip() for row in body[:200])]
    guessed = not header and not given_names
    header = [given_names.split(",")] if given_names else header or [_guessed_names(used, list(dated), body)]
    labels = [[cell_at(row, i).strip() for row in header] for i in range(max(map(len, header)))]
    while labels and not any(labels[-1]):
        labels.pop()
    if not given_names and used and used[-1] == len(labels) > 0 and role_of(labels[0][0]).kind != "date":
        labels.insert(0, [""])  # R writes no heading over its row names
    labels = expand_abbreviations(labels, body)
    if not given_names:
        _add_block_titles(labels, sheet.sample[:first_row])
    for position, names in enumerate(labels):  # a short series beside a long one may not reach the sampled rows
        if position not in dated and any(names[0] == labels[i][0] for i in dated if i < len(labels)):
            dated = dated | {position: False}
    dates = _date_positions(sheet, dated, list(map(role_among, labels)), used[0] if used else 0)
    return Layout(labels, dates, body, first_row, guessed and len(used) == 7)


def expand_abbreviations(labels: list[list[str]], body: list[list[str]]) -> list[list[str]]:
    """Read the headings o, h, l and c as one day's bar, if their values fit one. They could also be tickers."""
    letters = [names[0].casefold() for names in labels]
    if not {"h", "l", "c"} <= set(letters):
        return labels
    positions = [letters.index(letter) for letter in "lch"]
    cells = ([cell_at(row, position).replace(",", ".") for position in positions] for row in body)
    bars = [list(map(float, bar)) for bar in cells if all(re.fullmatch(r"\d+\.?\d*", cell) for cell in bar)]
    if sum(low <= close <= high < 1.5 * low for low, close, high in bars) <= 0.8 * len(bars):
        return labels
    date_heading = {"t": "timestamp"} if letters.count("t") == 1 else {"T": "ticker", "t": "timestamp"}
    headings = date_heading | ABBREVIATIONS
    return [[headings.get(names[0]) or headings.get(names[0].casefold(), names[0]), *names[1:]] for names in labels]


def _add_block_titles(labels: list[list[str]], header_rows: list[list[str]]) -> None:
    """Where tables stand side by side, each with its own dates, add each table's title to its columns' labels."""
    starts = [position for position, names in enumerate(labels) if role_among(names).kind == "date"]
    if len(starts) < 2 or len({labels[start][0] for start in starts}) > 1 or len(labels[0]) > 1:
        return
    dates_trail = not any(names[0] for names in labels[starts[-1] + 1 :])
    bounds = [0, *(start + 1 for start in starts)] if dates_trail else [*starts, len(labels)]
    blocks = [range(start, stop) for start, stop in pairwise(bounds)]
    for row in reversed(header_rows):
        counts = Counter(cell.strip() for cell in row)  # a repeated cell, such as "Security", is no title
        cells = [[cell.strip() for cell in row[block.start : block.stop]] for block in blocks]
        titles = [next((cell for cell in block if cell and counts[cell] == 1), "") for block in cells]
        is_heading_row = cell_at(row, starts[0]).strip() == labels[starts[0]][0]
        if all(titles) and len(set(titles)) == len(titles) and not is_heading_row:
            for block, title in zip(blocks, titles, strict=True):
                for position in block:
                    labels[position].append(title)
            return


def role_among(names: list[str]) -> Role:
    """Of a column with a heading on each of several rows."""
    return min(map(role_of, names), key=lambda role: role.rank)


def _roles(labels: list[list[str]], free: list[int], body: list[list[str]]) -> list[Role]:
    roles = list(map(role_among, labels))
    figures = [i for i in free if any(is_figure(cell_at(row, i)) for row in body[-200:])]
    unknown = [i for i in figures if not roles[i].kind and labels[i][0] and not is_identifier(labels[i][0])]
    tickers = [i for i in figures if labels[i][0] in ALSO_TICKERS]
    if any(roles[i].kind in ("close", "adjusted") for i in free if i not in tickers):
        return roles
    if any(labels[i][0].isupper() for i in unknown) and all(roles[i].kind != "high" or i in tickers for i in free):
        roles = [Role() if i in tickers else role for i, role in enumerate(roles)]
    names = [labels[i][0] for i in unknown]
    if len(names) > 1 and (shared := re.match(r".*[\W_]", commonprefix(names))):  # "Apple Open", "Apple Close"
        for i in unknown:
            roles[i] = role_of(labels[i][0][shared.end() :])
    return roles


def _guessed_names(used: list[int], dated: list[int], body: list[list[str]]) -> list[str]:
    if len(used) not in (2, 7) or (len(used) == 7 and used[0] not in dated):
        raise InputError(
            f"the file has {len(used)} columns and no header. "
            "Say what they hold, as in --names date,open,high,low,close."
        )
    if len(used) == 7:
        names = _METATRADER if ":" in cell_at(body[len(body) // 2], used[1]) else _SEVEN
    else:
        names = ["date", "close"] if used[0] == dated[0] else ["close", "date"]
    return [dict(zip(used, names, strict=True)).get(i, "") for i in range(used[-1] + 1)]


def _date_positions(sheet: Sheet, dated: dict[int, bool], roles: list[Role], leftmost: int) -> list[int]:
    """Any five-digit number could be a spreadsheet's date, so bare numbers need a heading, or first place."""
    role = dict(enumerate(roles))
    if headed := {i: role[i].rank for i in dated if role.get(i, Role()).kind == "date"}:
        return sorted(i for i, rank in headed.items() if rank == min(headed.values()))
    for i, bare in dated.items():
        if not bare or (i == leftmost and not role.get(i, Role()).kind and "date" not in dict(roles)):
            return [i]
    raise refuse_undated(sheet)


def _price_columns(
    labels: list[list[str]], roles: list[Role], free: list[int], body: list[list[str]], options: Options
) -> dict[str, int]:
    def named(wanted: str) -> list[int]:
        return [i for i in free if wanted.strip().casefold() in [label.casefold() for label in labels[i]]]

    def listed(positions: list[int], level: int = -1) -> str:
        return ", ".join(dict.fromkeys(labels[i][level] or f"column {i + 1}" for i in positions[:40]))

    def best(kind: str) -> list[int]:
        filled = [i for i in free if roles[i].kind == kind]
        if kind != "splits":  # the sample may well miss the few rows that list one
            filled = [i for i in filled if any(cell_at(row, i).strip() for row in body)]
        return [i for i in filled if roles[i].rank == min(roles[j].rank for j in filled)]

    garbled = "" if all(labels[i][0].isascii() for i in free) else " If those look garbled, give --encoding."
    by_row = {kind: best(kind)[0] for kind in ("symbol", "id") if best(kind)}
    if options.symbol and not by_row:
        free = named(options.symbol) or free
    if options.column:
        if not (chosen := named(options.column)):
            raise InputError(f"no column {options.column!r}. The columns are {listed(free, 0)}.{garbled}")
        kind, rank = roles[chosen[0]]
        if len(chosen) > 1:
            free = chosen
        elif kind not in ("close", "adjusted") or rank >= JOINED:
            return {"adjusted" if kind == "adjusted" else "close": chosen[0], **by_row}
        else:
            free = [i for i in free if i in chosen or roles[i].kind not in (kind, "adjusted")]
    kinds = ("adjusted", "close", "open", "high", "low", "volume", "splits", "divisor", *PORTFOLIO_COLUMNS)
    found = {kind: best(kind) for kind in kinds}
    if found["close"] and all({cell_at(row, i) for row in body} <= {"0", "1", ""} for i in found["adjusted"]):
        found["adjusted"] = []  # a flag, not a price
    prices = found["adjusted"] or found["close"]
    if not prices:  # columns named after their series
        unknown = [i for i in free if not roles[i].kind and any(labels[i])]
        prices = found["close"] = [i for i in unknown if any(is_figure(cell_at(row, i)) for row in body)]
    if not prices:
        raise InputError(f"no column of closing prices among {listed(free, 0)}. Choose one with --column.{garbled}")
    if len(prices) > 1 and len({tuple(cell_at(row, i) for row in body) for i in prices}) > 1:
        if len({tuple(labels[i]) for i in prices}) == 1:
            raise InputError(f"several columns are headed {listed(prices)}. Rename them, in the file or with --names.")
        level = next((level for level in (-1, 0) if len({labels[i][level] for i in prices}) > 1), -1)
        if options.symbol and not by_row and not named(options.symbol):
            raise InputError(f"no ticker {options.symbol!r} in the file. Its columns are {listed(prices, level)}.")
        raise AmbiguousSymbolError(
            f"several columns hold prices: {listed(prices, level)}. Choose one with --column or --symbol.{garbled}",
            list(dict.fromkeys(labels[i][level] for i in prices)),
        )
    return {kind: positions[0] for kind, positions in found.items() if positions} | by_row
