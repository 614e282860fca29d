"""A batch's answer to "does the paper hold here?": a row for each source."""

import csv
import io
from collections.abc import Container
from typing import Any

from pricelab.options import as_words
from pricelab.scores.wording import has_values, verdict_of
from pricelab.spreadsheets import escape_formula
from pricelab.studies import STUDIES, Claim

_LOSSES = ("value_at_risk", "expected_shortfall")
_BOUNDS = ("gain", "low", "high")


def findings(results: dict[str, Any]) -> list[tuple[Claim, dict[str, Any]]]:
    """The claims that a results.json judges, each with its gain, interval and verdict."""
    ran = [(study.claims, results[study.key]["claims"]) for study in STUDIES.values() if study.key in results]
    return [(claim, gaps[claim.name]) for claims, gaps in ran for claim in claims if claim.name in gaps]


def gap_in(row: dict[str, Any], claim: Claim) -> dict[str, Any]:
    """A claim's four columns, as results.json holds them."""
    return {"verdict": row[claim.column], **{bound: row[f"{claim.column}_{bound}"] for bound in _BOUNDS}}


def gains_by_verdict(rows: list[dict[str, Any]], claim: Claim) -> dict[str, list[float | None]]:
    gains: dict[str, list[float | None]] = {}
    for gap in (gap_in(row, claim) for row in rows if claim.column in row):
        gains.setdefault(verdict_of(gap), []).append(gap["gain"])
    return gains


def claims_of(studies: Container[str], rows: list[dict[str, Any]]) -> list[Claim]:
    claims = (claim for name, study in STUDIES.items() if name in studies for claim in study.claims)
    return [claim for claim in claims if claim.always or any(claim.column in row for row in rows)]


def options_of(results: dict[str, Any]) -> dict[str, str]:
    """Each study's options. They lack their dashes, which a spreadsheet would take for a formula."""
    typed = {name: [word.lstrip("-") for word in as_words(one["options"])] for name, one in results["basis"].items()}
    return {study: ", ".join(words) or "the defaults" for study, words in typed.items()}


def mixture_of(results: dict[str, Any]) -> str:
    """A warning, if no one command could have given all these studies."""
    bases = results["basis"]
    if len({basis["sha256"] for basis in bases.values()}) > 1:
        return "Its studies were run on different versions of the prices."
    together = {name: value for basis in bases.values() for name, value in basis["options"].items()}
    if any(STUDIES[study].reads(together) != basis["options"] for study, basis in bases.items()):
        return "Its studies were run with different options."
    return ""


def _one_or_each(by_study: dict[str, str]) -> str:
    texts = set(by_study.values())
    return texts.pop() if len(texts) == 1 else "; ".join(f"{study}: {text}" for study, text in by_study.items())


def row_of(results: dict[str, Any], studies: tuple[str, ...], dates: dict[str, str]) -> dict[str, Any]:
    """The status is that of the `studies` asked for. The claims are all that the folder holds."""
    refused = {study: reason for study, reason in results["refused"].items() if study in studies}
    row: dict[str, Any] = {
        "status": "failed" if len(refused) == len(studies) else "partial" if refused else "ok",
        "message": " ".join(filter(None, [*refused.values(), mixture_of(results)])),
        "options": _one_or_each(options_of(results)),
        "date": _one_or_each(dates),
        "studies": list(results["basis"]),
    }
    if failed := [refit for name in studies for refit in results.get(STUDIES[name].key, {}).get("failed_refits", [])]:
        models = "; ".join(dict.fromkeys(refit["model"] for refit in failed))
        row["message"] = f"{row['message']} Refits that failed: {len(failed)} ({models}). See results.json.".lstrip()
    row |= {key: results[key] for key in ("rows", "first", "last")}
    if tomorrow := results.get("walk_forward", {}).get("tomorrow"):
        row |= {"risk": tomorrow["value_at_risk"]["0.01"]["percent"], "risk_after": tomorrow["last_date"]}
    row["with_others"] = "others" in results.get("walk_forward", {})
    for claim, gap in findings(results):
        row[claim.column] = gap["verdict"]
        row |= {f"{claim.column}_{bound}": gap[bound] and round(gap[bound], 4) for bound in _BOUNDS}
    return row


def as_csv(rows: list[dict[str, Any]], claims: list[Claim]) -> bytes:
    columns = ["source", "status", "message", "folder", "input", "rows", "first", "last"]
    columns += [claim.column + suffix for claim in claims for suffix in ("", *(f"_{bound}" for bound in _BOUNDS))]
    return csv_file(rows, [*columns, "options", "date"])


def csv_file(rows: list[dict[str, Any]], columns: list[str]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    writer.writerows({column: escape_formula(value) for column, value in row.items()} for row in rows)
    return text.getvalue().encode(errors="replace")


def _label_forecast(result: dict[str, Any]) -> str:
    """A portfolio is named by its file, or by its members and weights."""
    if result["title"] == result["source"] and "weights" in result:  # stored by release 0.2.0
        return ", ".join(f"{100 * weight:.4g}% {name}" for name, weight in result["weights"].items())
    return result["title" if "weights" in result else "source"]


def risk_rows(forecasts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each forecast and horizon. Losses are positive, in percent."""
    rows = []
    for found in forecasts:
        if "error" in found:
            rows.append(
                {
                    "source": found["source"],
                    "status": "failed",
                    "message": found["error"],
                    "folder": found.get("folder"),
                }
            )
        for horizon in found.get("asked", ()):
            risk = found["horizons"][str(horizon)]
            record = risk["track_record"]
            row = {key: found.get(key) for key in ("source", "last_date", "last_close", "folder", "title")} | {
                "label": _label_forecast(found),
                "horizon": horizon,
                "is_portfolio": "weights" in found,
                "status": "stale" if found["stale"] else "ok",
                "message": found["note"],
                "median": risk["quantiles"]["0.5"]["percent"],
                **{f"{kind}_{level}": loss["percent"] for kind in _LOSSES for level, loss in risk[kind].items()},
                "record_days": record["days"],
                "breached_0.01": record["breached"]["0.01"]["percent"],
                "shortfall_ratio": record["shortfall"]["ratio"],
                "skill_over_garch": record["skill_over_garch"]["gain"],
                "traffic_light": found["traffic_light"]["zone"],
            }
            if has_values(found):
                row |= {"value": found["value"], "currency": found["currency"]}
                row |= {
                    f"{kind}_{level}_amount": loss["amount"] for kind in _LOSSES for level, loss in risk[kind].items()
                }
            rows.append({key: float(f"{v:.8g}") if isinstance(v, float) else v for key, v in row.items()})
    return rows
