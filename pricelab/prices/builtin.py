"""The files behind the built-in names."""

import csv
import gzip
import hashlib
import os
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from pricelab.errors import InputError, NoDataError
from pricelab.prices.locations import DATA, cache_folder, offline

TITLES = {"apple": "Apple", "sp500": "S&P 500", "nasdaq": "NASDAQ", "nikkei": "Nikkei 225", "toyota": "Toyota"}
DOWNLOAD_FROM = "https://raw.githubusercontent.com"


def builtin_bytes(name: str) -> bytes:
    if name == "apple":
        return (DATA / "apple.csv").read_bytes()
    if name in ("sp500", "nasdaq"):
        arch = find_spec("arch")  # found, not imported: that would take a second
        assert arch and arch.origin
        return gzip.decompress((Path(arch.origin).parent / "data" / name / f"{name}.csv.gz").read_bytes())
    return _checked_copy(name)


def _checked_copy(name: str) -> bytes:
    """A series that we may not redistribute: from $PRICELAB_DATA, else the cache, else a download."""
    with (DATA / "sources.csv").open(encoding="utf-8") as file:
        entry = next(row for row in csv.DictReader(file) if row["name"] == name)
    filename, folder = entry["file"], os.environ.get("PRICELAB_DATA")
    if folder and (own := Path(folder, filename)).is_file():
        if hashlib.sha256(data := own.read_bytes()).hexdigest() != entry["sha256"]:
            raise InputError(
                f"{own} is not the file that '{name}' stands for: its sha256 differs. To use your own copy, "
                f"give its path as the source, or run pricelab reproduce --{name} FILE."
            )
        return data
    cached = cache_folder() / filename
    if cached.is_file() and hashlib.sha256(data := cached.read_bytes()).hexdigest() == entry["sha256"]:
        return data
    url = f"{DOWNLOAD_FROM}/{entry['repo']}/{entry['commit']}/{quote(entry['path'])}"
    advice = f"Save {url} as {filename} in a folder, and set PRICELAB_DATA to that folder."
    if offline():
        raise NoDataError(f"The {TITLES[name]} prices are not here, and PRICELAB_OFFLINE forbids a download. {advice}")
    import pooch

    pooch.get_logger().setLevel("WARNING")  # its progress lines would land in a notebook's output
    try:
        return Path(pooch.retrieve(url, f"sha256:{entry['sha256']}", filename, cache_folder())).read_bytes()
    except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
        reason = "a wrong sha256" if type(error) is ValueError else type(error).__name__
        raise NoDataError(f"The {TITLES[name]} prices could not be downloaded ({reason}). {advice}") from None
