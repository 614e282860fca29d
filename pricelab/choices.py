"""The ways to read each step of the second paper. A new reading is one function, and one entry here.

The functions are named and not imported, so that `pricelab --help` loads no numpy.
"""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from pricelab.errors import one_of

# The text allows it; it departs from the text; or it is left out of the grid, and looked at on its own.
ALLOWED, DEPARTURE, ASIDE = "allowed", "departure", "aside"
CHOICES = {  # the first of each is the default
    "cuts": {
        "ward": ("states:ward_tree", ALLOWED),
        "equal-count": ("states:equal_counts", DEPARTURE),
        "equal-width": ("states:equal_widths", DEPARTURE),
    },
    "search": {
        "one-pass": ("searches:oldest_first", ALLOWED),
        "newest-first": ("searches:newest_first", ALLOWED),
        "greedy": ("searches:greedy", DEPARTURE),
        "errors-last": ("searches:errors_last", ASIDE),
    },
    "score": {
        "k2": ("table_scores:k2", ALLOWED),
        "bdeu": ("table_scores:bdeu", DEPARTURE),
        "bic": ("table_scores:bic", DEPARTURE),
    },
    "predict": {
        "mode": ("predictions:mode", ALLOWED),
        "mean": ("predictions:mean", DEPARTURE),
        "lowest-mode": ("predictions:lowest_mode", ASIDE),
    },
}


def named(step: str, *standings: str) -> list[str]:
    return [name for name, (_, standing) in CHOICES[step].items() if standing in standings]


@cache
def chosen(step: str, name: str) -> Any:
    """The function behind a choice."""
    return resolve_name("pricelab.papers.kita." + CHOICES[step][one_of(name, CHOICES[step], f"The {step}")][0])
