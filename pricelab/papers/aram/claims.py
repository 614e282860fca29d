"""Our measurement of each claim in Aram (2022), a function for each of notebooks 01 to 04."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from pricelab.options import Options
from pricelab.papers.aram import study
from pricelab.papers.aram.published import simulators
from pricelab.papers.aram.simulators import BirthDeath, Events, NormalWalk, Simulator, rate_above_least
from pricelab.papers.aram.study import MEANT, MODEL_1, PRINTED
from pricelab.papers.aram.year import Year, calendar_years
from pricelab.papers.aram.years import distance_ratios
from pricelab.papers.ledger import Breadth, Measured, Measurements, count_of, published_settings
from pricelab.prices.history import History, load_prices
from pricelab.scores.shape import shape_test
from pricelab.scores.wording import in_words

# The paper averages 100 paths in 10 bins. We take 3,000, so that nearly all the noise is on its side.
_THEIR_PATHS, _OUR_PATHS = 100, 3000


def table_1_prices(year: Year) -> pd.Series:
    """Table 1 matches with one more opening price than the rest of the paper: an inferred setting."""
    return pd.concat([year.prices, year.following.iloc[:1]]) if year.paper else year.prices


def _has_shape(sample: np.ndarray, family: str, seed: int) -> Measured:
    p_value = shape_test(sample, family, seed)["p-value"]
    return Measured(bool(p_value >= 0.05), f"Bootstrapped Kolmogorov-Smirnov p = {p_value:.3f}")


def _keeps_trend(model: Simulator, year: Year, seed: int) -> Measured:
    drift = model.simulate(year.prices.iloc[-1], len(year.moves), _OUR_PATHS, seed).drift
    actual = year.moves.sum()
    evidence = f"{drift:+.0f} a year against {actual:+.0f}; within 25% counts as kept"
    return Measured(bool(abs(drift / actual - 1) < 0.25), evidence)


def moves(year: Year, options: Options) -> Measurements:
    walk = NormalWalk.fit(year.prices)
    calendar = NormalWalk.fit(load_prices("apple", "2016-01-01", "2016-12-31")["open"])
    same_sd = abs(calendar.sd / published_settings("apple")["model_1"]["sd"] - 1) < 0.05
    return {
        "aram-year": Measured(same_sd, f"Calendar 2016 has mean {calendar.mean:.3f} and sd {calendar.sd:.3f}"),
        "aram-days": Measured(len(year.prices)),
        "aram-move-mean": Measured(walk.mean),
        "aram-move-sd": Measured(walk.sd),
        "aram-moves-normal": _has_shape(year.moves.to_numpy(), "normal", options.seed),
    }


def random_walk(year: Year, options: Options) -> Measurements:
    return {"aram-model-1-trend": _keeps_trend(simulators(year)[MODEL_1], year, options.seed)}


def birth_death(year: Year, options: Options) -> Measurements:
    chain, events = BirthDeath.fit(year.prices), Events.of(year.prices)
    trend = _keeps_trend(simulators(year)[PRINTED], year, options.seed)
    found = {
        "aram-birth-rate": Measured(chain.birth_rate),
        "aram-death-rate": Measured(chain.death_rate),
        "aram-model-2-trend": replace(trend, value=not trend.value),
    }
    for kind, sizes, gaps in (("rise", events.rises, events.rise_gaps), ("fall", events.falls, events.fall_gaps)):
        found |= {
            f"aram-{kind}-gap": Measured(float(gaps.mean())),
            f"aram-{kind}-gaps-exponential": _has_shape(gaps, "exponential", options.seed),
            f"aram-{kind}-gaps-geometric": _has_shape(gaps, "geometric", options.seed),
            f"aram-{kind}-mean": Measured(float(sizes.mean())),
            f"aram-{kind}-rate": Measured(rate_above_least(sizes)),
            f"aram-{kind}s-exponential": _has_shape(sizes, "exponential", options.seed),
        }
    return found


def information(year: Year, options: Options) -> Measurements:
    models, prices, many = (simulators(year), table_1_prices(year), Options(seed=options.seed, paths=_OUR_PATHS))
    actual = study.price_information(prices).iloc[0]
    found = {
        "aram-entropy": Measured(actual["entropy, bits"]),
        "aram-mi-bits": Measured(actual["MI, bits"]),
        "aram-mi-nats": Measured(actual["MI, nats"]),
    }
    means, beyond_chance = [], []
    for number, name in ((1, MODEL_1), (2, PRINTED)):
        paths = study.path_information(models[name], prices, many)
        error = paths.std() * np.sqrt(1 / _THEIR_PATHS + 1 / _OUR_PATHS)
        for key, column in (("entropy", "entropy, bits"), ("mi", "MI, nats")):
            found[f"aram-model-{number}-{key}"] = Measured(paths[column].mean(), standard_error=error[column])
        of_moves = study.move_information(models[name], year.prices, many)
        simulated = of_moves["simulated"]
        found[f"aram-model-{number}-move-mi"] = Measured(simulated.mean(), standard_error=simulated.std())
        means.append(paths.mean())
        beyond_chance.append(simulated - of_moves["shuffled"])
    (h1, h2), (i1, i2) = ([mean[column] for mean in means] for column in ("entropy, bits", "MI, nats"))
    entropies = f"Prices {actual['entropy, bits']:.3f}, model 1 {h1:.3f}, model 2 {h2:.3f}"
    informations = f"Prices {actual['MI, nats']:.3f}, model 1 {i1:.3f}, model 2 {i2:.3f}"
    lead = beyond_chance[1] - beyond_chance[0]
    distance = study.move_distances(year.prices, models, options.seed)["Wasserstein"]
    gap = study.model_2_gap(year.prices, options.seed)
    doubt = {PRINTED: "", MEANT: f"; one year leaves the gain between {gap.low:z.1f}% and {gap.high:z.1f}%"}
    return found | {
        "aram-entropy-higher": Measured(bool(min(h1, h2) > actual["entropy, bits"]), entropies),
        "aram-entropy-order": Measured(bool(h2 > h1), entropies),
        "aram-mi-lower": Measured(bool(max(i1, i2) < actual["MI, nats"]), informations),
        "aram-mi-order": Measured(bool(i2 < i1), informations),
        "aram-closer-by-mi": Measured(_leads(lead), f"Beyond shuffled moves, model 2 leads by {lead.mean():z.3f} nats"),
        **{
            f"aram-closer-as-{key}": Measured(
                bool(distance[name] < distance[MODEL_1]),
                f"Wasserstein distance {distance[name]:.2f} against model 1's {distance[MODEL_1]:.2f}{doubt[name]}",
                interval=f"gain {in_words(gap.as_dict())}" if name == MEANT else "",
            )
            for key, name in (("printed", PRINTED), ("meant", MEANT))
        },
    }


def everything(year: Year, options: Options) -> Measurements:
    return moves(year, options) | random_walk(year, options) | birth_death(year, options) | information(year, options)


def _closer_by_mi(year: Year, name: str, seed: int) -> bool:
    models, options = simulators(year), Options(seed=seed, paths=_OUR_PATHS)
    first, second = (study.move_information(models[one], year.prices, options) for one in (MODEL_1, name))
    return _leads(second["simulated"] - second["shuffled"] - first["simulated"] + first["shuffled"])


def _leads(lead: pd.Series) -> bool:
    return bool(lead.mean() > 3 * lead.sem())


def breadths(year: Year, history: History | None, seed: int = 0) -> dict[str, Breadth]:
    """For the claims that other readings, or the other years of `history`, bear on."""
    years, own = list(calendar_years(history).values()) if history else [], distance_ratios(year, seed)

    def periods(holds: Callable[[Year], object]) -> str:
        return count_of(list(map(bool, map(holds, years))), "years") if years else ""

    def normal(year: Year) -> object:
        return _has_shape(year.moves.to_numpy(), "normal", seed).value

    def closer(form: str) -> Breadth:
        ratios = {step: own[f"as {form}, {step}"] for step in ("by event", "by day")}
        best = min(ratios, key=ratios.__getitem__)
        by_year = periods(lambda year: distance_ratios(year, seed)[f"as {form}, by event"] < 1)
        favourable = f"{best}: {ratios[best]:.2f} times model 1's distance"
        return Breadth(count_of([ratio < 1 for ratio in ratios.values()]), by_year, favourable)

    by_mi = count_of([_closer_by_mi(year, name, seed) for name in (PRINTED, MEANT)])
    return {
        "aram-moves-normal": Breadth(count_of([bool(normal(year))]), periods(normal)),
        "aram-closer-by-mi": Breadth(by_mi, periods(lambda year: _closer_by_mi(year, PRINTED, seed))),
        **{f"aram-closer-as-{form}": closer(form) for form in ("printed", "meant")},
    }
