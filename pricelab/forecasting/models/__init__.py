"""The table of built-in models. A new one is a file with a function fit(past, options), and an entry here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from pricelab.errors import InputError
from pricelab.forecasting.models.aram import fit_simulator
from pricelab.forecasting.models.garch import fit_garch
from pricelab.forecasting.models.historical import fit_historical
from pricelab.forecasting.models.kita import fit_baseline, fit_state_mixture
from pricelab.forecasting.models.volatility_network import fit_network
from pricelab.forecasting.protocol import Fitted
from pricelab.options import DEFAULTS, Options
from pricelab.papers.aram.simulators import BirthDeath, NormalWalk
from pricelab.papers.kita.baselines import FAMILIES

OURS, CLOSES_ONLY = "volatility network", "volatility network, closes only"
SCALE_ONLY, GARCH, FILTERED = "scale only", "gjr-garch-t", "filtered historical"
AR_GARCH, LINEAR = "ar-gjr-garch-t", "linear shift"
_FITTERS: dict[str, Callable[[pd.DataFrame, Options], Fitted]] = {
    "historical": fit_historical,
    "normal moves": partial(fit_simulator, NormalWalk),
    "birth-death": partial(fit_simulator, BirthDeath),
    "no change": partial(fit_baseline, None),
    **{family: partial(fit_baseline, family) for family in FAMILIES},
    "network": partial(fit_state_mixture, False),
    "network with errors": partial(fit_state_mixture, True),
    GARCH: fit_garch,
    FILTERED: partial(fit_garch, filtered=True),
    AR_GARCH: partial(fit_garch, lagged=True),
    SCALE_ONLY: partial(fit_network, linked=False, shifted=False),
    LINEAR: partial(fit_network, linked=False),
    CLOSES_ONLY: partial(fit_network, ranges=False),
    OURS: fit_network,
}
MODELS = tuple(_FITTERS)
DEFAULT_MODELS = tuple(name for name in MODELS if name not in ("MA", "ARMA", "ARCH", AR_GARCH, FILTERED, LINEAR))
MANY_DAY_MODELS = ("historical", "normal moves", "birth-death", GARCH, FILTERED, SCALE_ONLY, CLOSES_ONLY, OURS)


@dataclass(frozen=True)
class BuiltIn:
    name: str
    options: Options = DEFAULTS

    def __post_init__(self) -> None:
        if self.name not in _FITTERS:
            raise InputError(f"No model is called {self.name!r}. The models are: {'; '.join(MODELS)}.")

    def fit(self, past: pd.DataFrame) -> Fitted:
        return _FITTERS[self.name](past, self.options)
