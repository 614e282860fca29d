"""A column of dates, read in one format for the whole column."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from pricelab.errors import InputError
from pricelab.prices.faults import Faults

# The start of each month's name in English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = (
    "jan jän ene gen", "feb fév fev", "mar mär mrz mrt maa", "apr avr abr", "may mai mag mei", "jun juin giu",
    "jul juil lug", "aug aoû aou ago", "sep set", "oct okt out ott", "nov", "dec dez déc dic",
)  # fmt: skip
_MONTH_OF = {start: number for number, starts in enumerate(_MONTHS, 1) for start in starts.split()}
_FIELD, _MARK = (
    r"(\d{1,4}|[^\W\d_]{3,10})",
    r"(?:(?:st|nd|rd|th)?(?: de |[-/., 年月년월]+)|(?<=\d)(?=[A-Za-z]{3}\d)|(?<=[A-Za-z])(?=\d))",
)
_TIME = r"(?:(?:T|,? +)\d{1,2}[:.]\d\d.*)?"
_THREE_FIELDS = re.compile(
    rf"['\"]?(?:[A-Za-z]{{2,9}}\.?,? +)??{_FIELD}{_MARK}{_FIELD}{_MARK}(\d{{1,4}})[.日일]?Z?(?: ?\(\w+\))?{_TIME}"
)
_COMPACT = re.compile(rf"((?:1[6-9]|2\d)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:\.0+|T?\d{{6}}Z?|{_TIME})")
_SERIAL = re.compile(r"(\d{5})(?:[.,]\d+)?")  # a spreadsheet's days since 1899-12-30
_UNIX = re.compile(r"(-?\d{9,10})(?:\d{3}){0,3}(?:\.0+)?")  # seconds, and any finer digits
_FORMS = (_THREE_FIELDS, _COMPACT, _SERIAL, _UNIX)
_UTC_HOUR = re.compile(r"[T ](\d\d):(\d\d)[\d:.]* ?(?:Z|UTC|GMT|[+-]00:?00)$")
_TAIWAN_EPOCH = 1911
_ISO_COLUMN = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[ T]\d\d:[^\n]*)?\n)*+")
_DAY = np.timedelta64(1, "D")
_ORDERS = {"ymd": (0, 1, 2), "dmy": (2, 1, 0), "mdy": (2, 0, 1)}


def _plain(cell: str) -> str:
    return (cell if cell.isascii() else unicodedata.normalize("NFKC", cell)).strip()


def looks_like_date(cell: str) -> bool:
    return any(pattern.fullmatch(_plain(cell)) for pattern in _FORMS)


def are_dates(cells: Sequence[str]) -> list[bool]:
    if _ISO_COLUMN.fullmatch("\n".join(cells) + "\n"):
        return [True] * len(cells)
    return [bool(_THREE_FIELDS.fullmatch(cell)) or looks_like_date(cell) for cell in cells]


def padded_unix_times(cells: list[str]) -> list[str]:
    """Unix times near 1970 are too short to be told from other numbers, except by their steps of a day."""
    counts = [int(cell) for cell in cells[:200] if re.fullmatch(r"-?\d{1,13}", cell)]
    steps = np.abs(np.diff(counts)) if len(counts) > 2 else [0]
    if digits := {86_400: 10, 86_400_000: 13}.get(int(np.median(steps))):
        return [re.sub(r"(?<![^-])\d+$", lambda found: found[0].zfill(digits), cell) for cell in cells]
    return cells


def read_dates(cells: Sequence[str], lines: Sequence[int], order: str | None, faults: Faults) -> np.ndarray:
    """The calendar dates, whatever time or offset follows them. A cell that is no such date is NaT, and a fault."""
    fields, hours = _fields(cells)
    wide = (fields > 99).sum(axis=0) > fields.any(axis=1).sum() / 4
    if 99 < fields[:, 0].max() < 200 and np.mean(fields[:, 0] > 31) > 0.9:
        fields[:, 0] += _TAIWAN_EPOCH
        wide[0] = True
    orders = ["ymd"] if wide[0] else [order] if order else ["dmy", "mdy"] if wide[2] else list(_ORDERS)
    readings = {name: _calendar(*fields.T[list(_ORDERS[name])]) for name in orders}
    if (fields < 0).any():  # a month's name fixes its place
        named = (fields < 0).any(axis=0).argmax()
        readings = {name: dates for name, dates in readings.items() if _ORDERS[name][1] == named} or readings
    best = min(readings.values(), key=lambda dates: np.isnat(dates).sum())
    good = ~np.isnat(best)
    for at in np.flatnonzero(~good).tolist():
        faults.add(lines[at], f": {cells[at]!r} is not a date in the format of the other rows.")
    if 2 * good.sum() <= len(good):
        faults.refuse()
    valid = {name: dates for name, dates in readings.items() if (np.isnat(dates) != good).all()}
    for test in (_in_order, _trading_days):
        valid = {name: dates for name, dates in valid.items() if test(dates[good])} or valid
    first, *others = valid.values()
    if differing := [at for other in others for at in np.flatnonzero((first != other) & good)[:1].tolist()]:
        faults.refuse()  # a mistyped date may be the cause
        at = differing[0]
        ways = " or ".join(f"{dates[at]} (--date-order {name})" for name, dates in valid.items())
        raise InputError(f"line {lines[at]}: the date {cells[at]!r} is ambiguous. It could be {ways}.")
    if good.all() and (swapped := _first_swapped(first, trusted=bool(order))) is not None:
        raise InputError(
            f"line {lines[swapped]}: day and month seem swapped in {cells[swapped]!r}, as in every date where both "
            "are 12 or less. A spreadsheet does that when it opens a file of another country: use the original file."
        )
    return without_future(first if hours is None else exchange_dates(first, hours), lines, faults)


def exchange_dates(days: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """Of stamps in UTC. A week of Sunday to Thursday evenings is Monday to Friday further east."""
    # Asia's midnights fall on the half hour from 13:00, and New Zealand's at 11:00 or 12:00. Tel Aviv and Riyadh,
    # which do trade on Sundays, close at about those times but not on them.
    midnight = (hours % 0.5 == 0) & (hours >= (11 if (hours == 11).any() else 13))
    eastern = days + (midnight | (hours >= 18)) * _DAY
    printed, moved = (np.count_nonzero(~np.is_busday(dates) & ~np.isnat(dates)) for dates in (days, eastern))
    return eastern if moved < 0.6 * printed else days


def without_future(dates: np.ndarray, lines: Sequence[int], faults: Faults) -> np.ndarray:
    """A made-up series may run on past today, but not leap there."""
    ordered, today = np.sort(dates[~np.isnat(dates)]), np.datetime64("today") + _DAY
    steps = np.diff(ordered, prepend=ordered[:1]).astype(int)
    leaps = ordered[(ordered > today) & ((steps > 300) | (ordered == ordered[:1]))]
    if not len(leaps):
        return dates
    for at in np.flatnonzero(dates >= leaps[0]).tolist():
        faults.add(lines[at], f": the date {dates[at]} is in the future.")
    return np.where(dates >= leaps[0], np.datetime64("NaT", "D"), dates)


def _first_swapped(dates: np.ndarray, trusted: bool) -> int | None:
    """The first date whose day and month a spreadsheet has swapped, if swapping them back gives trading days."""
    if _in_order(dates) and (trusted or not 2 < len(dates) <= 12):
        return None
    months = dates.astype("M8[M]")
    year, month = np.divmod(months.astype(int), 12)
    day = (dates - months).astype(int) + 1
    mended = np.where(day <= 12, _calendar(year + 1970, day, month + 1), dates)
    if _in_order(dates):  # a month's first days then look monthly, but with the weekends' months missing
        telling = np.ptp(month) >= len(dates) or (day[0] > 1 and not np.is_busday(dates).all())
        suspect = np.ptp(day) == 0 and telling
    else:
        suspect = (day > 12).any()
    differs = mended != dates
    return int(differs.argmax()) if suspect and differs.any() and _in_order(mended) and _trading_days(mended) else None


def _fields(cells: Sequence[str]) -> tuple[np.ndarray, np.ndarray | None]:
    """Three numbers for each date, in the order printed; and its hour, if the stamps are in UTC.

    A month given by name is negative. A cell in another form than the rest has zeros.
    """
    hours = None
    if _UTC_HOUR.search(cells[0]) and all(found := list(map(_UTC_HOUR.search, cells))):
        hours = np.array([int(time[1]) + int(time[2]) / 60 for time in found if time])
    if _ISO_COLUMN.fullmatch("\n".join(cells) + "\n"):
        digits = np.array(cells, dtype="U10").view(np.int32).reshape(-1, 10) - ord("0")
        year, month, day = digits[:, :4] @ [1000, 100, 10, 1], digits[:, 5:7] @ [10, 1], digits[:, 8:] @ [10, 1]
        return np.column_stack([year, month, day]), hours
    cells = [_plain(cell) for cell in cells]
    sample = cells[:: len(cells) // 20 + 1]
    pattern = max(_FORMS, key=lambda form: sum(map(bool, map(form.fullmatch, sample))))
    matches = list(map(pattern.fullmatch, cells))
    texts = [text for match in matches for text in (match.groups() if match else ("0",) * pattern.groups)]
    if pattern in (_SERIAL, _UNIX):
        counts = np.array(texts, dtype=np.int64)
        if pattern is _UNIX:
            days, hours = counts.astype("M8[s]").astype("M8[D]"), counts % 86400 // 60 / 60
        else:
            days = np.datetime64("1899-12-30") + counts * _DAY
        return _fields(days.astype(str).tolist())[0] * np.array([[bool(match)] for match in matches]), hours
    numbers = {text: int(text) if text.isdecimal() else -_month(text.lower()) for text in set(texts)}
    return np.array([numbers[text] for text in texts]).reshape(-1, 3), hours


def _month(name: str) -> int:
    return _MONTH_OF.get(name[:4]) or _MONTH_OF.get(name[:3], 0)


def _calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """The dates, with NaT where there is no such day."""

    def build(year: np.ndarray) -> np.ndarray:
        first = ((year - 1970) * 12 + abs(month) - 1).astype("M8[M]")
        dates = first.astype("M8[D]") + (day - 1) * _DAY
        real = (abs(month) >= 1) & (abs(month) <= 12) & (dates.astype("M8[M]") == first) & (year >= 1000)
        return np.where(real, dates, np.datetime64("NaT", "D"))

    short = (year >= 0) & (year < 100)
    if not short.any():
        return build(year)
    year = np.where(short, year + 2000, year)
    future = short & (build(year) > np.datetime64("today") + _DAY)  # prices are never in the future
    return build(year - 100 * future)


def _in_order(dates: np.ndarray) -> bool:
    steps = np.diff(dates).astype(int)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _trading_days(dates: np.ndarray) -> bool:
    """No long gaps, and no weekends unless the run is too long to be the twelve months misread."""
    days = np.unique(dates)
    return bool(np.diff(days).astype(int).max(initial=0) <= 14 and (len(days) > 12 or np.is_busday(days).all()))
