"""What `pricelab prices` prints."""

import sys

import numpy as np

from pricelab.options import Options
from pricelab.prices.history import read_history
from pricelab.prices.sources import fetch


def print_prices(options: Options, source: str) -> None:
    history = read_history(fetch(source), options)
    prices = history.frame()
    # Twelve digits drop the noise that adjusting leaves; pandas' own writer is slower than the whole read.
    row = "%s" + ",%.12g" * prices.shape[1] + "\n"
    dates = np.datetime_as_string(prices.index.to_numpy(), "D").tolist()
    rows = "".join(row % values for values in zip(dates, *prices.to_numpy().T.tolist(), strict=True))
    sys.stdout.write(
        ",".join(f'"{name}"' if "," in name else name for name in ["date", *prices]) + "\n" + rows.replace("nan", "")
    )
    for label, text in history.summary().items():
        print(f"{label + ':':16}{text}", file=sys.stderr)
