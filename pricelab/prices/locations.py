"""Where data lies on this machine, and whether more may be fetched."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries data/ inside the package; a checkout has it alongside.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("PRICELAB_CACHE") or user_cache_path("pricelab"))


def offline() -> bool:
    return os.environ.get("PRICELAB_OFFLINE", "").lower() not in ("", "0", "false", "no")
