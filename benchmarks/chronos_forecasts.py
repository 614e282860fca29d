"""Chronos-2's next-day quantiles, with no training on these series. It runs in an environment of its own.

`python benchmarks/chronos_forecasts.py IN.npy OUT.npz` takes a row of past returns for each forecast.
"""

import sys

import numpy as np

if __name__ == "__main__":
    from chronos import BaseChronosPipeline

    model = BaseChronosPipeline.from_pretrained("amazon/chronos-2")
    levels, contexts = list(model.quantiles), np.load(sys.argv[1]).astype(np.float32)[:, None]
    quantiles, _ = model.predict_quantiles(contexts, prediction_length=1, quantile_levels=levels, batch_size=32)
    np.savez(sys.argv[2], levels=levels, quantiles=[one.numpy().ravel() for one in quantiles])
