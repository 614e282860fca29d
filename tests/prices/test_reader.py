import csv
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from helpers import InputError, Options
from pricelab.prices.history import read_history
from pricelab.prices.sources import file_source
from tests.support import noise, peak_memory, prices_from, with_ranges


def history(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_history(file_source("x.csv", data), Options(**options))


def read(content, **options):
    return history(content, **options).prices


def closes(content, **options):
    return {f"{date:%Y-%m-%d}": close for date, close in read(content, **options)["close"].items()}


DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y%m%d", "%m/%d/%y", "%d/%m/%y", "%d-%b-%y",
         "%b %d, %Y", "%d %B %Y", "%A, %B %d, %Y", "%Y-%m-%d 00:00:00+09:00", "%Y-%m-%dT23:00:00-05:00",
         "%m/%d/%Y 16:00:00", "serial"]  # fmt: skip
NUMBERS = {
    "plain": lambda x: f"{x:.2f}",
    "thousands": lambda x: f"{x:,.2f}",
    "dollars": lambda x: f"${x:,.2f}",
    "comma": lambda x: f"{x:.2f}".replace(".", ","),
    "german": lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")),
    "spaces": lambda x: f"{x:,.2f}".translate(str.maketrans(",.", " ,")),
    "swiss": lambda x: f"CHF {x:,.2f}".replace(",", "'"),
}
HEADERS = [
    ("Date", "Close"),
    ("DATE", "CLOSE "),
    ("Datum", "Schlusskurs"),
    ("timestamp", "Price (USD)"),
    ("Day", "XYZ"),
    None,
]


@settings(max_examples=400)
@given(
    st.sampled_from(DATES), st.sampled_from(list(NUMBERS)), st.sampled_from(HEADERS), st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), st.sampled_from(["\n", "\r\n", "\r"]),
    st.sets(st.sampled_from(["title", "footer", "blanks", "newest first", "shuffled", "quoted"])), st.integers(0, 9),
)  # fmt: skip
def test_any_form_reads_back(date, number, header, delimiter, encoding, line_end, habits, seed):
    series = (10 * prices_from(noise(20 + 9 * seed, seed))["close"]).round(2)
    serial = (series.index - pd.Timestamp("1899-12-30")).days
    rows = list(
        zip(serial if date == "serial" else series.index.strftime(date), map(NUMBERS[number], series), strict=True)
    )
    if "shuffled" in habits:
        rows = [rows[i] for i in np.random.default_rng(seed).permutation(len(rows))]
    rows = rows[::-1] if "newest first" in habits else rows
    if "blanks" in habits:
        rows[5:5] = [(), ("", "")]
    top = [("Prices, as of 2021-01-05; no advice",), ()] * ("title" in habits) + [header] * bool(header)
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if "quoted" in habits else csv.QUOTE_MINIMAL
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    writer.writerows(top + rows + [("Average", "12.5"), ("Source: an exchange",)] * ("footer" in habits))
    pd.testing.assert_series_equal(read(text.getvalue().encode(encoding))["close"], series, check_freq=False)


WANTED = {"2021-03-15": 10.5, "2021-03-16": 11.25, "2021-03-17": 12.0}


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("date,1. open,4. close,5. volume", "2021-03-{d},9,{p},100", {}),
        ('"Index","AAPL.Open","AAPL.Close","AAPL.Adjusted"', "2021-03-{d},20,22,{p}", {}),
        ('"Open","Close"', '"2021-03-{d}",9,{p}', {}),
        (",Date,Close", "{d},2021-03-{d},{p}", {}),
        ("Date,Prev Close,Close,Last", "2021-03-{d},8,{p},9", {}),
        ("Date,Close*,Adj Close**", '"Mar {d}, 2021",22,{p}', {}),
        ("Date,Close,Adj Close", "2021-03-{d},{p},5", {"column": "close"}),
        ("Date,Close,Adj Close", "2021-03-{d},{p},", {}),
        ("Date,Close,", "2021-03-{d},{p},", {}),
        ("sep=;\nDate;Close", "2021-03-{d};{p}", {}),
        ("Date        Close", "2021-03-{d}  {p}", {}),
        ("日付,終値", "2021年3月{d}日,{p}円", {}),
        ("Date;Cours", "{d} mars 2021;{p} €", {}),
        ("observation_date,SP500", "2021-03-{d},{p}", {}),
        ("Date,Price,Ticker", "2021-03-{d},{p},A\n2021-03-{d},70,B", {"symbol": "a"}),
        ("Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,", "2021-03-{d},70,{p},71,9", {"symbol": "B"}),
        ("Ticker,A,A,B,B\nPrice,Open,Close,Open,Close\nDate,,,,", "2021-03-{d},70,71,9,{p}", {"column": "B"}),
        ("Date,Open,Close", "2021-03-{d},9,{p}\n2021-03-{d},0.24 Dividend,", {}),
        ('"Date,Close"', '"2021-03-{d},{p}"', {}),
        ("Date,Close;;", "2021-03-{d},{p};;", {}),
        ("Date,Close", '="2021-03-{d}",="{p}"', {}),
        ("Date,Close", "{d}Mar2021,{p}p", {}),
        ("日付,出来高,終値", "2021/03/{d}(月),33{d}3,{p}", {}),
        ("Date,Close,Adjusted", "2021-03-{d},{p},1", {}),
        ("Date,Price,Close %", "2021-03-{d},{p},1.5", {}),
        ("Date,Close (prev),Last", "2021-03-{d},9,{p}", {}),
        ("Date,Open,High,Low,Settle,Value", "2021-03-{d},10,13,9,{p},2010000", {}),
        ("Date,A,Date,B", "2021-02-{d},70,2021-03-{d},{p}", {"column": "B"}),
        ("Date,Close", "2021-03-{d},{p},checked", {}),
        ("", "2021-03-{d},9,{p}", {"names": "date,open,close"}),
        ("", "2021/03/{d},20,23,19,22,5000,{p}", {}),
        ("", "2021.03.{d},00:00,10,13,9,{p},5000", {}),
        (",Prev,\nDate,Close,Last", "2021-03-{d},9,{p}", {}),
        ("Date,Close,Adj\n,,Close", "2021-03-{d},22,{p}", {}),
        (",,Adj\nDate,Close,Close", "2021-03-{d},22,{p}", {}),
        ("date,acme_open,acme_close,acme_volume", "2021-03-{d},9,{p},500", {}),
        ("Date,NAV", "2021-03-{d},{p}", {}),
        ("DATE,OPEN,HIGH,LOW,NAV,XYZ", "2021-03-{d},10,13,9,{p},70", {}),
        ("Date,AAA,NAV", "2021-03-{d},70,{p}", {"column": "NAV"}),
        ("PERMNO,date,TICKER,PRC", "7,202103{d},T{d},-{p}", {}),
        ("PERMNO,date,TICKER,PRC", "7,202103{d},T{d},{p}\n8,202103{d},B,70", {"symbol": "T16"}),
        ("PERMNO,date,PRC", "7,202103{d},{p}\n8,202103{d},70", {"symbol": "7"}),
        ("Date,Price,Ticker", "2021-03-{d},{p},A\n2021-03-{d},oops,B", {"symbol": "a"}),
        ("日期,收盤價", "110年03月{d}日,{p}", {}),
    ],
)
def test_layouts_of_other_sites(header, row, options):
    rows = [row.format(d=date[-2:], p=price) for date, price in WANTED.items()]
    assert closes("\n".join([header, *rows]), **options) == WANTED


@pytest.mark.parametrize("hours", [0, 14, -9], ids=["midnight in UTC", "New York's open", "midnight in Tokyo"])
def test_unix_times(hours):
    rows = [f"{1615766400 + 86400 * day + 3600 * hours},{price}" for day, price in enumerate(WANTED.values())]
    assert closes("\n".join(["time,close", *rows])) == WANTED


def test_open_high_and_low_follow_the_adjusted_close():
    prices = read("Date,Open,High,Low,Close,Adj Close\n2021-03-15,20,24,16,22,11\n2021-03-16,0,24,16,22,22")
    assert prices.iloc[0].to_dict() == {"close": 11, "open": 10, "high": 12, "low": 8}
    assert np.isnan(prices["open"].iloc[1])


def test_a_priced_row_with_words_for_a_date_is_counted():
    assert history("Date,Close\nToday,7\n2021-03-17,6\nSubtotal,6\n2021-03-16,5").count_dropped_rows() == 2


def test_missing_prices_are_dropped_and_counted():
    found = history(
        "Date,Close\n" + "\n".join(f"2021-03-{15 + i},{p}" for i, p in enumerate([5, "null", ".", "-", 0, "", 6]))
    )
    assert found.prices["close"].tolist() == [5, 6] and found.summary()["dropped"].startswith("5 rows")


@pytest.mark.parametrize(
    ("text", "options", "wanted"),
    [
        ("Datum;Schluss;Var\n15.03.2021;141.264;0,24%\n16.03.2021;141.300;0,10%", {}, [141264, 141300]),
        ("Datum;Schluss\n15.03.2021;998\n16.03.2021;1.004", {}, [998, 1004]),
        ("Date;Close\n2021-03-15;1.234\n2021-03-16;1.240", {"decimal": "point"}, [1.234, 1.24]),
        ("Date,Close\n2021-03-15,1.234\n2021-03-16,1.240", {}, [1.234, 1.24]),
        ('Date,Close\n2021-03-15,"1,23,456.5"\n2021-03-16,1.3E+05', {}, [123456.5, 130000]),
    ],
)
def test_the_decimal_mark_is_decided_for_the_file(text, options, wanted):
    assert read(text, **options)["close"].tolist() == wanted


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Date;Close\n2021-03-15;1.234\n2021-03-16;1.240", "line 2.*'1.234'.*--decimal"),
        ("Date,Close\n01/02/2021,5\n01/03/2021,6\n01/04/2021,5", "line 2.*'01/02/2021'.*--date-order"),
        ("Date,Close\n13/01/2021,5\n14/01/2021,6\n01/15/2021,5", "line 4.*01/15/2021"),
        ("Date,Close\n2021-02-26,5\n2021-02-30,6", "line 3.*2021-02-30"),
        ("Date,Close\n2021-03-15,5\n2021-03-16,6\n2021-03-1O,5", "line 4.*2021-03-1O"),
        ("Date,Close\n2021-O3-15,5\n2021-03-16,6\n2021-03-17,5", "line 2.*2021-O3-15"),
        ("Date,Close\n2021-03-15,5\n,6\n2021-03-17,5", "line 3.*not a date"),
        ("Date,Close\n2021-03-15,5\n2021-03-16,-6", "line 3.*'-6' is negative"),
        ("Date,Close\n2021-03-15,998.5\n2021-03-16,1,004.5\n2021-03-17,997", "line 3 has more figures"),
        ('Date,Close\n2021-03-15,5\n2021-03-16,"6\n2021-03-17,5\n', "line 3.*never closed"),
        ("Date,Close,Ticker\n2021-03-15,5,A\n2021-03-16,6,B", "A, B.*--symbol"),
        ("Date,Open,Volume\n2021-03-15,5,100\n2021-03-16,6,100", "no column of closing prices"),
        ("2021-03-15,5,6\n2021-03-16,6,7", "--names"),
        ("2021-03-15,20,19,23,22,5000,11\n2021-03-16,20,19,23,22,5000,11", "do not fit.*--names"),
        ("\n".join(f"2021-03-{15 + i},20,23,19,22,22,{v}" for i, v in enumerate([5000, 9000, 4000])), "--names"),
        ("Date,Time,Close\n2021-03-15,09:30,5\n2021-03-15,09:31,6", "intraday"),
        ("Date,Close\n2021-03-15,150\n2021-03-16,100.5", "2021-03-16.*--split"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text|no rows"),
        ("Date,Close,Volume\n240102,100.5,41200\n240103,101.2,38950", "line 2.*'240102' is not a whole date"),
        ("Year,Month,Close\n2024,1,33193.05\n2024,2,33397.5", "no rows with both a date"),
        ("Date,Close\n01/11/2024,5\n01/12/2024,6\n15/01/2024,5\n16/01/2024,6", "line 2.*swapped"),
        ("Date,Close\n16/01/2024,5\n17/01/2142,6\n18/01/2024,5", "line 3.*future"),
        ("Date,Close,Change\n2024-01-02,1,012.25,-0.3%\n2024-01-03,1,022.50,0.5%", "line 2 has more figures"),
        ("Date,Open,High,Low,Value\n2024-01-02,100,101,99,2010000", "'Value' is nowhere near"),
        ("Date,Close,Volume\n2024-01-02,98.5,10\n2024-01-03,9", "line 3 stops short"),
        ("Date,Close,Split\n2024-01-02,400,\n2024-01-03,101,yes", "line 3.*'yes' is not a ratio"),
        ('Date,Close\n2024-01-02,"1,095"\n2024-01-03,"1,097"', "--decimal"),
        ("Date,Close\n<span class=day>15-Mar-21</span>,5\n16-Mar-21,6\n17-Mar-21,5", "line 2.*not a date"),
        ("Date,HD,LOW\n2024-01-02,300,200", "HD, LOW"),
        ("Date,Close,Note\n2024-01-02,998.5,\n2024-01-03,1,012.25", "line 3.*split at its comma"),
        ("Date,Close,Note\n2024-01-02,1,112.25\n2024-01-03,1,113.5", "line 2.*split at its comma"),
        ("Date,Close,Note\n2024-01-02,102,07\n2024-01-03,103,12", "line 2.*split at its comma"),
        ("Date,Close\n2024-01-02,7.000\n2024-01-03,7.025", "'7.000' is ambiguous.*--decimal"),
        ("Date,Close\n" + "\n".join(f"2021-{d:02}-03,5" for d in (1, 2, 3, 4, 5, 8, 9, 10, 11, 12)), "swapped"),
        ("Date,AAA,MAX,NAV\n2024-01-02,3,4,5", "AAA, MAX, NAV"),
        ("PERMNO,date,PRC\n7,20240102,5\n8,20240102,6", "7, 8.*--symbol"),
        ("Date,Öl,Gaß\n2024-01-02,3,4", "--encoding"),
        (gzip.compress(b"Date,Close", mtime=0)[:-5], "damaged"),
        (pd.DataFrame({"close": [5.0, 6]}).to_parquet(), "no column of dates"),
        (b"PAR1 broken", "damaged Parquet"),
        (b"PK\x03\x04 broken", "damaged workbook"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,
)
def test_a_doubtful_file_is_refused_with_its_cause(text, words):
    with pytest.raises(InputError, match=words):
        read(text)


@given(
    st.lists(
        st.sampled_from(
            [
                "Date",
                "Close",
                "2021-03-15",
                "01/02/21",
                "44000",
                "5",
                "1,5",
                ",",
                ",",
                ";",
                "\n",
                "\n",
                '"',
                " ",
                "-",
                "Ticker",
            ]
        )
    )
)
@settings(max_examples=1000)
def test_rubbish_gives_prices_or_a_sentence(pieces):
    try:
        prices = read("".join(pieces))
    except InputError as error:
        assert str(error).startswith("x.csv: ")
    else:
        assert (prices["close"] > 0).all() and prices.index.is_monotonic_increasing


@given(st.integers(0, 10**4), st.sampled_from([*'",;\n -.0x', ""]))
@settings(max_examples=200)
def test_corrupted_character_changes_at_most_two_rows(position, replacement):
    expected = prices_from(noise(30))["close"].round(2)
    text = expected.to_csv()
    position %= len(text)
    try:
        actual = read(text[:position] + replacement + text[position + 1 :])["close"]
    except InputError:
        assume(False)  # hypothesis fails the test if too few inputs get past this line
    assert (actual.reindex(expected.index) != expected).sum() <= 2


SPLIT = "Date,Close\n2021-03-15,400\n2021-03-16,404\n2021-03-17,102\n2021-03-18,103"


def test_a_jump_is_settled_by_an_option_or_by_the_dates():
    assert read(SPLIT, split="2021-03-17:4")["close"].tolist() == [100, 101, 102, 103]
    assert read(SPLIT, keep_jumps=True)["close"].tolist() == [400, 404, 102, 103]
    assert read(SPLIT, start="2021-03-17")["close"].tolist() == [102, 103]
    with pytest.raises(InputError, match="no price on that day"):
        read(SPLIT, split="2021-03-27:4")
    with pytest.raises(InputError, match="would make a jump"):
        read(SPLIT, split=["2021-03-17:4", "2021-03-18:4"])


def test_opens_that_cannot_belong_with_the_close_are_left_out():
    assert list(read("Date,Open,High,Low,Adj Close\n2024-01-02,100,101,99,90\n2024-01-03,100,101,99,91")) == ["close"]
    opens = read("Date,Open,Close\n2024-01-02,100,100\n2024-01-03,1010,101\n2024-01-04,101,102")["open"]
    assert opens.isna().tolist() == [False, True, False]


def test_what_followed_the_dates_ends_at_a_jump_unless_jumps_are_real():
    after = [
        len(history(SPLIT, end="2021-03-15", keep_jumps=keep).after(pd.Timestamp("2021-03-15")))
        for keep in (False, True)
    ]
    assert after == [1, 3]


@pytest.mark.parametrize(
    ("before", "ratio", "wanted"),
    [(404, 4, 101), (101, 4, 101), (404, 0, 404), (10.1, 0.1, 101), (404, "4-for-1", 101), (404, "1:4", 101)],
)
def test_a_listed_split_is_adjusted_only_if_the_price_shows_it(before, ratio, wanted):
    prices = read(f"Date,Close,Stock Splits\n2021-03-16,{before},0\n2021-03-17,102,{ratio}")
    assert prices["close"].tolist() == pytest.approx([wanted, 102])


@pytest.mark.parametrize(("freq", "name"), [("W-FRI", "weekly"), ("MS", "monthly"), ("D", "daily")])
def test_the_summary_names_the_spacing(freq, name):
    summary = " ".join(history(prices_from(noise(30), freq).to_csv()).summary().values())
    assert f"31 {name} rows" in summary and "day" not in summary


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16-le", "gbk"])
def test_encoding_can_be_given(encoding):
    assert closes("日期,終値\n2021-03-15,5".encode(encoding), encoding=encoding) == {"2021-03-15": 5}


def test_a_workbook_reads_like_its_csv():
    prices, file = prices_from(noise(30)).round(3), io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        pd.DataFrame({"About": ["made up"]}).to_excel(book, sheet_name="cover")
        prices.to_excel(book, sheet_name="prices", startrow=2, startcol=1)
    pd.testing.assert_frame_equal(read(file.getvalue()), prices, check_freq=False)


def test_limits_are_refused():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(100_000_001))
    with pytest.raises(InputError, match="100 MB"):
        read(packed.getvalue())
    with pytest.raises(InputError, match="500,000 rows"):
        read("Date,Close\n" + "2021-03-15,5\n" * 502_000)
    with pytest.raises(InputError, match="100 MB"):
        read(gzip.compress(bytes(100_000_001), 1))
    with pytest.raises(InputError, match="500,000 rows"):
        read(pd.DataFrame({"close": np.ones(500_001)}).to_parquet())


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def test_archives_and_parquet_read_like_the_plain_file():
    prices = with_ranges(prices_from(noise(30)))
    text = prices.to_csv()
    as_columns = prices.reset_index().rename(columns=str.title).astype({"Date": str})
    for content in (
        gzip.compress(text.encode()),
        zipped({"a/p.csv": text, "__MACOSX/a/._p.csv": "x"}),
        prices.to_parquet(),
        as_columns[::-1].to_parquet(),
    ):
        pd.testing.assert_frame_equal(read(content), read(text))
    with pytest.raises(InputError, match="2 files .a.csv, b.csv"):
        read(zipped({"a.csv": text, "b.csv": text}))
    assert file_source("BRK.B.csv.gz", b"").name == "BRK.B"


@pytest.mark.parametrize("stamp", ["seconds", "milliseconds", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M UTC"])
@pytest.mark.parametrize(
    ("zone", "hour"), [("Asia/Tokyo", 0), ("Australia/Sydney", 10), ("Europe/London", 0), ("America/New_York", 16)]
)
@pytest.mark.parametrize("first", ["1969-10-01", "2021-02-01"])
def test_stamps_in_utc_take_the_exchanges_date(first, zone, hour, stamp):
    days = pd.bdate_range(first, periods=200)
    utc = (days + pd.Timedelta(hours=hour)).tz_localize(zone).tz_convert("UTC")
    unit = {"seconds": "s", "milliseconds": "ms"}.get(stamp)
    times = utc.as_unit(unit).asi8 if unit else utc.strftime(stamp)
    assert read("time,close\n" + "\n".join(f"{time},5" for time in times)).index.tolist() == days.tolist()


def test_new_zealands_midnight_across_a_clock_change():
    days = pd.bdate_range("2021-02-01", periods=90)
    times = days.tz_localize("Pacific/Auckland").as_unit("s").asi8
    assert read("time,close\n" + "\n".join(f"{time},5" for time in times)).index.tolist() == days.tolist()


@pytest.mark.parametrize("time", ["14:25", "12:00"], ids=["Tel Aviv", "Riyadh"])
def test_a_market_that_trades_on_sundays_keeps_them(time):
    days = pd.bdate_range("2021-01-04", periods=60).shift(-1, "D")
    assert read("time,close\n" + "\n".join(f"{day:%F} {time}:00Z,5" for day in days)).index.tolist() == days.tolist()


def test_a_market_that_never_closes_keeps_its_dates_in_utc():
    days = pd.date_range("2021-01-01", periods=60)
    assert read("time,close\n" + "\n".join(f"{day:%F} 23:59:00Z,5" for day in days)).index.tolist() == days.tolist()


def test_taiwans_years_run_on_past_99():
    assert list(closes("日期,收盤價\n99/12/31,5\n100/01/03,6")) == ["2010-12-31", "2011-01-03"]


BAD_ROWS = [
    "{day},oops",
    "{day},-5",
    "{day},5\n{day},6",
    "2021-02-30,5",
    "2021-O3-1,5",
    "2142-01-05,5",
    "{day},1,004.5",
]


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("bad", BAD_ROWS)
def test_bad_rows_block_only_the_dates_that_they_lie_in_and_are_named_together(bad, newest_first):
    days = pd.bdate_range("2021-03-01", periods=30).strftime("%F")
    rows = [(bad if number in (3, 26) else "{day},5").format(day=day) for number, day in enumerate(days)]
    text = "\n".join(["Date,Close", *rows[:: -1 if newest_first else 1]])
    assert list(closes(text, start=days[5], end=days[24])) == list(days[5:25])
    for dates, count in (({}, 2), ({"start": days[5]}, 1), ({"end": days[24]}, 1)):
        with pytest.raises(InputError) as refusal:
            read(text, **dates)
        assert len(str(refusal.value).splitlines()) == count


@pytest.mark.parametrize("late", [-3, 1, 4])
def test_a_split_listed_a_few_days_off_is_adjusted_on_the_day_of_its_jump(late):
    prices = prices_from(noise(40))
    listed = prices.assign(close=prices["close"] * np.where(np.arange(41) < 20, 3, 1), splits=0)
    listed.iloc[20 + late, 1] = 3
    assert read(listed.to_csv())["close"].tolist() == pytest.approx(prices["close"].tolist())


@pytest.mark.parametrize("far", ["XFD1048576", "F1048576"])
def test_a_stray_cell_costs_no_memory_and_moves_no_line_number(tmp_path, far):
    book = openpyxl.Workbook()
    for row in [[], [], ["Date", "Close"], ["2021-03-15", 5], [], ["2021-03-16", "oops"], ["2021-03-17", 6]]:
        book.active.append(row)
    book.active[far] = "x"
    book.save(path := tmp_path / "stray.xlsx")
    error, megabytes = peak_memory("prices", path)
    assert "line 6: the price 'oops'" in error and megabytes < 500
