import hashlib

import pytest

from helpers import InputError, load_prices
from pricelab.errors import NoDataError
from pricelab.prices import builtin
from pricelab.prices.sources import identify, source_text
from tests.support import price_file


@pytest.mark.parametrize("ticker", ["7203.T", "0700.HK", "^N225", "BRK-B", "ON", "NAN", "EURUSD=X", "M&M.NS"])
def test_tickers_are_tickers(ticker):
    assert identify(ticker) == ("ticker", ticker)


@pytest.mark.parametrize("path", ["missing.csv", "data/AAPL", "MISSING.XLSX", "my prices", "..", "a\0b"])
def test_a_missing_path_is_never_a_ticker(path):
    with pytest.raises(InputError, match="no such file|folder|null"):
        load_prices(path)


def test_a_built_in_name_wins_over_a_file_and_a_file_over_a_ticker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    price_file(tmp_path / "apple"), price_file(tmp_path / "KO")
    assert (len(load_prices("apple")), len(load_prices("KO"))) == (1258, 401)


def test_dates_are_inclusive():
    assert len(load_prices("apple", start="2016-04-29", end=20170427)) == 251


def test_a_mangled_ticker_is_repaired_only_where_that_is_certain():
    assert (source_text(float("nan")), source_text(float("inf"))) == ("NAN", "INF")
    for mangled in (5, True, None, 1e5):
        with pytest.raises(InputError, match="-r ticker"):
            source_text(mangled)


@pytest.fixture
def download(tmp_path, monkeypatch, server):
    """`toyota` redefined as a made-up file, served on loopback."""
    content = price_file(tmp_path / "made-up.csv").read_bytes()
    row = f"toyota,t.txt,some/repo,data/^T.txt,abc,{hashlib.sha256(content).hexdigest()}"
    (tmp_path / "sources.csv").write_text(f"name,file,repo,path,commit,sha256\n{row}\n")
    monkeypatch.setattr(builtin, "DATA", tmp_path)
    monkeypatch.setattr(builtin, "DOWNLOAD_FROM", server.url)
    for name, value in {"CACHE": tmp_path / "cache", "DATA": tmp_path / "own", "OFFLINE": ""}.items():
        monkeypatch.setenv(f"PRICELAB_{name}", str(value))
    server.answer = lambda path: (200, content)
    return server


def test_a_download_is_made_once_and_then_serves_offline(download, monkeypatch):
    assert len(load_prices("toyota")) == 401
    monkeypatch.setenv("PRICELAB_OFFLINE", "1")
    assert len(load_prices("toyota")) == 401
    assert download.paths == ["/some/repo/abc/data/%5ET.txt"]


@pytest.mark.parametrize("answer", [(200, b"Date,Close\n2021-03-15,5\n"), (404, b"")])
def test_a_bad_download_is_not_kept(download, tmp_path, answer):
    download.answer = lambda path: answer
    with pytest.raises(NoDataError, match="could not be downloaded.*PRICELAB_DATA"):
        load_prices("toyota")
    assert not list((tmp_path / "cache").iterdir())


def test_offline_asks_for_nothing(download, monkeypatch):
    monkeypatch.setenv("PRICELAB_OFFLINE", "1")
    with pytest.raises(NoDataError, match="PRICELAB_OFFLINE"):
        load_prices("toyota")
    assert download.paths == []


def test_the_data_folder_is_checked_too(download, tmp_path):
    price_file(tmp_path / "own" / "t.txt", seed=1)
    with pytest.raises(InputError, match="sha256 differs"):
        load_prices("toyota")
    price_file(tmp_path / "own" / "t.txt")
    assert len(load_prices("toyota")) == 401 and download.paths == []
