"""The second paper's study: do the networks predict tomorrow's price better than the baselines?"""

import timeit
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pricelab.options import DEFAULTS, Options
from pricelab.papers.kita.baselines import FAMILIES, Baselines, NoChange, fit_baselines
from pricelab.papers.kita.learning import choose_error_network, choose_network
from pricelab.papers.kita.network import Network
from pricelab.papers.kita.split import Split
from pricelab.scores.accuracy import price_accuracy
from pricelab.scores.comparison import ABSOLUTE_ERROR, Gap, gap_over_all, loss_gap

FIRST, SECOND = "network", "network with errors"


class Predictor(Protocol):
    def predict(self, returns: ArrayLike, /) -> np.ndarray: ...


def prices_by(split: Split, model: Predictor) -> np.ndarray:
    """P[t-1] exp(prediction / 100) for each test day."""
    days, eve = split.test_days, split.close.to_numpy()[-split.test_days - 1 : -1]
    needed = days + model.layout.warm_up if isinstance(model, Network) else len(split.returns)
    return eve * np.exp(model.predict(split.returns.to_numpy()[-needed:])[-days:] / 100)


def predicted_prices(split: Split, models: Mapping[str, Predictor]) -> pd.DataFrame:
    columns = {name: prices_by(split, model) for name, model in models.items()}
    return pd.DataFrame({"actual": split.close.iloc[-split.test_days :], **columns})


def accuracy_of(split: Split, models: Mapping[str, Predictor]) -> pd.DataFrame:
    """Each model's error in price over the test days, in the price's currency, and its correlation with them.

    >>> split = helpers.Page("prediction", "apple").window
    >>> list(helpers.accuracy_of(split, {"network": helpers.choose_network(split.train).best}))
    ['max', 'min', 'mean', 'corr']
    """
    return price_accuracy(predicted_prices(split, models))


def equal_width_accuracy(split: Split, network: Network) -> pd.DataFrame:
    """Networks learned in the same way on as many states: Ward's, and those of equal width."""
    reading, count = network.reading or DEFAULTS, len(network.states)
    both = {"Ward's states": "ward", "equal-width states": "equal-width"}
    each = {name: replace(reading, cuts=cuts, min_states=count, max_states=count) for name, cuts in both.items()}
    return accuracy_of(split, {name: choose_network(split.train, options).best for name, options in each.items()})


@dataclass(frozen=True, eq=False)
class PredictionStudy:
    """The fitted models of one series, frozen at the end of training. Errors are in currency, gains in percent.

    >>> split = helpers.Page("prediction", "apple").window
    >>> first = helpers.choose_network(split.train).best
    >>> helpers.PredictionStudy(split, first, first, helpers.fit_baselines(split.train)).claims()["errors help"].gain
    0.0
    """

    split: Split
    first: Network
    second: Network
    baselines: Baselines

    def models(self) -> dict[str, Predictor]:
        return {"no change": NoChange(), **self.baselines.chosen(), FIRST: self.first, SECOND: self.second}

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return predicted_prices(self.split, self.models())

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        return price_accuracy(self.predictions)

    def table(self) -> pd.DataFrame:
        """The accuracy, with each baseline's order in its name."""
        names = {name: f"{name}({','.join(map(str, fit.order))})" for name, fit in self.baselines.chosen().items()}
        return self.accuracy.rename(index=names).rename_axis("model")

    def claims(self) -> dict[str, Gap]:
        """The paper's claims in words, as gains in mean absolute error."""
        errors = self.predictions.sub(self.predictions["actual"], axis=0).abs()

        def over(rival: str) -> Gap:
            return loss_gap(errors[SECOND], errors[rival], loss_name=ABSOLUTE_ERROR)

        return {
            "network beats baselines": gap_over_all([over(family) for family in FAMILIES]),
            "network beats no change": over("no change"),
            "errors help": over(FIRST),
        }

    @property
    def files(self) -> dict[str, str]:
        return {"predictions.csv": self.predictions.to_csv(lineterminator="\n")}

    def results(self) -> dict[str, Any]:
        """The `prediction` part of results.json."""
        accuracy = self.accuracy.to_dict(orient="index")
        for name, fit in self.baselines.chosen().items():
            accuracy[name] = {"order": fit.order, **accuracy[name]}
        train, test = self.split.train.index, self.split.test.index
        return {
            "first": f"{train[0]:%Y-%m-%d}",
            "train_end": f"{train[-1]:%Y-%m-%d}",
            "last": f"{test[-1]:%Y-%m-%d}",
            "train_days": self.split.train_days,
            "test_days": self.split.test_days,
            "states": len(self.first.states),
            "edges": self.first.states.edges.tolist(),
            "parents": self.first.parent_lags(),
            "error_states": len(self.second.layout.error_states or ()),
            "error_parents": self.second.parent_lags("e"),
            "second_network_parents": self.second.parent_lags("r"),
            "undecided_days": {
                FIRST: self.first.undecided(self.split.returns, len(test)),
                SECOND: self.second.undecided(self.split.returns, len(test)),
            },
            "accuracy": accuracy,
            "claims": {name: gap.as_dict() for name, gap in self.claims().items()},
        }


def prediction_study(split: Split, options: Options = DEFAULTS, baselines: Baselines | None = None) -> PredictionStudy:
    """The steps of notebooks 05 to 08 in one call. `baselines` saves refitting them for the same days."""
    first = choose_network(split.train, options).best
    second = choose_error_network(split.train, first, options).best
    return PredictionStudy(split, first, second, baselines or fit_baselines(split.train))


def cost_table(split: Split, networks: Mapping[str, Network]) -> pd.DataFrame:
    """The K2 scores and seconds to search each whole network, and the seconds to predict the test days.

    >>> split = helpers.Page("prediction", "apple").window
    >>> helpers.cost_table(split, {"network": helpers.choose_network(split.train).best})["K2 scores"].item()
    66
    """
    rows = {}
    for name, network in networks.items():
        predict = partial(network.predict, split.returns.to_numpy()[-split.test_days - network.layout.warm_up :])
        seconds = [min(timeit.repeat(step, number=1, repeat=5)) for step in (network.searches, predict)]
        rows[name] = (sum(len(found.steps) for found in network.searches()), *seconds)
    return pd.DataFrame.from_dict(rows, orient="index", columns=["K2 scores", "search, seconds", "prediction, seconds"])
