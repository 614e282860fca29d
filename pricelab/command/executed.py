"""What an executed notebook holds: its figures, tables, claims and recorded numbers."""

import base64
import json
from dataclasses import dataclass, field
from typing import Any

from pricelab.command.installed import fixed_notebook
from pricelab.prices.sources import Source
from pricelab.studies import Record


@dataclass(frozen=True)
class Exhibit:
    name: str
    title: str
    png: str = ""  # base 64
    alt: str = ""
    html: str = ""
    csv: str = ""
    pdf: str = ""  # base 64
    tex: str = ""

    @property
    def numbered(self) -> bool:
        """Whether it is one of the papers' own figures or tables."""
        return self.name.startswith(("aram-", "kita-"))

    def files(self) -> dict[str, bytes]:
        kind = "figures" if self.png else "tables"
        usual, name = kind if self.numbered else "extras", self.name
        pictures = {f"{usual}/{name}.png": self.png, f"{kind}/{name}.pdf": self.pdf}
        texts = {f"{usual}/{name}.csv": self.csv, f"{kind}/{name}.tex": self.tex}
        files = {path: base64.b64decode(data) for path, data in pictures.items() if data}
        return files | {path: text.encode() for path, text in texts.items() if text}


@dataclass(frozen=True)
class Executed:
    filename: str
    heading: str
    content: bytes
    exhibits: list[Exhibit] = field(default_factory=list)
    claims: dict[str, dict[str, str]] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)


@dataclass(frozen=True)
class NotebookRun:
    number: int
    parameters: dict[str, Any]
    sources: dict[str, Source]
    for_paper: bool = False

    def __call__(self) -> Executed:
        from pricelab.command.kernels import execute

        name, document = fixed_notebook(self.number)
        document = execute(name, document, self.parameters, self.sources, self.for_paper)
        document.metadata.papermill["input_path"] = name
        return read_executed(name, json.dumps(document, indent=1).encode())


def read_executed(filename: str, content: bytes) -> Executed:
    import nbformat

    document = nbformat.v4.reads(content)
    executed = Executed(filename, document.cells[0].source.splitlines()[0].lstrip("# "), content)
    for output in (output for cell in document.cells for output in cell.get("outputs", [])):
        ours = output.get("metadata", {}).get("pricelab", {})
        executed.claims.update({claim["id"]: dict(claim) for claim in ours.get("claims") or []})
        if "study" in ours.get("record", {}):  # only a notebook that has just run is asked for its numbers
            executed.records.append(Record(**json.loads(json.dumps(ours["record"]))))
        elif name := ours.get("name"):
            png, html = (output.data.get(kind, "") for kind in ("image/png", "text/html"))
            alt = output.metadata["image/png"]["alt"] if png else ""
            executed.exhibits.append(
                Exhibit(name, ours["title"], png, alt, html, *(ours.get(kind, "") for kind in ("csv", "pdf", "tex")))
            )
    return executed


def exhibit_files(notebooks: list[Executed]) -> dict[str, bytes]:
    return {path: data for done in notebooks for exhibit in done.exhibits for path, data in exhibit.files().items()}
