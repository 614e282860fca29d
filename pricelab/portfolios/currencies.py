"""Which exchange rate each member needs."""

import re
from collections.abc import Sequence

from pricelab.errors import InputError

LOCAL = "local"  # as the base currency, it leaves exchange rates out
_MINOR_UNITS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ZAC": "ZAR", "ILA": "ILS"}  # each a hundredth
_MAX_LISTED = 5


def parse_currency(text: str) -> tuple[str, float]:
    """Return the ISO code, and the size of the quoted unit in it: `GBp` is 0.01 GBP. Empty text is unknown."""
    if code := _MINOR_UNITS.get(text) or _MINOR_UNITS.get(text.upper()):
        return code, 0.01
    if text and not re.fullmatch(r"[A-Za-z]{3}", text):
        raise InputError(f"the currency {text!r} is not a three-letter code such as USD, or GBp for pence.")
    return text.upper(), 1.0


def choose_base_currency(requested: str | None, codes: Sequence[str]) -> str:
    """Return `requested`, else the first known one of the members' `codes`, else an empty string."""
    if requested:
        return LOCAL if requested.lower() == LOCAL else parse_currency(requested)[0]
    return next(filter(None, codes), "")


def get_rate_ticker(code: str, base: str) -> str:
    """Return Yahoo's ticker for the price of `code` in `base`, or an empty string if no conversion is needed."""
    return f"{code}{base}=X" if code and base not in (code, LOCAL) else ""


def describe_missing_rate(ticker: str, error: InputError) -> InputError:
    return InputError(
        f"no exchange rate from {ticker[:3]} to {ticker[3:6]}. {error} Give a source of it in a holdings file's `fx` "
        "column, or --currency local to leave exchange rates out."
    )


def describe_currencies(base: str, unknown_names: Sequence[str]) -> list[str]:
    if base == LOCAL:
        return ["Each member counts in its own currency: exchange rates are left out."]
    if not unknown_names:
        return []
    names = ", ".join(unknown_names[:_MAX_LISTED])
    names += f" and {len(unknown_names) - _MAX_LISTED:,} more" * (len(unknown_names) > _MAX_LISTED)
    return [f"The currency of {names} is unknown, and is taken to be {base or 'the base currency'}."]
