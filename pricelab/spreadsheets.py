"""Text that must stay text when a spreadsheet opens a CSV file."""

import re

_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


def escape_formula[Value](value: Value) -> Value | str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate. Any other value is returned unchanged."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula and not _NUMBER.fullmatch(str(value)) else value
