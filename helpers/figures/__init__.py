"""The figures, all in one style. Each function returns a `Chart`, which shows itself in a notebook."""

from helpers.figures.aram import birth_death_chain, fans, gaps, information_of_moves, moves, one_path, prices, sizes
from helpers.figures.forecasts import bands, calibration, futures, lead_over_time, market_gaps, skill
from helpers.figures.graphs import networks, node_order, search_trace, volatility_network
from helpers.figures.kita import edge_spread, predicted_prices, published_against_ours, return_states, window_gains
from helpers.figures.readings import quarter_gains, specification_curve, year_ratios

__all__ = [
    "bands", "birth_death_chain", "calibration", "edge_spread", "fans", "futures", "gaps", "information_of_moves",
    "lead_over_time", "market_gaps", "moves", "networks", "node_order", "one_path", "predicted_prices", "prices",
    "published_against_ours", "quarter_gains", "return_states", "search_trace", "sizes", "skill", "specification_curve",
    "volatility_network", "window_gains", "year_ratios",
]  # fmt: skip
