"""The `pricelab` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import os
import signal
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pricelab.errors import InputError
from pricelab.options import Options, flag
from pricelab.studies import STUDIES

_SOURCE = "a built-in name (apple, sp500, nasdaq, nikkei, toyota), else a price file, else a Yahoo Finance ticker"
_COMMANDS = {
    "reproduce": "reproduce:reproduce",
    "prices": "printing:print_prices",
    "run": "batch:run_batch",
    "forecast": "forecast:run_forecasts",
    "lab": "lab:open_lab",
}
_SELECTIONS = ("symbol", "column", "sheet")  # collected as lists, so that a repeat is never ignored
_GROUPS = {"dates": "dates (inclusive)", "method": "method", "file": "reading a file"}


def _add_options(parser: argparse.ArgumentParser, *wanted: str) -> None:
    """Those named, and those of the groups named."""
    for name, title in _GROUPS.items():
        group = parser.add_argument_group(title)
        members = [option for option in fields(Options) if option.metadata["group"] == name]
        for option in (option for option in members if name in wanted or option.name in wanted):
            about, default = option.metadata, option.default
            how: dict[str, Any] = {"choices": about["choices"]} if "choices" in about else {"metavar": about["metavar"]}
            if isinstance(default, bool):
                how = {"action": "store_true"}
            elif isinstance(default, tuple) or option.name in _SELECTIONS:
                how["action"] = "append"
            elif isinstance(default, int):
                how["type"] = int
            shown = f" (default {default})" if default or type(default) is int else ""
            group.add_argument(flag(option.name), dest=option.name, help=about["help"] + shown, **how)


def _count(text: str, least: int = 1) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"needs a whole number of at least {least}, not {text!r}")
    return int(text)


def _weights(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"needs numbers between commas, as in 0.5,0.3,0.2, not {text!r}") from None


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The whole command's parser, and those of the commands that take many sources."""
    parser = argparse.ArgumentParser(
        prog="pricelab",
        description="Reproduce two papers on stock prices, and test them on any stock.",
        epilog="Exit status: 0 done, 1 some source failed, 2 wrong call or unusable input.",
        suggest_on_error=True,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, about: str) -> argparse.ArgumentParser:
        how: dict[str, Any] = {"argument_default": argparse.SUPPRESS, "allow_abbrev": False, "suggest_on_error": True}
        return commands.add_parser(name, help=about, description=about, **how)

    reproduce = command("reproduce", "redraw every figure and table of both papers, and judge each claim")
    reproduce.add_argument("--out", type=Path, metavar="DIR", help="where to write (default reproduction)")
    for series in ("nikkei", "toyota"):
        reproduce.add_argument(f"--{series}", metavar="FILE", help=f"your own copy of the {series.title()} prices")

    prices = command("prices", "print a source's prices as CSV, and how they were read")
    prices.add_argument("source", metavar="SOURCE", help=_SOURCE)
    _add_options(prices, "dates", "file")

    run = command("run", "run the studies on each source")
    run.add_argument("sources", nargs="*", metavar="SOURCE", help=_SOURCE)
    run.add_argument("--study", action="append", choices=STUDIES, help="may be repeated (default: all but readings)")
    run.add_argument("--out", type=Path, metavar="DIR", help="where to write (default results)")
    run.add_argument("--numbers-only", action="store_true", help="the same numbers, without notebooks or figures")
    run.add_argument("--config", type=Path, metavar="FILE", help="a YAML file of these options, and of `sources`")
    for drawing in (reproduce, run):
        drawing.add_argument("--for-paper", action="store_true", help="also save figures as PDF and tables as LaTeX")
    _add_options(run, "dates", "method", "file")

    forecast = command("forecast", "describe the risk of the next days, with the record of such forecasts")
    forecast.add_argument("sources", nargs="*", metavar="SOURCE", help=_SOURCE)
    forecast.add_argument(
        "--horizon", action="append", type=int, metavar="N", help="trading days ahead, to 250; may be repeated"
    )
    forecast.add_argument(
        "--weights", type=_weights, metavar="LIST", help="also forecast this portfolio of them: 0.5,0.3,0.2"
    )
    forecast.add_argument("--holdings", type=Path, metavar="FILE", help="forecast the portfolio in this table")
    forecast.add_argument("--members", action="store_true", help="also forecast each of its positions")
    forecast.add_argument(
        "--currency", metavar="CODE", help="a portfolio's base currency, or `local` for no conversion"
    )
    forecast.add_argument("--out", type=Path, metavar="DIR", help="keep the forecasts, their record and a report here")
    forecast.add_argument(
        "--max-age", type=partial(_count, least=0), metavar="DAYS", help="exit with status 1 if a last close is older"
    )
    forecast.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
    _add_options(forecast, "dates", "others", "file")
    for parallel in (reproduce, run, forecast):
        parallel.add_argument("--jobs", type=_count, metavar="N", help="cores to use (default all)")
    for batch in (run, forecast):
        batch.add_argument(
            "--sources", dest="sources_file", type=Path, metavar="FILE", help="a table of sources and their options"
        )
        batch.add_argument("--all-symbols", action="store_true", help="take each symbol of a file as a series")
        batch.add_argument("--scheduler", metavar="ADDRESS", help="send the jobs to this Dask scheduler")

    lab = command("lab", "copy the notebooks to a folder, never over your edits, and open JupyterLab")
    lab.add_argument("folder", nargs="?", metavar="DIR", help="default pricelab-notebooks")
    lab.add_argument("--no-browser", action="store_true", help="only print the address")
    lab.add_argument("--port", type=_count, metavar="N", help="default 8888, or the next that is free")
    return parser, {"run": run, "forecast": forecast}


def _configured(path: Path, run: argparse.ArgumentParser) -> dict[str, Any]:
    """A YAML file's settings, checked as if they had been typed."""
    import yaml

    try:
        # BaseLoader keeps every value as text: the usual loader reads 0700 as 448 and ON as true.
        settings = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} must hold lines such as `lags: 5`.")
    words, sources = [], []
    for name, given in settings.items():
        values = given if isinstance(given, list) else [given]
        if not all(isinstance(value, str) for value in values):
            raise InputError(f"{path}: {name} needs a value or a list of values.")
        if name == "sources":
            sources = values
        elif flag(name) in ("--numbers-only", "--for-paper", "--keep-jumps", "--all-symbols"):
            if str(given).lower() not in ("true", "yes", "false", "no"):
                raise InputError(f"{path}: {name} is true or false, not {given!r}.")
            words += [flag(name)] * (given.lower() in ("true", "yes"))
        elif flag(name) == "--sources-file" and len(values) == 1:
            words.append(f"--sources={values[0]}")
        elif name in ("study", "split", "with", "symbol") or len(values) == 1 or name == "names":
            words += [f"{flag(name)}={value}" for value in ([",".join(values)] if name == "names" else values)]
        else:
            raise InputError(f"{path}: {name} takes one value.")
    found, unknown = run.parse_known_args(words)
    if unknown or "config" in found:
        raise InputError(f"{path}: unknown option {(unknown or ['config'])[0].lstrip('-').partition('=')[0]!r}.")
    return vars(found) | {"sources": sources}


def _get_only_value(command: str, name: str, values: list[str]) -> str:
    if len(set(values)) > 1:
        advice = (
            "`prices` prints one series"
            if command == "prices"
            else "For several series, repeat --symbol or give --sources"
        )
        raise InputError(f"{flag(name)} was given as {' and '.join(values)}. {advice}.")
    return values[0]


def _dispatch(words: list[str]) -> int:
    parser, of_many = _parsers()
    # Only the intermixed form lets sources follow options, and it cannot go through subcommands.
    own = of_many.get(words[0]) if words and "--" not in words else None
    given = vars(own.parse_intermixed_args(words[1:]) if own else parser.parse_args(words))
    command = words[0] if own else given.pop("command")
    if given.pop("version", False):
        from importlib.metadata import version

        print("pricelab", version("pricelab"))
        return 0
    if command is None:
        parser.error("choose a command: reproduce, prices, run, forecast or lab")
    if "config" in given:
        given = _configured(given.pop("config"), of_many["run"]) | {
            name: value for name, value in given.items() if value != []
        }
    symbols = given.pop("symbol", []) if command in of_many else []
    for name in set(_SELECTIONS) & given.keys():
        given[name] = _get_only_value(command, name, given[name])
    options = Options(**{option.name: given.pop(option.name) for option in fields(Options) if option.name in given})
    if command in of_many:
        from pricelab.command.series import resolve_series

        arguments = {name: given.pop(name) for name in ("sources", "sources_file", "all_symbols") if name in given}
        given["series"] = resolve_series(options, symbols=symbols, **arguments)
    takes_options = command in ("run", "forecast", "prices")
    status = resolve_name(f"pricelab.command.{_COMMANDS[command]}")(*[options] * takes_options, **given)
    sys.stdout.flush()
    return status or 0


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if words[:1] != ["lab"]:  # the matrices are small, and the cores are better spent on a job each
        os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    if argv is None:
        for stop in (signal.SIGINT, signal.SIGTERM):  # a job in the background inherits SIGINT as ignored
            signal.signal(stop, signal.default_int_handler)
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        return _dispatch(words)
    except BrokenPipeError:  # as in `pricelab prices apple | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        print(f"pricelab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        resumes = " The same command goes on from here." if words[:1] == ["run"] else ""
        print(f"\npricelab: stopped.{resumes}", file=sys.stderr)
        return 130
