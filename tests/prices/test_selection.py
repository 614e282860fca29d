"""Selection of one series from a file: sheets, symbols in long and wide format, and side-by-side tables."""

import io
import zipfile

import pandas as pd
import pytest

from helpers import InputError, load_prices
from tests.support import ROOT, noise, peak_memory, prices_from

CASES = ROOT / "tests/data/cases"


@pytest.mark.parametrize(
    ("name", "options", "row_count", "last_close"),
    [
        ("funds-long.csv", {"symbol": "900001"}, 700, 56.38),
        ("funds-long.csv", {"symbol": "alder fund"}, 700, 56.38),
        ("single-letter-header.csv", {}, 700, 56.38),
        ("paired-date-columns.csv", {"symbol": "BBB LN Equity"}, 684, 142.70),
        ("paired-date-columns.csv", {"symbol": "AAA US Equity"}, 700, 56.38),
        ("two-sheets.xlsx", {"sheet": "raw"}, 700, 52.24),
        ("euro-windows-1252.csv", {}, 30, 72.04),
    ],
)
def test_case_reads_expected_series(name, options, row_count, last_close):
    close = load_prices(CASES / name, **options)["close"]
    assert (len(close), close.iloc[-1]) == (row_count, pytest.approx(last_close))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("funds-long.csv", "ALDER FUND (900001), BIRCH FUND (900002)"),
        ("two-sheets.xlsx", "clean, raw. Choose one with --sheet"),
        ("two-sheets.xlsx --sheet other", "sheets are clean, raw"),
        ("clean.csv --sheet raw", "this is not one"),
        ("clean.csv --symbol AAA", "no ticker 'AAA'"),
        ("two-tickers.csv --symbol AAA --symbol BBB", "prints one series"),
        ("two-tickers.csv --column AAA --column BBB", "prints one series"),
        ("split-3-for-2.csv", "--split 2020-12-17"),
    ],
)
def test_ambiguous_selection_is_an_error(command, arguments, message):
    name, *options = arguments.split()
    status, _, error = command("prices", CASES / name, *options)
    assert status == 2
    assert message in error


def test_dropped_rows_are_counted_within_the_dates(command):
    summary = command("prices", CASES / "duplicates-before-start.csv", "--start", "2021-06-01")[2]
    assert " 594 daily rows" in summary
    assert " 0 rows with no price" in summary


@pytest.mark.parametrize("heading", ["share class", "fund_id"])
def test_long_format_is_recognized_in_a_frame_sorted_by_date(heading):
    series = {
        "900001" if "id" in heading else "A": prices_from(noise(50)),
        "7" if "id" in heading else "B": prices_from(noise(50, 1)),
    }
    table = pd.concat(series, names=[heading]).reset_index().sort_values("date")
    for symbol, expected in series.items():
        assert load_prices(table, symbol=symbol)["close"].tolist() == expected["close"].tolist()


def test_short_table_beside_a_long_one_keeps_its_own_dates(tmp_path):
    long, short = prices_from(noise(900)), prices_from(noise(40, 1))
    table = pd.concat([long.reset_index(), short.reset_index()], axis=1).set_axis(
        ["Date", "AAA", "Date", "BBB"], axis=1
    )
    table.to_csv(tmp_path / "a.csv", index=False)
    assert load_prices(tmp_path / "a.csv", column="BBB").index.equals(short.index)


def test_one_letter_tickers_are_not_read_as_a_bar():
    wide = pd.DataFrame({name: prices_from(noise(99, seed))["close"] for seed, name in enumerate("OHLCV")})
    with pytest.raises(InputError, match="O, H, L, C, V"):
        load_prices(wide)


def write_ods(path, empty_row_count, empty_column_count, last_price="13"):
    def format_row(*texts, indent=0):
        spacer = f'<table:table-cell table:number-columns-repeated="{indent}"/>' * bool(indent)
        cells = (f'<table:table-cell office:value-type="string"><text:p>{t}</text:p></table:table-cell>' for t in texts)
        return f"<table:table-row>{spacer}{''.join(cells)}</table:table-row>"

    empty = f'<table:table-row table:number-rows-repeated="{empty_row_count}"><table:table-cell/></table:table-row>'
    rows = [format_row("Date", "Close"), format_row("2020-01-02", "11"), format_row("2020-01-03", "12"), empty]
    rows += [format_row("2020-01-06", last_price), format_row("note", indent=empty_column_count)]
    prefixes = " ".join(
        f'xmlns:{p}="urn:oasis:names:tc:opendocument:xmlns:{p}:1.0"' for p in ("office", "table", "text")
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {prefixes}><office:body><office:spreadsheet><table:table table:name="a">'
            f"{''.join(rows)}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    path.write_bytes(buffer.getvalue())
    return path


def test_distant_cell_in_ods_is_read_in_bounded_memory(tmp_path):
    summary, megabytes = peak_memory("prices", write_ods(tmp_path / "a.ods", 60_000, 1000))
    assert "3 daily rows" in summary
    assert megabytes < 400


def test_error_in_compacted_ods_names_the_original_line(tmp_path):
    with pytest.raises(InputError, match="line 60004"):
        load_prices(write_ods(tmp_path / "a.ods", 60_000, 1, last_price="x3"))


def test_ods_over_the_cell_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="span over"):
        load_prices(write_ods(tmp_path / "a.ods", 1, 5_000_000))


def test_side_by_side_tables_with_the_dates_after_the_prices(tmp_path):
    table = pd.read_csv(CASES / "paired-date-columns.csv", header=None, dtype=str)
    table.iloc[:, ::-1].to_csv(tmp_path / "a.csv", header=False, index=False)
    for symbol in ("AAA US Equity", "BBB LN Equity"):
        expected = load_prices(CASES / "paired-date-columns.csv", symbol=symbol)
        assert load_prices(tmp_path / "a.csv", symbol=symbol).equals(expected)


def test_funds_with_upper_case_headings(tmp_path):
    (tmp_path / "a.csv").write_text((CASES / "funds-long.csv").read_text().upper())
    assert load_prices(tmp_path / "a.csv", symbol="900001")["close"].iloc[-1] == 56.38
