"""What the heading of a column means, from one table for every site."""

import re
import unicodedata
from typing import NamedTuple

from pricelab.prices.portfolio_columns import PORTFOLIO_COLUMNS

# Compared without case, accents, digits, punctuation or a unit in brackets. Earlier names win.
_NAMES = {
    "date": "date, trade date, trading date, datadate, dlycaldt, séance, datetime, timestamp, "
    "observation date, datum, data, fecha, "
    "tarih, tanggal, dato, ngày, дата, 日付, 日付け, 年月日, 日期, 交易日期, 날짜, 일자, day, open time, time",
    "adjusted": "adj close, adjusted close, close adj, close adjusted, adj close price, adjusted closing price, "
    "adjusted price, adj price, adjusted, adj, "
    "adj close adjusted close price adjusted for splits and dividend and/or capital gain distributions, "
    "終値調整値, 調整後終値, 调整后收盘价, 수정주가, clôture ajustée, cours ajusté, "
    "cierre ajustado, fechamento ajustado, bereinigter schlusskurs, adj schluss",
    "close": "close, close/last, closing price, close price, closing, close close price adjusted for splits, px last, "
    "prc, dlyprc, prccd, cours de clôture, dernier cours, "
    "settle, settlement, schluss, schlusskurs, clôture, "
    "fermeture, cierre, fechamento, chiusura, slot, slotkoers, stängningskurs, zamknięcie, kapanış, закрытие, "
    "終値, 收盘价, 收盘, 收盤價, 收盤, 收市, 종가, last, last price, ltp, "
    "zuletzt, letzter, dernier, último, laatste, "
    "ostatnio, senaste, şimdi, terakhir, price, kurs, cours, precio, preço, prezzo, цена, nav, index value, value",
    "open": "open, open price, opening price, px open, openprc, dlyopen, prcod, "
    "eröffnung, eröffn, erster, ouverture, ouv, apertura, "
    "abertura, otwarcie, açılış, открытие, откр, 始値, 开盘价, 开盘, 開盤價, 開盤, 시가",
    "high": "high, high price, px high, askhi, dlyhigh, prchd, "
    "hoch, tageshoch, plus haut, haut, máximo, máxima, massimo, hoog, "
    "najwyższy, max, yüksek, максимум, макс, 高値, 最高价, 最高, 最高價, 고가",
    "low": "low, low price, px low, bidlo, dlylow, prcld, "
    "tief, tagestief, plus bas, bas, mínimo, mínima, minimo, laag, najniższy, "
    "min, düşük, минимум, мин, 安値, 最低价, 最低, 最低價, 저가",
    "splits": "stock splits, splits, split coefficient, split factor, split ratio, split",
    "divisor": "cfacpr, dlycumfacpr, ajexdi",  # CRSP's and Compustat's running factor for splits
    "id": "permno, gvkey",  # these outlive a change of ticker
    "symbol": "ticker, symbol, tic, ts code, code, 股票代码, 銘柄コード, コード, stock, name",
    "volume": "volume, vol, volumen, wolumen, 出来高, 成交量",
    "other": "dividends, change, prev close, previous close, index, turnover, amount",
}
FLAGGED = ("prc", "dlyprc", "askhi", "bidlo", "openprc")  # CRSP marks a quote, in place of a trade, with a minus
ABBREVIATIONS = {"d": "date", "o": "open", "h": "high", "l": "low", "c": "close", "v": "volume"}
ALSO_TICKERS = ("ADJ", "LOW", "MAX", "MIN", "NAV", "OPEN", "TIC")
QUALIFIERS = ("prev", "previous", "adj", "adjusted")  # these change the meaning of a heading on the next row


class Role(NamedTuple):
    kind: str = ""  # empty for a heading that is not in the table
    rank: int = 1000


JOINED = 100  # added to the rank of a name with a ticker joined to it, as in AAPL.Close or Close_AAPL


def key(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).casefold()
    if re.search(r"\((adj|prev)", plain):  # these words in brackets are no unit
        plain = plain.replace("(", "").replace(")", "")
    return "".join(filter(str.isalpha, re.sub(r"\(.*?\)|\[.*?\]|\b(?:in )?(?:usd|eur|gbp|jpy)\b", "", plain)))


_ROLES = {key(name): Role(kind, rank) for kind in _NAMES for rank, name in enumerate(_NAMES[kind].split(","))}
_PORTFOLIO_KINDS = {key(name): name for name in PORTFOLIO_COLUMNS}


def role_of(name: str) -> Role:
    if kind := _PORTFOLIO_KINDS.get(normalized := key(name)):
        return Role(kind, 0)
    if "%" in name:
        return Role("other", 0)
    if found := _ROLES.get(normalized):
        return found
    joined = re.fullmatch(r"[A-Z0-9^=.-]+[._]([A-Z][a-z].*)|(.*[a-z])[._][A-Z0-9^=.-]+", name.strip())
    found = _ROLES.get(key(joined[1] or joined[2])) if joined else None
    return Role(found.kind, found.rank + JOINED) if found else Role()


def is_identifier(heading: str) -> bool:
    """Return whether a column such as `scheme_code` or `fund id` identifies securities."""
    return bool(re.search(r"(?i)(?:code|[\W_]id|isin|cusip|sedol|number|security)\W*$|^id$", heading.strip()))
