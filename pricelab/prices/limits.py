"""How large a source may be."""

from pricelab.errors import InputError

MAX_BYTES = 100_000_000
MAX_ROWS = 500_000
SPARE_LINES = 1_000  # titles and footers


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the file is over the limit of {MAX_BYTES // 10**6} MB.")


def check_rows(count: int, spare: int = 0) -> None:
    if count > MAX_ROWS + spare:
        raise InputError(f"it is over the limit of {MAX_ROWS:,} rows.")
