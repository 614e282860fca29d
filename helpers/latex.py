"""Tables as LaTeX that needs no package, with any text kept as text."""

import textwrap
import unicodedata
from itertools import compress

import pandas as pd

_SPECIAL = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "-": "{-}", "`": r"\`{}", '"': "''",
    "\u00a0": "~", "–": "{--}", "−": "$-$", "∞": r"$\infty$", "≈": r"$\approx$", "✓": r"$\surd$", "✗": r"$\times$",
    "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "“": "``", "”": "''", "’": "'",
}  # fmt: skip
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_LINE = 76  # characters that fit across a page


def escaped(text: str) -> str:
    """A character that plain LaTeX has no glyph for is written as its code, such as [U+682A]."""

    def one(char: str) -> str:
        letter, *marks = list(unicodedata.normalize("NFD", char))
        if len(marks) == 1 and marks[0] in _ACCENTS and letter.isascii() and letter.isalpha():
            return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
        return _SPECIAL.get(char) or (char if " " <= char <= "~" else f"{{[}}U+{ord(char):04X}]")

    return "".join(map(one, unicodedata.normalize("NFC", text)))


def latex_table(text: pd.DataFrame, title: str, words: list[bool]) -> str:
    """`text` holds the cells as they are shown, and `words` marks the columns that are not figures."""
    rows = [[text.columns.name or "", *map(str, text.columns)], *map(list, text.itertuples())]
    widths = [max(map(len, column[1:]), default=0) for column in zip(*rows, strict=True)]
    wordy = [width > 9 and left for width, left in zip(widths, [True, *words], strict=True)]
    fixed = sum(3 + max(width, 7) * (not wraps) for width, wraps in zip(widths, wordy, strict=True))
    wanted, columns, sides = list(compress(widths, wordy)), [], ""
    for (name, *cells), width, wraps, left in zip(zip(*rows, strict=True), widths, wordy, [True, *words], strict=True):
        if wraps and fixed + sum(wanted) > _LINE:  # the columns of words share the room that is left
            share = width**0.7 / sum(one**0.7 for one in wanted) * max(_LINE - fixed, 30) / _LINE
            sides += rf"p{{{share:.2f}\linewidth}}"
            columns.append([r"\raggedright " + escaped(cell) for cell in (name, *cells)])
        else:  # a long heading is stacked, so that a narrow column stays narrow
            lines = textwrap.wrap(name, max(width, 9), break_long_words=False)
            stack = r"\\".join(r"\strut " + escaped(line) for line in lines)
            sides += "l" if left else "r"
            columns.append([rf"\shortstack{{{stack}}}", *map(escaped, cells)])
    head, *body = (" & ".join(row) + r" \tabularnewline" for row in zip(*columns, strict=True))
    opening = [
        r"\begin{table}\centering\small",
        rf"\caption{{{escaped(title)}}}\medskip",
        rf"\begin{{tabular}}{{{sides}}}",
    ]
    return "\n".join([*opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", r"\end{table}", ""])
