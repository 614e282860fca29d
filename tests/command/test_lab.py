import json
import shutil

from pricelab.command.installed import NOTEBOOKS, notebook
from pricelab.command.lab import cells_digest, copy_notebooks
from tests.support import ROOT


def rewrite(path, change):
    change(document := json.loads(path.read_bytes()))
    path.write_text(json.dumps(document))
    return path.read_bytes()


def older(document):
    document["cells"][0]["source"] = "# An earlier title"
    document["metadata"]["pricelab_cells"] = cells_digest(document)


def ran(document):
    document["cells"][1]["execution_count"] = 99
    document["cells"].append({"cell_type": "code", "source": []})


def edited(document):
    document["cells"][1]["source"] = "ticker = 'KO'"


def test_copies_that_were_never_edited_are_renewed_and_the_rest_are_kept(tmp_path, capsys):
    copies = sorted(copy_notebooks(tmp_path).glob("*.ipynb"))
    for number in (1, 2):
        rewrite(copies[number], older)
    rewrite(copies[1], ran)
    kept = {2: rewrite(copies[2], edited), 3: rewrite(copies[3], edited), 4: rewrite(copies[4], ran), 5: b"mine"}
    copies[5].write_bytes(b"mine")
    copies[6].unlink()
    shutil.copy(ROOT / "tests/data/released-notebook.json", copies[14])
    copy_notebooks(tmp_path)
    assert [copy.read_bytes() for copy in copies] == [kept.get(n, notebook(n).read_bytes()) for n in range(len(copies))]
    assert [line[10:12] for line in capsys.readouterr().out.splitlines()] == ["02", "03", "05"]


def test_each_stored_notebook_carries_its_own_digest():
    for document in (json.loads(path.read_bytes()) for path in NOTEBOOKS.glob("*.ipynb")):
        assert document["metadata"]["pricelab_cells"] == cells_digest(document), "run `make notebooks`"
