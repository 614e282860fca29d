"""The explorer's controls, and what they say of the source."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as w

from helpers.explorer.panels import ROW, Fans, Prediction, Risk
from helpers.explorer.saving import Saver
from helpers.figures.chart import RED, Chart
from pricelab.choices import CHOICES
from pricelab.errors import InputError
from pricelab.forecasting.others import few_enough, with_others
from pricelab.options import DEFAULTS, MAX_HORIZON, MAX_LAGS, MAX_STATES, Options, as_words, flag
from pricelab.prices.builtin import TITLES
from pricelab.prices.history import History, Prices, history_of, read_history
from pricelab.prices.sources import Source, at_hand, fetch, keep_upload, locate

_DATES = ("start", "train_end", "end")
_TABLE_STYLE = """<style>
.pricelab table {border-collapse: collapse; line-height: 1.6; margin: 0 2em 1em 0}
.pricelab caption {text-align: left; font-weight: bold}
.pricelab th, .pricelab td {padding: 0 .7em; text-align: right; border-bottom: 1px solid #8884}
.pricelab .tables {display: flex; flex-wrap: wrap; align-items: start}
.pricelab img {max-width: 100%}
.pricelab p {line-height: 1.5; max-width: 60em; margin: .3em 0}
.pricelab h3 {margin: .8em 0 .2em}
.pricelab.busy .panels {opacity: .45; transition: opacity 0s .1s}
</style>"""


@lru_cache(maxsize=4)
def _history(source: Source, reading: Options, others: tuple[Source, ...]) -> History:
    with at_hand(dict(zip(reading.others, others, strict=True))):
        return with_others(read_history(source, reading))


class Explorer:
    """Both papers and our model on a source, with controls. Each control is an attribute, so code can move it too.

    >>> explorer = helpers.Explorer("apple")
    >>> explorer.lags.value = 5
    >>> explorer.command.split()[-1]
    '--lags=5'
    """

    def __init__(self, source: Prices = "sp500") -> None:
        if not isinstance(source, str | os.PathLike):  # saved as a file, so that the command shown can read it
            source = keep_upload("prices.csv", history_of(source).prices.to_csv().encode())
        settled = {"continuous_update": False}
        self.source = w.Text(value=os.fspath(source), description="source", placeholder="a ticker or a path", **settled)
        self.built_in = w.Dropdown(options=list(TITLES), value=None, description="or built in")
        self.upload = w.FileUpload(description="Upload a file")
        self._reading = {one.name: _control(one) for one in fields(Options) if one.metadata["group"] == "file"}
        vars(self).update(self._reading)
        self.start, self.train_end, self.end = (w.DatePicker(description=flag(name)) for name in _DATES)
        tried = DEFAULTS.min_states, DEFAULTS.max_states
        self.states = w.IntRangeSlider(value=tried, min=2, max=MAX_STATES, description="states", **settled)
        self.lags = w.IntSlider(value=DEFAULTS.lags, min=1, max=MAX_LAGS, description="lags", **settled)
        self.seed = w.IntSlider(value=DEFAULTS.seed, max=99, description="seed", **settled)
        vars(self).update({step: w.Dropdown(options=list(names), description=step) for step, names in CHOICES.items()})
        self.horizon = w.IntSlider(value=20, min=1, max=MAX_HORIZON, description="days ahead", **settled)
        self.others = w.Text(description="--with", placeholder="other markets: sp500; nasdaq", **settled)
        self.message, self.summary, self.busy, self.saver = w.HTML(), w.HTML(), w.HTML(), Saver()
        self.risk, self.fans, self.prediction = self._panels = Risk(), Fans(), Prediction()
        self.command = ""
        self._uploads: dict[str, Path] = {}
        self._resetting = False

        rows = [
            [self.source, self.built_in, self.upload],
            list(self._reading.values()),
            [self.start, self.train_end, self.end],
            [self.horizon, self.seed, self.others],
            [self.states, self.lags, *(getattr(self, step) for step in CHOICES)],
        ]
        self.built_in.observe(self._on_built_in, "value")
        self.upload.observe(self._on_upload, "value")
        self.source.observe(self._on_source, "value")
        for control in (control for row in rows[1:] for control in row):
            control.observe(self._redraw, "value")
        *first, readings = (w.HBox(row, layout=ROW) for row in rows)
        heading, *parts = self.prediction.children
        panels = w.VBox([self.risk, self.fans, heading, readings, self.prediction]).add_class("panels")
        self.prediction.children = parts  # its controls stay when it is hidden, as they may be the cause
        about = [w.HBox([self.saver, self.busy]), self.message, self.summary]
        self.widget = w.VBox([*first, *about, panels, w.HTML(_TABLE_STYLE)]).add_class("pricelab")
        self._redraw()

    @property
    def charts(self) -> dict[str, Chart]:
        """The figures on show: `fan`, `states` and `network`."""
        shown = {"fan": self.fans.picture, "states": self.prediction.states, "network": self.prediction.graph}
        return {name: picture.chart for name, picture in shown.items() if picture.value}

    def _options(self) -> Options:
        least, most = self.states.value
        plain = {name: getattr(self, name).value for name in (*_DATES, "lags", "seed", *CHOICES)}
        for name in _DATES:
            if plain[name] and plain[name].year < 1000:  # the box reports each digit as it is typed
                raise InputError(f"{flag(name)} needs a year of four digits.")
        typed = {name: box.value for name, box in self._reading.items()}
        typed["split"] = typed["split"].replace(",", " ").split()
        typed |= {name: text.strip() for name, text in typed.items() if isinstance(text, str)}
        given = {name: value for name, value in typed.items() if value}
        others = tuple(self._located(text) for text in map(str.strip, self.others.value.split(";")) if text)
        return Options(min_states=least, max_states=most, others=few_enough(others), **plain, **given)

    def _located(self, text: str) -> str:
        """A file by its full path, as a terminal may stand in another folder."""
        return locate(str(self._uploads.get(text, text)))

    def _on_source(self, _: Any) -> None:
        """How one source is read says nothing about the next."""
        self._resetting = True
        for box in self._reading.values():
            box.value = "" if isinstance(box, w.Text) else False if isinstance(box, w.Checkbox) else None
        self._resetting = False
        self._redraw()

    def _on_built_in(self, _: Any) -> None:
        self.source.value = self.built_in.value or self.source.value

    def _on_upload(self, _: Any) -> None:
        if self.upload.value:
            file, self.upload.value = self.upload.value[0], ()  # emptied, so that the same name can come again
            try:
                name = Path(file["name"]).name
                self._uploads[name] = keep_upload(name, bytes(file["content"]))
            except InputError as error:
                self._refuse(error)
                return
            if self.source.value == name:  # a mended file is read with the same options
                self._redraw()
            self.source.value = name

    def _refuse(self, error: InputError) -> None:
        self.message.value, self.summary.value, self.command = _alert(str(error)), "", ""
        self.saver.words = []
        for panel in self._panels:
            panel.layout.display = "none"

    def _redraw(self, _: Any = None) -> None:
        if self._resetting:
            return
        self.busy.value = "<b role='status'>Working…</b>"
        self.widget.add_class("busy")
        try:
            self._draw()
        finally:
            self.busy.value = ""
            self.widget.remove_class("busy")

    def _draw(self) -> None:
        text, errors = self.source.value.strip(), []
        self.built_in.value = text if text in TITLES else None
        try:
            if not text:
                raise InputError("Choose a built-in name, type a ticker, or upload a file.")
            options, text = self._options(), self._located(text)
            reading = Options(**{name: getattr(options, name) for name in ("start", "end", "others", *self._reading)})
            history = _history(fetch(text), reading, tuple(map(fetch, options.others)))
        except InputError as error:
            self._refuse(error)
            return
        words = ["pricelab", "run", text]
        for panel in self._panels:
            try:
                panel.refresh(history, options, self.horizon.value)
                panel.layout.display = None
                words += ["--study", panel.study]
            except InputError as error:
                panel.layout.display = "none"
                errors.append(_alert(str(error)))
        runs, words = "--study" in words, words + as_words(options.changed())
        self.command, self.message.value = _typed(words) * runs, "".join(dict.fromkeys(errors))
        self.saver.words = words[1:] * runs
        # Whoever came by `make lab` has no `pricelab` on their PATH.
        line = _typed([shutil.which("pricelab", path=Path(sys.executable).parent) or "pricelab", *words[1:]])
        read = history.summary()
        about = f"<b>{escape(read['source'])}</b>: {read['rows']}; {read['prices']}. "
        again = f"<br>The same from a terminal: <code>{escape(line)}</code>" * runs
        self.summary.value = f"<p>{about}{escape(read.get('in the studies', ''))}{again}</p>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return self.widget._repr_mimebundle_() | {"text/plain": "The explorer appears here when the notebook is run."}


def _control(option: Any) -> w.Widget:
    """For an option of reading a file, under the name that messages give it."""
    about, name = option.metadata, flag(option.name)
    if isinstance(option.default, bool):
        return w.Checkbox(description=name, tooltip=about["help"])
    if "choices" in about:
        return w.Dropdown(options=[("", None), *((choice, choice) for choice in about["choices"])], description=name)
    return w.Text(description=name, placeholder=about["metavar"], tooltip=about["help"], continuous_update=False)


def _typed(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _alert(sentence: str) -> str:
    style = f"border-left:4px solid {RED};padding-left:.6em;white-space:pre-line"
    return f"<p role='alert' style='{style}'>{escape(sentence)}</p>"
