"""`pricelab forecast`: the risk of each series, and of their portfolio, as a job for every morning."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from pathlib import Path

from tqdm import tqdm

from pricelab.command import forecast_text, summary
from pricelab.command.forecast_job import ForecastJob
from pricelab.command.forecast_request import ForecastRequest
from pricelab.command.forecast_store import TOP_LEVEL_FILES, ForecastResult, ForecastStore, add_age, compute_ages
from pricelab.command.inputs import fetch_others, warn_of, warn_of_loss
from pricelab.command.series import SeriesRequest
from pricelab.command.store import open_store
from pricelab.command.workers import ClusterLostError, Task, attempt, cores, run_all
from pricelab.errors import InputError
from pricelab.options import MAX_HORIZON, Options, whole_number
from pricelab.prices.sources import Source

_MAX_HORIZON_COUNT = 100  # each adds a row to the history for every day


def run_forecasts(
    options: Options,
    series: Sequence[SeriesRequest],
    horizon: Sequence[int] = (1,),
    weights: tuple[float, ...] | None = None,
    holdings: Path | None = None,
    members: bool = False,
    currency: str | None = None,
    out: Path | None = None,
    max_age: int | None = None,
    as_json: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> int:
    horizons = tuple(sorted({whole_number(days, "--horizon", 1, MAX_HORIZON) for days in horizon}))
    if len(horizons) > _MAX_HORIZON_COUNT:
        raise InputError(f"--horizon was given {len(horizons)} values, and the limit is {_MAX_HORIZON_COUNT}.")
    requests = _build_requests(options, series, weights, holdings, members, currency)
    others, worker_count = fetch_others(options), min(jobs or cores(), len(requests))
    with open_store(out, TOP_LEVEL_FILES) if out else nullcontext() as directory:
        store = ForecastStore(directory) if directory else None
        finished: dict[ForecastRequest, ForecastResult] = {}
        try:
            for request, result in _run_requests(requests, others, horizons, store, worker_count, scheduler):
                finished[request] = add_age(result, max_age)
                if "error" in result and len(requests) > 1:
                    warn_of(request.name, result["error"])
        except ClusterLostError as error:
            reason = warn_of_loss(error)
            finished = {request: request.to_failure(reason) for request in requests} | finished
        finally:
            if store:
                store.write_summary(finished, max_age)
    results = [finished[request] for request in requests]
    if len(results) == 1 and "error" in results[0]:
        raise InputError(results[0]["error"])
    for result in results:
        for label, age in compute_ages(result).items() if result.get("stale") else ():
            if age > (max_age or 0):
                warn_of(result["source"], f"{label} last close is {age:,} days old, past --max-age {max_age}.")
    if as_json:
        print(json.dumps(results if len(results) > 1 else results[0], indent=2, allow_nan=False))
    else:
        forecast_text.print_forecasts(results, summary.risk_rows(results), out)
    return int(any("error" in result or result["stale"] for result in results))


def _build_requests(
    options: Options,
    series: Sequence[SeriesRequest],
    weights: tuple[float, ...] | None,
    holdings: Path | None,
    members: bool,
    currency: str | None,
) -> list[ForecastRequest]:
    if not series and (weights or not holdings):
        raise InputError("Name at least one source, as in: pricelab forecast sp500")
    if currency and not (weights or holdings):
        raise InputError("--currency is the base currency of a portfolio. Give it with --holdings or --weights.")
    if members and not holdings:
        raise InputError("--members forecasts each position of --holdings FILE, which was not given.")
    requests = list(map(ForecastRequest.from_series, series))
    requests += [ForecastRequest.from_weights(series, weights, options, currency)] if weights else []
    if holdings:
        if options.split:
            raise InputError(f"--split describes one series. Give it in a `split` column of {holdings.name}.")
        portfolio = ForecastRequest.from_holdings_file(holdings, options, currency)
        positions = portfolio.holdings.positions if portfolio.holdings and members else ()
        requests += [
            ForecastRequest.from_series(SeriesRequest(position.location, position.location, position.options, True))
            for position in positions
            if position.location and position.amount
        ]
        requests.append(portfolio)
    return list({request.owner: request for request in requests}.values())


def _run_requests(
    requests: list[ForecastRequest],
    others: dict[str, Source],
    horizons: tuple[int, ...],
    store: ForecastStore | None,
    worker_count: int,
    scheduler: str | None,
) -> Iterator[tuple[ForecastRequest, ForecastResult]]:
    without_job: list[tuple[ForecastRequest, ForecastResult]] = []

    def generate_tasks() -> Iterator[Task]:
        """Sources are fetched as workers become free, so that memory stays flat."""
        for request in requests:
            try:
                directory = store.locate(request) if store else ""
                job = ForecastJob.from_request(
                    request, horizons, others, store.load_history(directory) if store else None
                )
                if store and store.is_current(directory, job.fingerprint) and (result := store.load_result(directory)):
                    without_job.append((request, result))
                    continue
            except InputError as error:
                without_job.append((request, request.to_failure(str(error))))
                continue
            yield (request, job.fingerprint), job

    in_process = len(requests) == 1 and not scheduler  # a worker would only add its start-up time
    tasks = generate_tasks()
    outcomes = (
        ((label, *attempt(job)) for label, job in tasks) if in_process else run_all(tasks, worker_count, scheduler)
    )
    with (
        closing(outcomes),
        tqdm(total=len(requests), unit="source", leave=False, disable=True if in_process else None) as progress,
    ):
        for (request, fingerprint), output, reason in outcomes:
            try:
                if output and store:
                    output.result["folder"] = store.save(
                        request, output.files, fingerprint=fingerprint, **output.counts
                    )
            except InputError as error:
                reason = str(error)
            yield request, request.to_failure(reason) if reason else output.result
            progress.update()
            while without_job:
                yield without_job.pop()
    yield from without_job
