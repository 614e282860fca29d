"""The paper's models with the settings that it prints."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from pricelab.papers.kita.baselines import Baselines
from pricelab.papers.kita.network import Layout, Network, given_network
from pricelab.papers.kita.states import states_from_edges
from pricelab.papers.kita.study import Predictor
from pricelab.papers.ledger import published_settings


def networks(series: str, train: ArrayLike) -> tuple[Network, Network]:
    """Both networks with the published edges and parents, their tables counted from `train`."""
    printed = published_settings(series)
    first = given_network(train, Layout(states_from_edges(train, printed["edges"])), printed["parents"])
    error_states = states_from_edges(first.errors(train), printed["error_edges"])
    layout = Layout(first.states, first=first, error_states=error_states)
    return first, given_network(train, layout, printed["parents"], printed["error_parents"])


def models(series: str, train: ArrayLike, baselines: Baselines) -> Mapping[str, Predictor]:
    """The baselines at the published orders, and the published structures."""
    orders = published_settings(series)["orders"].items()
    fits = {f"{name}({','.join(map(str, order))})": baselines.fits[name][tuple(order)] for name, order in orders}
    first, second = networks(series, train)
    usable = {name: fit for name, fit in fits.items() if fit.usable}
    return {**usable, "published network": first, "published network with errors": second}
