"""The exogenous sources of a command, and its warnings."""

import sys

from tqdm import tqdm

from pricelab.command.series import locate_sources
from pricelab.command.workers import ClusterLostError
from pricelab.options import Options
from pricelab.prices.sources import Source, at_hand, fetch


def fetch_others(options: Options) -> dict[str, Source]:
    """The sources of --with. Every job needs them, so a fault in one stops the command before it starts."""
    if not options.others:
        return {}
    from pricelab.forecasting.others import few_enough, read_other

    sources = {ticker: fetch(text) for ticker, text in few_enough(locate_sources(options.others)).items()}
    with at_hand(sources):
        for ticker in sources:
            read_other(ticker, options)
    return sources


def warn(text: str) -> None:
    tqdm.write(text, sys.stderr)  # above the progress bar


def warn_of(source: str, message: str) -> None:
    warn(message if message.startswith(source) else f"{source}: {message}")


def warn_of_loss(error: ClusterLostError) -> str:
    """Returns the reason to give for each source that was not reached."""
    warn(f"pricelab: {error} What is finished is kept, and the same command goes on from here.")
    return f"Not run. {error}"
