"""The paper's models with the settings that it prints."""

from pricelab.papers.aram.simulators import BirthDeath, NormalWalk, Simulator
from pricelab.papers.aram.study import MEANT, MODEL_1, PRINTED
from pricelab.papers.aram.year import Year
from pricelab.papers.ledger import published_settings


def simulators(year: Year) -> dict[str, Simulator]:
    """On the paper's year, its printed parameters; on any other, its procedure. Then model 2 as meant."""
    meant = BirthDeath.fit(year.prices)
    if year.paper:
        printed = published_settings(year.paper)
        return {MODEL_1: NormalWalk(**printed["model_1"]), PRINTED: BirthDeath(**printed["model_2"]), MEANT: meant}
    return {MODEL_1: NormalWalk.fit(year.prices), PRINTED: BirthDeath.fit_as_printed(year.prices), MEANT: meant}
