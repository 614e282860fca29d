import datetime
import json
import shlex

import numpy as np
import pytest

import helpers
from helpers.explorer import panels as module
from pricelab.papers.aram.year import ARAM_WINDOW
from pricelab.scores.wording import risk_in_words
from tests.support import following, noise, prices_from


@pytest.fixture
def explorer(tmp_path, monkeypatch):
    monkeypatch.setenv("PRICELAB_CACHE", str(tmp_path / "cache"))
    return helpers.Explorer("apple")


def images(explorer):
    return {name: chart.png() for name, chart in explorer.charts.items()}


def upload(explorer, name, text):
    file = {"name": name, "type": "text/csv", "size": len(text), "content": memoryview(text.encode())}
    explorer.upload.set_trait("value", (file | {"last_modified": datetime.datetime.now(datetime.UTC)},))


def test_each_control_redraws_its_own_panels_and_only_dates_refit_the_baselines(explorer):
    before, fits = images(explorer), module._baselines.cache_info().misses
    explorer.seed.value = 1
    assert [name for name, image in images(explorer).items() if image != before[name]] == ["fan"]
    explorer.states.value, explorer.lags.value = (12, 12), 3
    assert all(image != before[name] for name, image in images(explorer).items())
    assert module._baselines.cache_info().misses == fits
    explorer.end.value = datetime.date(2018, 6, 29)
    assert module._baselines.cache_info().misses == fits + 1


def test_the_command_shown_gives_the_numbers_shown(explorer, command, tmp_path):
    explorer.lags.value, explorer.states.value, explorer.start.value = 4, (3, 5), datetime.date(2015, 1, 5)
    assert command(*shlex.split(explorer.command)[1:], "--numbers-only", "--out", tmp_path)[0] == 0
    found = json.loads((tmp_path / "apple/results.json").read_text())["prediction"]
    assert all(
        f"<td>{row['max']:.2f}</td><td>{row['min']:.2f}</td>" in explorer.prediction.accuracy.value
        for row in found["accuracy"].values()
    )
    assert f"their {found['states']} states" in explorer.charts["states"].title


def test_setting_the_parents_shows_pgmpys_answer():
    explorer = helpers.Explorer("sp500")
    explorer.states.value = (3, 3)
    page = helpers.Page("prediction", "sp500", min_states=3, max_states=3)
    network = helpers.choose_network(page.window.train, page.options).best
    menus, evidence = explorer.prediction.evidence.children, {}
    assert len(menus) == len(network.parents) > 1
    for number, (menu, lag) in enumerate(zip(menus, network.parent_lags()[::-1], strict=True)):
        menu.value, evidence[f"r(t-{lag})"] = number % 3, number % 3 + 1
    assert all(
        f"<td>{p:.1%}</td>" in explorer.prediction.tomorrow.value
        for p in helpers.query(network.to_pgmpy(), "r(t)", evidence)
    )


def test_an_error_is_a_sentence_and_hides_what_is_stale(explorer):
    upload(explorer, "<b>.csv", "Date,Close\n2021-03-15,oops\n")
    assert "&lt;b&gt;.csv: line 2" in explorer.message.value and explorer.prediction.layout.display == "none"
    upload(explorer, "<b>.csv", prices_from(noise(100)).to_csv())
    assert "prediction study needs" in explorer.message.value and explorer.fans.layout.display is None
    assert explorer.command.endswith("/<b>.csv' --study simulation")
    explorer.source.value = "nasdaq"
    assert explorer.message.value == "" and explorer.prediction.layout.display is None


def test_it_takes_a_frame(explorer):
    assert (
        images(helpers.Explorer(helpers.load_prices("apple").iloc[:900][::-1]))["states"] != images(explorer)["states"]
    )
    assert images(helpers.Explorer(helpers.load_prices("apple")[::-1]))["states"] == images(explorer)["states"]


def test_each_choice_of_a_reading_has_a_control(explorer):
    for step, name in (("cuts", "equal-count"), ("predict", "mean"), ("score", "bdeu"), ("search", "newest-first")):
        getattr(explorer, step).value = name
        assert f"--{step}={name}" in explorer.command
    sizes = explorer.prediction.network.states.sizes
    assert np.ptp(sizes) <= 1 and explorer.prediction.network.reading.predict == "mean"


def test_the_risk_shown_is_that_of_the_forecast_command(explorer, command):
    explorer.horizon.value = 10
    found = json.loads(command("forecast", "apple", "--horizon", 10, "--json")[1])["horizons"]
    said = [*risk_in_words(found["1"]), *risk_in_words(found["10"], 10)]
    said.append(f"breached on {found['1']['track_record']['breached']['0.01']['count']} days")
    assert all(words in explorer.risk.text.value for words in said)


def test_our_fan_starts_with_the_papers_and_never_sees_what_followed(explorer):
    explorer.horizon.value = 30
    panels = explorer.charts["fan"].figure.axes
    bands = [axes.collections[0].get_paths()[0].vertices for axes in panels]
    assert panels[2].get_title("left") == "our model" and [band[:, 0].max() for band in bands] == [30] * 3
    assert bands[2][0] == pytest.approx(bands[0][0])
    explorer.end.value = datetime.date.fromisoformat(ARAM_WINDOW[1])
    assert explorer.charts["fan"].figure.axes[2].collections[0].get_paths()[0].vertices == pytest.approx(bands[2])


def test_a_series_too_short_for_our_model_keeps_the_papers_fans(explorer):
    explorer.horizon.value = 250
    upload(explorer, "short.csv", prices_from(noise(60)).to_csv())
    assert len(explorer.charts["fan"].figure.axes) == 2 and "left out" in explorer.fans.note.value
    upload(explorer, "longer.csv", prices_from(noise(120)).to_csv())
    assert len(explorer.charts["fan"].figure.axes) == 3


def test_other_markets_reach_the_risk_and_the_command(explorer, tmp_path):
    (west := prices_from(noise(900))).to_csv(tmp_path / "west.csv")
    upload(explorer, "east.csv", (east := following(west)).to_csv())
    explorer.others.value = f" {tmp_path / 'west.csv'} ;"
    loss = -helpers.next_day(east, others=[west])["change, %"][0.01]
    assert f"pass {loss:.1f}%" in explorer.risk.text.value and "cannot be traded" in explorer.risk.text.value
    assert explorer.command.endswith("west.csv")
    explorer.others.value = "gone.csv"
    assert "gone.csv: no such file" in explorer.message.value and not explorer.saver.words


def test_it_is_busy_while_it_draws(explorer):
    seen = []
    explorer.prediction.graph.observe(lambda _: seen.append(explorer.busy.value), "value")
    explorer.lags.value = 2
    assert ["Working" in said for said in seen] == [True] and not explorer.busy.value


@pytest.mark.integration
def test_the_button_saves_the_report_or_says_why_not(explorer, tmp_path, monkeypatch):
    def save():
        explorer.saver.button.click()
        assert explorer.saver.button.disabled
        explorer.saver.work.join()
        return explorer.saver.status.value

    monkeypatch.chdir(tmp_path)
    (tmp_path / "helpers.py").write_text("raise SystemExit('shadowed')")
    upload(explorer, "<b>.csv", prices_from(noise(60)).to_csv())
    (tmp_path / "results").write_text("a file is in the way")
    assert "Not saved" in save()
    (tmp_path / "results").unlink()
    assert "Saved. Open" in save() and "<b>" not in explorer.saver.status.value
    assert "<img" in next(tmp_path.glob("results/*/report.html")).read_text()
