"""Work that one source's notebooks would repeat. Only the command's kernels remember it."""

import hashlib
import pickle
from collections.abc import Callable
from functools import wraps

_answers: dict[bytes, bytes] = {}
_subject = ""


def remember_for(subject: str) -> None:
    """Start to remember, and forget all that was about another subject."""
    global _subject
    if subject != _subject:
        _answers.clear()
    _subject = subject


def once[**Arguments, Answer](compute: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """For a function of its arguments alone. Each caller gets its own copy, so none can change another's."""

    @wraps(compute)
    def remembered(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        if not _subject:
            return compute(*args, **kwargs)
        key = hashlib.sha256(repr([compute.__qualname__, *map(_content, args), kwargs]).encode()).digest()
        if key not in _answers:
            _answers[key] = pickle.dumps(compute(*args, **kwargs))
        return pickle.loads(_answers[key])

    return remembered


def _content(value: object) -> object:
    """Its repr, unless that leaves out part of it, as a frame's does."""
    if hasattr(value, "to_numpy") and hasattr(value, "index") and hasattr(value, "columns"):
        return list(value.columns), value.index.to_numpy().tobytes(), value.to_numpy().tobytes()
    return value
