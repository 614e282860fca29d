"""What `pricelab forecast` was asked for, and the identity under which each history is stored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pricelab.command.series import SeriesRequest, locate_sources
from pricelab.command.store import FORECASTS
from pricelab.options import Options
from pricelab.prices.sources import identify, locate

if TYPE_CHECKING:
    from pricelab.portfolios.holdings import Holdings

PORTFOLIO = "portfolio"
_MAX_TITLED_MEMBERS = 6


@dataclass(frozen=True)
class ForecastRequest:
    """One `series`, or the portfolio of some `holdings`.

    `owner` is what makes it the same history from one day to the next. Stored manifests hold that text.
    """

    name: str
    directory_name: str
    owner: str
    options: Options = field(compare=False)
    series: SeriesRequest | None = field(default=None, compare=False)
    holdings: Holdings | None = field(default=None, compare=False)

    @classmethod
    def from_series(cls, series: SeriesRequest) -> ForecastRequest:
        identity = [[series.location], series.key[1]]
        return cls._create(series.name, series.directory_name, identity, series.options, series=series)

    @classmethod
    def from_weights(
        cls, members: Sequence[SeriesRequest], weights: Sequence[float], options: Options, currency: str | None
    ) -> ForecastRequest:
        from pricelab.portfolios.holdings import Holdings, Position
        from pricelab.portfolios.weights import check_member_count, make_names_unique, validate_weights

        check_member_count(len(members))
        names = make_names_unique([member.name for member in members])
        validate_weights(weights, names)
        positions = tuple(
            Position(name, member.location, member.options, weight, origin=name)
            for name, member, weight in zip(names, members, weights, strict=True)
        )
        parts = [f"{100 * position.amount:.4g}% {position.name}" for position in positions if position.amount]
        more = f" and {len(parts) - _MAX_TITLED_MEMBERS:,} more" * (len(parts) > _MAX_TITLED_MEMBERS)
        holdings = Holdings(", ".join(parts[:_MAX_TITLED_MEMBERS]) + more, positions, currency)
        selections = {member.options.selection for member in members}
        common = selections.pop() if len(selections) == 1 else ""
        keys = [member.location if common else "#".join(filter(None, member.key)) for member in members]
        identity = [sorted(zip(keys, weights, strict=True)), common.casefold()]
        return cls._create(PORTFOLIO, "-".join(filter(None, [PORTFOLIO, common])), identity, options, holdings=holdings)

    @classmethod
    def from_holdings_file(cls, path: Path, options: Options, currency: str | None) -> ForecastRequest:
        from pricelab.portfolios.holdings import read_holdings

        holdings = read_holdings(path, options, currency)
        return cls._create(path.stem, path.stem, ["holdings", locate(str(path.absolute()))], options, holdings=holdings)

    @classmethod
    def _create(cls, name: str, stem: str, identity: list[Any], options: Options, **subject: Any) -> ForecastRequest:
        others = locate_sources(options.others)
        directory_name = "-".join([stem, *(f"with-{identify(location)[1]}" for location in others)])
        return cls(name, directory_name, f"{FORECASTS}: {json.dumps([*identity, *sorted(others)])}", options, **subject)

    def is_compatible(self, result: dict[str, Any]) -> bool:
        """Return whether a stored `result`, which is empty if it is lost, can have come from this request."""
        if not result or not self.holdings:
            return "weights" not in result
        weights = {position.name: position.amount for position in self.holdings.positions}
        return (
            result.get("weights") == weights if self.name == PORTFOLIO else result.get("title") == self.holdings.title
        )

    def to_failure(self, reason: str) -> dict[str, Any]:
        return {"source": self.name, "error": reason}
