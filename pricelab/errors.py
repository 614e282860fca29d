"""The errors that are a user's to fix. Their text is a sentence, shown without a traceback."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A source, an option or a series that cannot be used.

    >>> issubclass(helpers.InputError, ValueError)
    True
    """

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback. The cell still fails."""
        return [str(self)]


class NoDataError(InputError):
    """A series that is not on this machine and cannot be downloaded."""


class AmbiguousSymbolError(InputError):
    """A table with several series, of which none was selected. `symbols` selects each in turn."""

    def __init__(self, message: str, symbols: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.symbols = list(symbols)


@contextmanager
def prefix_errors(prefix: str) -> Iterator[None]:
    """Start the message of any `InputError` with `prefix`, such as a file and a line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}: {error}") from None


def one_of[T](value: T, choices: Iterable[T], what: str) -> T:
    """The value, if it is among the choices. A misspelt name must never fall through to some default."""
    known = list(choices)
    if not isinstance(value, Hashable) or value not in known:
        raise InputError(f"{what} is one of {', '.join(map(repr, known))}, not {value!r}.")
    return value
