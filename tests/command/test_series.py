"""Several series in one command: repeated --symbol, --all-symbols, --sources and --split."""

import json
import shutil

import pytest

from helpers import InputError, Options
from pricelab.command.series import resolve_series
from tests.support import ROOT, read_rows

CASES = ROOT / "tests/data/cases"
QUICK = ("--study", "simulation", "--numbers-only", "--jobs", 1)


def get_value_at_risk(command, *arguments):
    status, text, error = command("forecast", *arguments, "--weights", "0.5,0.5", "--json")
    assert status == 0, error
    return {result["source"]: result["value_at_risk"]["0.01"]["percent"] for result in json.loads(text)}


def test_symbols_of_one_file_equal_separate_files_with_their_own_options(command, tmp_path):
    shutil.copytree(CASES, tmp_path / "prices")
    table = "source,split\nprices/member-with-split.csv,2023-08-14:4\nprices/member-without-split.csv,\n"
    (tmp_path / "list.csv").write_text(table)
    by_symbol = get_value_at_risk(command, CASES / "two-tickers.csv", "--symbol", "AAA", "--symbol", "BBB")
    by_file = get_value_at_risk(command, "--sources", tmp_path / "list.csv")
    assert list(by_symbol) == ["two-tickers-AAA", "two-tickers-BBB", "portfolio"]
    assert by_symbol["portfolio"] == pytest.approx(1.97, rel=0.05)
    assert by_file["portfolio"] == pytest.approx(1.97, rel=0.05)


def test_split_with_several_series_says_how_to_name_its_source(command):
    status, _, error = command("forecast", *CASES.glob("member-*.csv"), "--split", "2023-08-14:4")
    assert status == 2
    assert "--sources FILE" in error


@pytest.mark.parametrize(
    ("name", "symbols"),
    [
        ("two-tickers.csv", ["AAA", "BBB"]),
        ("funds-long.csv", ["ALDER FUND", "BIRCH FUND"]),
        ("paired-date-columns.csv", ["AAA US Equity", "BBB LN Equity"]),
        ("clean.csv", [None]),
    ],
)
def test_all_symbols_lists_each_series(name, symbols):
    requests = resolve_series(Options(), [str(CASES / name)], all_symbols=True)
    assert [request.options.symbol for request in requests] == symbols


def test_run_gives_each_symbol_and_sheet_its_own_directory(command, tmp_path):
    (tmp_path / "list.csv").write_text(f"source,sheet\n{CASES}/two-sheets.xlsx,raw\n{CASES}/two-sheets.xlsx,clean\n")
    arguments = [
        CASES / "two-tickers.csv",
        "--all-symbols",
        "--sources",
        tmp_path / "list.csv",
        "--out",
        tmp_path / "out",
    ]
    assert command("run", *arguments, *QUICK)[0] == 0
    directories = [row["folder"] for row in read_rows(tmp_path / "out/summary.csv")]
    assert directories == ["two-tickers-AAA", "two-tickers-BBB", "two-sheets-raw", "two-sheets-clean"]


@pytest.mark.parametrize(
    "text",
    [
        "source,keep-jumps,split\napple,yes,2020-01-02:2 2021-01-04:3\n",
        '\ufeffMy list\r\n\r\nSource;Keep Jumps;--split;Note\r\napple;TRUE;"2020-01-02:2;2021-01-04:3";a, b\r\n;;;\r\n',
        "SOURCE\tkeep_jumps\tsplit\n apple \t1\t2020-01-02:2, 2021-01-04:3\n",
    ],
)
def test_sources_table_reads_in_any_form(tmp_path, text):
    (tmp_path / "list.csv").write_text(text, encoding="utf-8")
    (request,) = resolve_series(Options(), sources_file=tmp_path / "list.csv")
    assert (request.location, request.options) == (
        "apple",
        Options(keep_jumps=True, split=("2020-01-02:2", "2021-01-04:3")),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file\na.csv\n", "no column headed `source`"),
        ("source,symbl\na.csv,A\n", "Did you mean 'symbol'"),
        ("source,decimal\na.csv,point\nb.csv,dot\n", "line 3: --decimal"),
        ("source,symbol\n,A\n", "line 2: the source cell is empty"),
        ("source,names\na.csv,date,close\n", "line 2: it has over 2 cells"),
        ("source,end\na.csv,2020-01-01\na.csv,\n", "listed twice"),
    ],
)
def test_bad_sources_table_names_the_cause(tmp_path, text, message):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        resolve_series(Options(), sources_file=tmp_path / "list.csv")


@pytest.mark.parametrize(
    ("arguments", "expected", "note"),
    [
        ("clean.csv", [2.69, 6.58], ""),
        ("adjusted-step.csv", [2.69, 6.58], "2020-12-16"),
        ("adjusted-step-old.csv", None, "2021-08-02"),
        ("collapse-99.csv --keep-jumps", None, "Taken as real"),
    ],
)
def test_case_forecast(command, arguments, expected, note):
    name, *options = arguments.split()
    result = json.loads(command("forecast", CASES / name, *options, "--horizon", 10, "--json")[1])
    if expected:
        losses = [risk["value_at_risk"]["0.01"]["percent"] for risk in result["horizons"].values()]
        assert losses == pytest.approx(expected, abs=0.01)
    if note:
        assert note in result["note"]
