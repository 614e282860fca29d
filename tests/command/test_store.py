from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from helpers import InputError
from pricelab.command.store import open_store


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_text()
        for p in folder.rglob("*")
        if p.is_file() and ".pricelab" not in str(p)
    }


def publish(root, text):
    with open_store(root, ("summary.csv",)) as store:
        store.publish("a", "owner", {"results.json": text, "figures/1.png": text, "01.ipynb": text})
        store.write("summary.csv", text)


def with_a_users_work(root):
    publish(root, b"old")
    for name in ("a/notes.txt", "a/figures/mine.png", "a/01.ipynb", "summary.csv"):
        (root / name).write_text("mine")


AFTER = {
    **dict.fromkeys(["a/results.json", "a/figures/1.png", "a/01.ipynb", "summary.csv"], "new"),
    **dict.fromkeys(["a/notes.txt", "a/figures/mine.png", "a/01.yours-1.ipynb", "summary.yours-1.csv"], "mine"),
}


def test_a_users_files_and_edits_survive_a_rerun(tmp_path):
    with_a_users_work(tmp_path)
    publish(tmp_path, b"new")
    assert contents(tmp_path) == AFTER


class KilledError(BaseException):
    pass


def test_a_kill_at_any_step_leaves_whole_results_and_loses_nothing(tmp_path):
    for last_step in count():
        root, steps = tmp_path / str(last_step), count()
        with_a_users_work(root)

        def failing(action, last_step=last_step, steps=steps):
            def act(*arguments):
                if next(steps) >= last_step:
                    raise KilledError
                return action(*arguments)

            return act

        with pytest.MonkeyPatch.context() as patch, suppress(KilledError):
            for name in ("rename", "replace", "unlink", "write_bytes"):
                patch.setattr(Path, name, failing(getattr(Path, name)))
            publish(root, b"new")
            break
        assert contents(root).get("a/results.json") == contents(root).get("a/figures/1.png")
        publish(root, b"new")
        assert contents(root) == AFTER
    assert last_step > 10


@pytest.mark.parametrize("name", ["summary.csv", "a/results.json"])
def test_what_pricelab_did_not_write_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="stays"):
        publish(tmp_path, b"new")
    assert contents(tmp_path) == {name: "mine"}


def test_a_source_steps_around_a_users_folder(tmp_path):
    (tmp_path / "a").mkdir()
    with open_store(tmp_path, ()) as store:
        assert store.new_folder("a", "owner").startswith("a-")


def test_two_runs_do_not_share_a_folder(tmp_path):
    with open_store(tmp_path, ()), pytest.raises(InputError, match="Another pricelab"):
        publish(tmp_path, b"new")
