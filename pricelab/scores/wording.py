"""Wording that the notebooks, the command and the reports share."""

from collections.abc import Mapping
from typing import Any

VERDICTS = ("holds", "fails", "unclear", "same", "not run")
OVERNIGHT = (
    "With other markets, a forecast is for the morning. What they add arrives overnight, "
    "and cannot be traded from the last close."
)
PORTFOLIO_ASSUMPTIONS = (
    "A negative contribution is a hedge. The forecast is for today's weights, rebalanced daily at no cost."
)


def in_words(gap: Mapping[str, Any]) -> str:
    """A gain and its interval, as results.json holds them."""
    if gap["gain"] is None:
        return "no verdict, as one of the two models could not be fitted"
    return "{gain:+.2f}% (95% interval {low:+.2f}% to {high:+.2f}%)".format_map(gap)


def verdict_of(gap: Mapping[str, Any]) -> str:
    """As people are shown it. The files say `fails` of two models that predicted the same."""
    return "same" if gap["gain"] == gap["low"] == gap["high"] == 0 else gap["verdict"]


def which_did_better(gap: Mapping[str, Any], model: str, rival: str, measure: str) -> str:
    if (verdict := verdict_of(gap)) == "not run":
        return "One of the two models could not be fitted."
    if verdict == "same":
        return "The two predicted the same."
    better, worse = (model, rival) if gap["gain"] > 0 else (rival, model)
    size = abs(gap["gain"])
    lead = "under 0.01" if size < 0.01 else f"{size:.2g}" if size < 10 else f"{size:,.0f}"
    doubt = ", which may be luck" * (verdict == "unclear")
    return f"{better[0].upper()}{better[1:]} did better than {worse}, by {lead}% in {measure}{doubt}."


def risk_in_words(risk: Mapping[str, Any], horizon: int = 1) -> list[str]:
    """A forecast, as the JSON files hold it."""
    low, high = (risk["quantiles"][level]["percent"] for level in ("0.05", "0.95"))
    rare, worst = risk["value_at_risk"]["0.01"]["percent"], risk["expected_shortfall"]["0.025"]["percent"]
    when = "On the next trading day" if horizon == 1 else f"Over the next {horizon} trading days"
    decimals = 1 if high - low > 1 else 2 if high - low > 0.1 else 3
    return [
        f"{when}, the change should lie between {low:+z.{decimals}f}% and {high:+z.{decimals}f}% nine times in ten.",
        f"One time in a hundred, the loss should pass {rare:z.{decimals}f}% (the 1% value at risk).",
        f"The worst one time in forty should lose {worst:z.{decimals}f}% on average (the expected shortfall).",
    ]


def breaches_in_words(record: Mapping[str, float], horizon: int = 1) -> str:
    """A count inside the range shows no fault. It does not show that there is none, so it is never called right."""
    count, low, high = record["count"], record["expected_low"], record["expected_high"]
    beyond = ": too many for chance" if count > high else ": too few for chance" if count < low else ""
    expected = f"{record['expected']:,.1f} are expected (95% range {low:,} to {high:,})"
    when = f"on {count:,} day{'s' * (count != 1)}"
    if horizon > 1:
        when = f"in {count:,} of {record['periods']:,} consecutive {horizon}-day periods that do not overlap"
    return f"breached {when}, where {expected}{beyond}"


def shortfall_in_words(test: Mapping[str, float | None]) -> str:
    if test["ratio"] is None:
        return "no loss has passed the 2.5% value at risk yet"
    chance = "too few to test" if (p := test["p"]) is None else "a real difference" if p < 0.05 else "within chance"
    return f"the worst losses were {test['ratio']:.2f} times the shortfall forecast ({chance})"


def describe_record_sources(record: Mapping[str, Any]) -> str:
    """Say how many of a track record's forecasts were issued, and how many come from the backtest."""
    issued = record["issued"]
    text = f"All {record['days']:,} are backtest forecasts, computed later from the days before each."
    if issued["days"]:
        text = (
            f"Issued on the day: {issued['days']:,}, with {issued['breaches']:,} past the 1% value at risk. "
            f"Backtest forecasts, computed later from the days before each: {record['days'] - issued['days']:,}."
        )
    return text + f" {record['imputed_days']:,} rest on imputed returns." * bool(record["imputed_days"])


def describe_outcome(issued: Mapping[str, Any]) -> str:
    """Describe what followed one issued forecast."""
    parts = ["still open"] if issued["actual"] is None else [f"{issued['actual']:+z.2f}%"]
    parts += ["breached"] * bool(issued["breached"])
    if issued["original_actual"] is not None:
        parts.append(f"revised from {issued['original_actual']:+z.2f}%")
    if issued["counted"] in ("superseded", "withdrawn"):
        parts.append(f"{issued['counted']}, so not counted")
    return ", ".join(parts)


def has_values(result: Mapping[str, Any]) -> bool:
    """Return whether a forecast's JSON is of a portfolio of values or quantities, whose risk is shown in money."""
    return bool(result.get("value_basis", "weights") != "weights")


def format_money(amount: float, currency: str) -> str:
    return f"{amount:z,.{2 if 0 < abs(amount) < 100 else 0}f} {currency}".strip()


def describe_losses_in_money(risk: Mapping[str, Any], portfolio: Mapping[str, Any]) -> str:
    amounts = portfolio["value"], risk["value_at_risk"]["0.01"]["amount"], risk["expected_shortfall"]["0.025"]["amount"]
    value, value_at_risk, shortfall = (format_money(amount, portfolio["currency"]) for amount in amounts)
    return f"On a {portfolio['value_basis']} of {value}, those losses are {value_at_risk} and {shortfall}."


def tabulate_contributions(portfolio: Mapping[str, Any]) -> list[tuple[str, list[str]]]:
    """Return each member's weight, any value, and contribution at each horizon: largest first, and then the total."""
    in_money, risks = (has_values(portfolio), [portfolio["horizons"][str(h)] for h in portfolio["asked"]])

    def format_row(weight: float, percents: list[float]) -> list[str]:
        cells = [f"{weight:z.1%}", *[format_money(weight * portfolio["value"], "")] * in_money]
        for risk, percent in zip(risks, percents, strict=True):
            amount = format_money(percent / 100 * risk["expected_shortfall"]["0.025"]["amount"], "")
            cells.append(f"{percent:z.1f}%" + f" ({amount})" * in_money)
        return cells

    weights = portfolio["weights"]
    names = sorted(weights, key=lambda name: -abs(risks[0]["contributions"][name]))
    rows = [(name, format_row(weights[name], [risk["contributions"][name] for risk in risks])) for name in names]
    totals = [sum(risk["contributions"].values()) for risk in risks]
    return [*rows, ("total", format_row(sum(weights.values()), totals))]
