"""A panel for each study, over the same steps as the other notebooks. Each redraws only when its own inputs change."""

from functools import lru_cache
from html import escape
from typing import Any

import ipywidgets as w
import numpy as np

from helpers import figures
from helpers.figures.chart import BLUE, Chart
from helpers.tables import Table
from pricelab.errors import InputError
from pricelab.forecasting.days import latest_days, walk_forward_days
from pricelab.forecasting.models import OURS, BuiltIn
from pricelab.forecasting.models.volatility_network import VolatilityNetwork, fit_network
from pricelab.forecasting.others import with_news
from pricelab.forecasting.refits import MAX_TRAINING
from pricelab.forecasting.tomorrow import risk_of
from pricelab.forecasting.walkforward import choose_anchored_start, walk_history
from pricelab.options import DEFAULTS, Options
from pricelab.papers.aram.published import simulators
from pricelab.papers.aram.simulators import Paths
from pricelab.papers.aram.study import MEANT, MODEL_1
from pricelab.papers.kita.baselines import Baselines, fit_baselines
from pricelab.papers.kita.network import Network
from pricelab.papers.kita.study import prediction_study
from pricelab.prices.history import History
from pricelab.prices.returns import log_returns
from pricelab.scores.comparison import gap_table
from pricelab.scores.wording import OVERNIGHT, breaches_in_words, risk_in_words
from pricelab.studies import STUDIES

ROW = {"flex_flow": "row wrap"}
_PATHS = 1000


@lru_cache(maxsize=4)
def _baselines(training: bytes) -> Baselines:
    return fit_baselines(np.frombuffer(training))


@lru_cache(maxsize=4)
def _ours(history: History, last: Any) -> VolatilityNetwork:
    """Fitted to the days up to `last`."""
    return fit_network(latest_days(with_news(history)).loc[:last].iloc[-MAX_TRAINING - 1 :], DEFAULTS)


@lru_cache(maxsize=4)
def _record(history: History) -> dict[str, Any]:
    returns = log_returns(walk_forward_days(history)["close"])
    start = returns.index[choose_anchored_start(returns, 1)]  # as in `pricelab forecast`
    return walk_history(history, [BuiltIn(OURS, DEFAULTS)], [1], start)[1].results()


class Picture(w.HTML):
    chart: Chart

    def show(self, chart: Chart) -> None:
        self.chart = chart
        self.value = f"<img src='data:image/png;base64,{chart.png()}' alt='{escape(chart.alt)}'>"


class Panel(w.VBox):
    study: str
    _drawn: object = None

    def __init__(self, *parts: w.Widget) -> None:
        super().__init__([w.HTML(f"<h3>{STUDIES[self.study].heading}</h3>"), *parts])

    def refresh(self, history: History, options: Options, horizon: int) -> None:
        if (inputs := (history, self.reads(options, horizon))) != self._drawn:
            self.draw(history, options, horizon)
            self._drawn = inputs

    def reads(self, options: Options, horizon: int) -> object:
        raise NotImplementedError

    def draw(self, history: History, options: Options, horizon: int) -> None:
        raise NotImplementedError


class Risk(Panel):
    study = "walk-forward"

    def __init__(self) -> None:
        self.text = w.HTML()
        super().__init__(self.text)

    def reads(self, options: Options, horizon: int) -> object:
        return horizon

    def draw(self, history: History, options: Options, horizon: int) -> None:
        STUDIES[self.study].window(history, options)
        found = _record(history)
        tomorrow, fitted = found["tomorrow"], _ours(history, history.trading().index[-1])
        past, light = fitted.training.rows, tomorrow["traffic_light"]
        lines = [[f"After {tomorrow['last_date']}.", *risk_in_words(tomorrow)]]
        lines.append([
            f"Over {found['days']:,} days from {found['first']}, that value at risk was",
            f"{breaches_in_words(tomorrow['breached'])}. In the last year it was breached on {light['breaches']},",
            f"which Basel's traffic light calls {light['zone']}.",
        ])  # fmt: skip
        if 1 < horizon <= len(past) // 2:
            lines.append(risk_in_words(risk_of(fitted(past, 1, horizon), past["close"].iloc[-1]), horizon))
        if "others" in found:
            lines.append([*found["others"]["notes"], OVERNIGHT])
        self.text.value = "".join(f"<p>{escape(' '.join(line))}</p>" for line in lines)


class Fans(Panel):
    study = "simulation"

    def __init__(self) -> None:
        self.picture, self.note = Picture(), w.HTML()
        super().__init__(self.picture, self.note)

    def reads(self, options: Options, horizon: int) -> object:
        return options.seed, horizon

    def draw(self, history: History, options: Options, horizon: int) -> None:
        year = STUDIES[self.study].window(history, options)
        models, last = simulators(year), year.prices.iloc[-1]
        names = {MODEL_1: "its normal simulator", MEANT: "its birth-death simulator"}
        paths = {shown: models[name].simulate(last, horizon, _PATHS, options.seed) for name, shown in names.items()}
        try:
            fitted, self.note.value = _ours(history, year.prices.index[-1]), ""
            ours = fitted.paths(fitted.training.rows, horizon, _PATHS, np.random.default_rng(options.seed))
            paths["our model"] = Paths(ours * last / ours[0, 0], horizon)  # the paper's start from the last open
        except InputError as error:
            self.note.value = f"<p>Our model's fan is left out. {escape(str(error))}</p>"
        self.picture.show(figures.futures(year.prices, paths, year.following))


class Prediction(Panel):
    study = "prediction"
    network: Network

    def __init__(self) -> None:
        self.graph, self.states, self.accuracy, self.tomorrow = Picture(), Picture(), w.HTML(), w.HTML()
        self.evidence = w.HBox(layout=ROW)
        super().__init__(self.graph, self.states, self.accuracy, self.evidence, self.tomorrow)

    def reads(self, options: Options, horizon: int) -> object:
        return STUDIES[self.study].reads(options.changed()) | {"seed": 0}  # which moves nothing shown here

    def draw(self, history: History, options: Options, horizon: int) -> None:
        split = STUDIES[self.study].window(history, options)
        study = prediction_study(split, options, _baselines(split.train.to_numpy().tobytes()))
        self.states.show(figures.return_states(split.train, study.first.states))
        self.graph.show(figures.networks({"": study.first}))
        first, last = split.test.index[[0, -1]]
        accuracy = Table(study.table(), f"Error in price over {split.test_days} test days, {first:%F} to {last:%F}")
        claims = Table(gap_table(study.claims()), "Does the paper hold here?")
        self.accuracy.value = f"<div class='tables'>{accuracy.html()}{claims.html()}</div>"
        self.network = network = study.first
        choices = [(f"state {at + 1} ({centre:+.2f}%)", at) for at, centre in enumerate(network.states.centres)]
        menus = []
        for lag in network.parent_lags()[::-1]:  # oldest first, as in the network's table
            latest = int(network.states.of(split.returns.iloc[-lag]))
            label = "yesterday" if lag == 1 else f"{lag} days ago"
            menus.append(w.Dropdown(options=choices, value=latest, description=label))
            menus[-1].observe(self._forecast, "value")
        self.evidence.children = menus
        self._forecast()

    def _forecast(self, _: Any = None) -> None:
        states, row = self.network.states, 0
        for menu in self.evidence.children:
            row = row * len(states) + menu.value
        bars = "".join(
            f"<tr><td>{centre:+.2f}%</td><td>{p:.1%}</td>"
            f"<td><div style='background:{BLUE};height:1em;width:{p * 400:.0f}px'></div></td></tr>"
            for centre, p in zip(states.centres, self.network.probabilities[row], strict=True)
        )
        seen = self.network.counts[row].sum()
        unseen = "training never saw this, so these are the overall shares"
        basis = f"from {seen:,} training days like this" if seen else unseen
        basis = basis if self.evidence.children else "the network has no parents, so past days change nothing"
        self.tomorrow.value = f"<p><b>The next day's return</b> ({basis})</p><table>{bars}</table>"
