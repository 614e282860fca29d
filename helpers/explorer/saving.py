"""The button that runs the explorer's command, so that what is on the screen becomes a report."""

import subprocess
import sys
from html import escape
from pathlib import Path
from threading import Thread
from typing import Any

import ipywidgets as w


class Saver(w.HBox):
    def __init__(self) -> None:
        self.button, self.status = w.Button(description="Save the report", icon="save"), w.HTML()
        super().__init__([self.button, self.status])
        self.words: list[str] = []  # those after `pricelab`
        self.work: Thread | None = None
        self.button.on_click(self._start)

    def _start(self, _: Any) -> None:
        """In a thread, so that the controls still answer."""
        if not self.words:
            self.status.value = "There is nothing to save yet."
        elif not self.button.disabled:
            self.button.disabled, self.status.value = True, "Saving, which takes some seconds…"
            self.work = Thread(target=self._run, args=([*self.words, f"--out={Path('results').resolve()}"],))
            self.work.start()

    def _run(self, words: list[str]) -> None:
        # -P keeps a helpers.py beside the notebook from shadowing ours.
        command = [sys.executable, "-X", "utf8", "-P", "-m", "pricelab", *words]
        try:
            done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
            lines = [line for line in map(str.strip, done.stderr.splitlines()) if line and "%|" not in line]
            said = f"Not saved. {' '.join(lines)}" if done.returncode else f"Saved. {done.stdout.splitlines()[-1]}"
            self.status.value = f"<span role='status'>{escape(said)}</span>"
        finally:
            self.button.disabled = False
