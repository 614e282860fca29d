"""What `pricelab forecast` prints."""

import math
from pathlib import Path
from typing import Any

from pricelab.scores import wording

_MAX_PRINTED_ISSUED, _MAX_PRINTED_MEMBERS = 12, 25
_MONEY_COLUMNS = ("value_at_risk_0.01", "expected_shortfall_0.025")


def print_forecasts(results: list[dict[str, Any]], rows: list[dict[str, Any]], out: Path | None) -> None:
    """Describe one result in full, or tabulate several."""
    if len(results) == 1:
        _print_details(results[0])
    else:
        _print_table([row for row in rows if row["status"] != "failed"])
    for result in results:
        if "weights" in result:
            _print_contributions(result)
    if any(result.get("others") for result in results):
        print(f"\n{wording.OVERNIGHT}\nGJR-GARCH-t's record is without them.")
    print("\nThis describes risk. It is not trading advice.")
    if out:
        print("Open", out / "forecasts.html")


def _print_contributions(result: dict[str, Any]) -> None:
    has_values, rows = wording.has_values(result), wording.tabulate_contributions(result)
    print(f"\n{result['title']}: each member's share of risk, as its contribution to the expected shortfall")
    headings = ["weight", *["value"] * has_values, *(f"{days} day{'s' * (days > 1)}" for days in result["asked"])]
    if len(rows) > _MAX_PRINTED_MEMBERS + 2:
        omitted = f"and {len(rows) - 1 - _MAX_PRINTED_MEMBERS:,} more, which --json and the report list"
        rows[_MAX_PRINTED_MEMBERS:-1] = [(omitted, [""] * len(headings))]
    rows.insert(0, ("member", headings))
    widths = [2 + max(len(cells[column]) for _, cells in rows) for column in range(len(headings))]
    for name, cells in rows:
        print("".join(cell.rjust(width) for cell, width in zip(cells, widths, strict=True)), "", name)
    print(wording.PORTFOLIO_ASSUMPTIONS)


def _print_table(rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    print(f"{'':20}{'loss, %, that is passed':^26}{'mean loss, %':>14}   {'its record':-^46}")
    print(
        f"{'last close':12}{'days':>5}{'1 time in 100':>16}{'1 in 20':>10}{'worst 1 in 40':>17}"
        f"{'days':>9}{'1% passed':>11}{'mean loss':>11}  {'last year':14}source"
    )
    for row in rows:
        ratio = "–" if row["shortfall_ratio"] is None else f"{row['shortfall_ratio']:.2f}x"
        print(
            f"{row['last_date']:12}{row['horizon']:>5}"
            f"{row['value_at_risk_0.01']:>z16.2f}{row['value_at_risk_0.05']:>z10.2f}"
            f"{row['expected_shortfall_0.025']:>z17.2f}{row['record_days']:>9,}{row['breached_0.01']:>10.1f}%{ratio:>11}"
            f"  {row['traffic_light']:14}{row['label']}"
        )
    print("\nThese are the 1% and 5% value at risk and the 2.5% expected shortfall. A true record has 1.0% and 1.00x.")
    print("The last year's colour is Basel's traffic light, for one day.")
    for row in rows:
        if "value" in row:
            losses = [wording.format_money(row[f"{name}_amount"], row["currency"]) for name in _MONEY_COLUMNS]
            print(f"{row['label']}, {row['horizon']}-day: value at risk {losses[0]}, expected shortfall {losses[1]}.")
    for source, note in dict.fromkeys((row["label"], row["message"]) for row in rows if row["message"]):
        print(f"{source}: {note}")


def _print_horizon(result: dict[str, Any], risk: dict[str, Any]) -> None:
    """A series gets prices, and a portfolio of values gets money. A portfolio of weights gets neither."""
    has_values, is_series = wording.has_values(result), "weights" not in result
    print(f"\n{'chance of ending below':>24}{'change':>10}{'price' * is_series + 'in money' * has_values:>16}".rstrip())
    for level, quantile in risk["quantiles"].items():
        last = _format_price(quantile["price"], result) if is_series else ""
        last = wording.format_money(quantile["amount"], result["currency"]) if has_values else last
        print(f"{float(level):>24.0%}{quantile['percent']:>+9.2f}%{last:>16}".rstrip())
    print(f"\nChance of a rise: {risk['chance_of_rise']:.0%}")
    for kind in ("value_at_risk", "expected_shortfall"):
        for level, loss in risk[kind].items():
            money = f" ({_format_price(loss['per_share'], result)} a share)" if is_series else ""
            money = f" ({wording.format_money(loss['amount'], result['currency'])})" if has_values else money
            print(f"{100 * float(level):g}% {kind.replace('_', ' ')}: a loss of {loss['percent']:z.2f}%{money}")


def _format_price(price: float, result: dict[str, Any]) -> str:
    return f"{price:z,.{max(2, 3 - math.floor(math.log10(result['last_close'])))}f}"


def _describe_last_close(result: dict[str, Any]) -> str:
    age = f"{result['age_days']:,} days old"
    if "weights" not in result:
        close = _format_price(result["last_close"], result)
        return f"The last close, {close}, is {age}. Prices are {result['adjustment']}."
    value = wording.format_money(result["value"], result["currency"])
    basis = f" Percentages are of its {result['value_basis']}, {value}." * (wording.has_values(result))
    return f"The last close is {age}.{basis}"


def _print_details(result: dict[str, Any]) -> None:
    for index, horizon in enumerate(result["asked"]):
        risk, span = result["horizons"][str(horizon)], "trading day" if horizon == 1 else f"{horizon} trading days"
        print("\n" * bool(index) + f"{result['title']}: the {span} after {result['last_date']}")
        if not index:
            print(f"{_describe_last_close(result)}\n{result['note']}".strip())
        _print_horizon(result, risk)
        _print_track_record(risk["track_record"], result["model"], horizon)
    light = result["traffic_light"]
    print("  Basel's traffic light: {zone} (one-day breaches in the last {days} days: {breaches})".format(**light))
    for failure in result["track_record"]["failed_refits"]:
        print("  the refit of {model} on {day} failed, so {used} was used: {reason}".format(**failure))
    if "issued" in result:
        print(f"\nLatest issued forecasts:\n  {'after':12}{'days':>4}{'1% value at risk':>18}  outcome")
        for row in result["issued"][:_MAX_PRINTED_ISSUED]:
            outcome = wording.describe_outcome(row)
            print(f"  {row['last_date']:12}{row['horizon']:>4}{row['value_at_risk']:>z17.2f}%  {outcome}")


def _print_track_record(record: dict[str, Any], model: str, horizon: int) -> None:
    print(f"\nRecord of the {model} here, over {record['days']:,} days from {record['first']}:")
    print(f"  {wording.describe_record_sources(record)}")
    print(f"  skill in CRPS over the historical distribution: {wording.in_words(record['skill_over_historical'])}")
    print(f"  skill in CRPS over GJR-GARCH-t: {wording.in_words(record['skill_over_garch'])}")
    for level, breached in record["breached"].items():
        print(f"  {float(level):.0%} value at risk: {wording.breaches_in_words(breached, horizon)}")
    print(f"  2.5% expected shortfall: {wording.shortfall_in_words(record['shortfall'])}")
