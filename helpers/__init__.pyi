from helpers import figures
from helpers.explorer.controls import Explorer
from helpers.page import Page
from helpers.tables import claim_table, literal, say, table
from pricelab.errors import InputError
from pricelab.forecasting.directions import directions
from pricelab.forecasting.markets import compare_markets
from pricelab.forecasting.models import DEFAULT_MODELS, MODELS
from pricelab.forecasting.tomorrow import fit_model, next_day, simulate
from pricelab.forecasting.walkforward import CONTEST, walk_forward
from pricelab.options import Options
from pricelab.papers.aram.information import entropy, mutual_information
from pricelab.papers.aram.simulators import BirthDeath, NormalWalk
from pricelab.papers.kita.ar_arch import arch_grid
from pricelab.papers.kita.arma import arma_grid
from pricelab.papers.kita.baselines import fit_baselines
from pricelab.papers.kita.learning import choose_error_network, choose_network
from pricelab.papers.kita.network import Layout, given_network
from pricelab.papers.kita.pgmpy_model import query
from pricelab.papers.kita.readings import readings
from pricelab.papers.kita.states import ward_states
from pricelab.papers.kita.study import PredictionStudy, accuracy_of, cost_table
from pricelab.papers.ledger import tally
from pricelab.papers.verdicts import judge_papers
from pricelab.portfolios.api import compute_risk_contributions, portfolio
from pricelab.prices.history import load_prices
from pricelab.prices.returns import log_returns
from pricelab.scores.comparison import gap_table, share_reaching, window_gains
from pricelab.scores.distribution import LEVELS
from pricelab.scores.shape import shape_test

__all__ = [
    "BirthDeath", "CONTEST", "DEFAULT_MODELS", "Explorer", "InputError", "LEVELS", "Layout", "MODELS", "NormalWalk",
    "Options", "Page", "PredictionStudy", "accuracy_of", "arch_grid", "arma_grid", "choose_error_network",
    "choose_network", "claim_table", "compare_markets", "compute_risk_contributions", "cost_table", "directions",
    "entropy", "figures", "fit_baselines", "fit_model", "gap_table", "given_network", "judge_papers", "literal",
    "load_prices", "log_returns", "mutual_information", "next_day", "portfolio", "query", "readings", "say",
    "shape_test", "share_reaching", "simulate", "table", "tally", "walk_forward", "ward_states", "window_gains",
]  # fmt: skip
