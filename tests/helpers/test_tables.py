from dataclasses import replace

import pytest

import helpers


@pytest.mark.parametrize(("error", "shown"), [(152.109, "152.11"), (0.00412345, "0.00412"), (0.0, "0.00")])
def test_prices_keep_their_figures_however_cheap_the_stock(error, shown):
    assert repr(helpers.table({"AR": {"mean": error, "corr": 0.9}})).split()[-2:] == [shown, "0.900"]


def test_a_users_text_stays_text():
    name = "<b>$x$ *y* [z](u)"
    assert not set("<$*[") & set(helpers.literal(name))
    html = helpers.table({name: {name: name}}, name).html()
    assert html.count("&lt;b&gt;<span>$</span>x") == 4


def test_saved_csv_escapes_formulas_and_keeps_numbers():
    table = helpers.table({"=1+1": {"@name": "+cmd", "gain": -1.5}})
    saved = replace(table, name="scale")._repr_mimebundle_()[1]["pricelab"]["csv"]
    assert saved == ",'@name,gain\n'=1+1,'+cmd,-1.5\n"
