import pytest

import helpers
from pricelab.papers.ledger import HEADLINES, Measured, judge, ledger, published_claims


@pytest.mark.parametrize(
    ("published", "measured", "verdict"),
    [
        ("1.25", Measured(1.255), "reproduced"),
        ("1.25", Measured(1.256), "close"),
        ("1.25", Measured(1.32), "not reproduced"),
        ("-4.30", Measured(-4.311), "close"),
        ("0.000", Measured(0.001), "not reproduced"),
        ("1.25", Measured(1.4, standard_error=0.06), "reproduced"),
        ("6", Measured(8), "not reproduced"),
        ("true", Measured(True), "reproduced"),
        ("true", Measured(False), "not reproduced"),
        ("[2, 7]", Measured([2, 7]), "reproduced"),
        ("[2, 7]", Measured([2]), "not reproduced"),
        ("", Measured(1.0), "cannot be checked"),
        ("529", Measured(None), "cannot be checked"),
        ("1.25", None, "no data"),
    ],
)
def test_the_rule(published, measured, verdict):
    assert judge(published, measured)[2] == verdict


def test_a_fitted_match_is_no_success():
    counts = helpers.tally(ledger({"aram-move-sd": Measured(1.2782), "aram-entropy": Measured(3.0241)})).sum()
    assert (counts["reproduced"], counts["fitted, not counted"]) == (1, 1)


def test_the_claims_are_well_formed():
    claims = ledger({})
    assert claims["id"].is_unique and set(claims["basis"]) == {"stated", "inferred", "fitted"}
    assert {claim["repeats"] for claim in published_claims()} - {""} <= set(claims.query("counts_as != 'repeat'")["id"])
    assert set(HEADLINES) <= set(claims["id"])


@pytest.mark.papers
def test_every_claim_is_measured():
    assert "no data" not in set(helpers.judge_papers().claims["verdict"])


@pytest.mark.papers
def test_the_ledger_owns_that_one_reading_gives_toyotas_gain():
    claims = helpers.judge_papers().claims.set_index("id")
    assert claims.loc["toyota-mean-gain", ["readings", "most_favourable"]].tolist() == ["2 of 36", "4 states: +2.1%"]
    assert (
        claims["readings"]["nikkei-mean-gain"] == "0 of 36"
        and "95% interval" in claims["interval"]["aram-closer-as-meant"]
    )
