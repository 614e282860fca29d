"""What applies to the notebooks as well as to tests/."""

import os

import pytest

os.environ["PRICELAB_OFFLINE"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_BOTH = ("nikkei", "toyota")
_SERIES_OF = {"00": _BOTH, "09": ("toyota",), "10": _BOTH, "13": _BOTH, "15": _BOTH} | dict.fromkeys(
    ("05", "06", "07", "08", "17"), ("nikkei",)
)


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Stored outputs cannot be compared without their series. tests/test_notebooks.py runs those notebooks on sp500."""
    from pricelab.errors import NoDataError
    from pricelab.prices.sources import fetch

    for item in items:
        if item.path.suffix == ".ipynb":
            item.add_marker(pytest.mark.integration)
    for name in _BOTH:
        try:
            fetch(name)
        except NoDataError:
            skip = pytest.mark.skip(
                reason=f"needs the {name} prices: run `make reproduce` online, or set PRICELAB_DATA"
            )
            for item in items:
                in_notebook = item.path.suffix == ".ipynb" and name in _SERIES_OF.get(item.path.name[:2], ())
                if in_notebook or item.get_closest_marker("papers"):
                    item.add_marker(skip)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> object:
    report = yield
    if report.skipped and os.environ.get("PRICELAB_NO_SKIPS"):
        report.outcome, report.longrepr = (
            "failed",
            f"PRICELAB_NO_SKIPS is set, but this test skipped: {report.longrepr}",
        )
    return report
