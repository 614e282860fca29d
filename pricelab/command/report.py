"""The HTML reports: each one file, which opens offline and asks for nothing."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pricelab.command import contents, summary
from pricelab.command.executed import Executed
from pricelab.command.installed import number_of, versions
from pricelab.command.plots import Plot, Strip
from pricelab.options import DEFAULTS
from pricelab.prices.sources import Source
from pricelab.scores import wording
from pricelab.studies import STUDIES, Claim, Study

if TYPE_CHECKING:
    import pandas as pd

_MAX_CHART_POINTS = 1500
_OWN = PackageLoader("pricelab.command")
_TEMPLATES = Environment(loader=_OWN, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_TEMPLATES.globals |= {"wording": wording, "summary": summary, "contents": contents, "Plot": Plot, "Strip": Strip}


def _render(template: str, settings: dict[str, Any], **values: Any) -> bytes:
    settings = settings | {"versions": ", ".join(f"{name} {number}" for name, number in versions().items())}
    return _TEMPLATES.get_template(template).render(settings=settings, **values).encode(errors="replace")


def for_source(
    results: dict[str, Any], reading: dict[str, str], notebooks: list[Executed], dates: dict[str, str]
) -> bytes:
    settings = {}
    for name, options in summary.options_of(results).items():
        basis, when = results["basis"][name], f"run on {dates[name]}, " if name in dates else ""
        settings[name] = f"{when}with {options}; {basis['rows']:,} rows, {basis['first']} to {basis['last']}"
    groups: dict[str, list[Study]] = {}
    for study in (study for study in STUDIES.values() if study.key in results):
        groups.setdefault(study.heading, []).append(study)
    shown = {
        name: [done for done in notebooks if number_of(done.filename) in study.notebooks and done.exhibits]
        for name, study in STUDIES.items()
    }
    if not any(shown.values()):  # notebook 09 is the prediction study, for Toyota
        shown["prediction"] = [done for done in notebooks if done.exhibits]
    texts = {
        name: _TEMPLATES.select_template([f"studies/{name}.html", "studies/other.html"]).module for name in STUDIES
    }
    return _render(
        "source.html", settings, results=results, reading=reading, groups=groups, shown=shown, texts=texts,
        notebooks=notebooks, mixture=summary.mixture_of(results),
        claims=[claim for done in notebooks for claim in done.claims.values()],
    )  # fmt: skip


def for_batch(rows: list[dict[str, Any]], claims: list[Claim]) -> bytes:
    statuses = Counter(row["status"] for row in rows)
    mixed = len({row["options"] for row in rows if "options" in row}) > 1
    groups: dict[str, list[Claim]] = {}
    for study in STUDIES.values():
        if own := [claim for claim in study.claims if claim in claims]:
            groups.setdefault(study.heading, []).extend(own)
    return _render("batch.html", {}, rows=rows, groups=groups, statuses=statuses, mixed=mixed)


def for_papers(
    claims: list[dict[str, str]],
    headlines: list[str],
    tally: Any,
    left_out: list[str],
    sources: dict[str, Source],
    notebooks: list[Executed],
) -> bytes:
    by_id = {claim["id"]: claim for claim in claims}
    return _render(
        "papers.html", {"options": "the defaults", "seed": DEFAULTS.seed},
        claims=claims, by_id=by_id, headlines=[by_id[key] for key in headlines],
        tally=tally.to_dict("index"), left_out=left_out, sources=sources, notebooks=notebooks,
    )  # fmt: skip


def render_forecast(
    result: dict[str, Any], closes: list[float], fan: list[list[float]], scored: dict[int, pd.DataFrame]
) -> bytes:
    """`scored` has the history's scored rows for each horizon."""
    charts = {horizon: _build_backtest_chart(rows) for horizon, rows in scored.items()}
    return _render(
        "forecast.html", {"prices": result["adjustment"]}, result=result, closes=closes, fan=fan, charts=charts
    )


def _build_backtest_chart(rows: pd.DataFrame) -> dict[str, Any]:
    """Every breach is drawn. Of the other days, a long history shows every `step`-th."""
    rows, step = rows.reset_index(drop=True), -(-len(rows) // _MAX_CHART_POINTS)
    sample, breaches = rows.iloc[::step], rows[rows["breached"] == "yes"]
    plot = Plot.around([0, len(rows) - 1], [*sample["actual"], *sample["quantile_0.01"], *breaches["actual"]])
    counted, overlapping = (breaches[breaches["counted"] == status] for status in ("yes", "overlapping"))
    return {
        "plot": plot,
        "step": step,
        "dates": {index: f"{rows['last_date'][index]:%Y-%m-%d}" for index in (0, len(rows) - 1)},
        "bound": plot.points(sample.index, sample["quantile_0.01"]),
        **{
            name: plot.points(part.index, part["actual"])
            for name, part in {"outcomes": sample, "counted": counted, "overlapping": overlapping}.items()
        },
    }


def for_forecasts(rows: list[dict[str, Any]]) -> bytes:
    return _render("forecasts.html", {}, rows=rows)
