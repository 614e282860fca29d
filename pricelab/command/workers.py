"""Jobs spread over this machine's cores or a Dask cluster, a few in flight at a time."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from pricelab.command.store import WINDOWS
from pricelab.errors import InputError

type Task = tuple[Any, Callable[[], Any]]  # a label that stays here, and the work to send
type Outcome = tuple[Any, Any, str]  # the label; then the work's result, or None and the reason why not


_WINDOWS_WORKERS = 61  # the most that a process pool takes there
_PATIENCE, _WITHOUT_WORKERS = 20, 45  # seconds


class ClusterLostError(Exception):
    """The scheduler, or every worker, has gone."""


@dataclass(frozen=True)
class _Pool:
    executor: Executor
    width: int  # tasks in flight
    check: Callable[[], None] = lambda: None  # raises if no task can ever finish


def cores() -> int:
    return os.process_cpu_count() or 1


def run_all(tasks: Iterable[Task], workers: int, scheduler: str | None = None) -> Generator[Outcome]:
    """The outcome of each task, as it finishes. Closing the generator stops the workers."""
    connect = partial(_cluster, scheduler) if scheduler else partial(_processes, workers)
    waiting = iter(tasks)
    while True:
        with connect() as pool:
            lost = yield from _drain(pool, waiting)
        if not lost:
            return
        for task in lost:  # a worker died: each of its possible causes gets a pool to itself
            with connect() as pool:
                if (yield from _drain(replace(pool, width=1), iter([task]))):
                    yield task[0], None, "The worker died on this source, perhaps for lack of memory."


def _drain(pool: _Pool, tasks: Iterator[Task]) -> Generator[Outcome, None, list[Task]]:
    """Returns the tasks that were lost if the pool broke."""
    running: dict[Future[Any], Task] = {}
    lost: list[Task] = []
    while True:
        for task in islice(tasks, 0 if lost else pool.width - len(running)):
            try:
                running[pool.executor.submit(attempt, task[1])] = task
            except BrokenExecutor:
                lost.append(task)
            except Exception:
                pool.check()
                raise
        if not running:
            return lost
        # When its scheduler dies, Dask cancels futures in a way that `wait` never hears of.
        done = wait(running, 2, FIRST_COMPLETED).done or [future for future in running if future.cancelled()]
        if not done:
            pool.check()
        for future in done:
            task = running.pop(future)
            try:
                result, reason = future.result()
            except BrokenExecutor:
                lost.append(task)
                continue
            except Exception as error:  # Dask's own failures, such as a task that killed three workers
                pool.check()
                result, reason = None, f"The cluster could not run this source ({type(error).__name__})."
            yield task[0], result, reason


def attempt(work: Callable[[], Any]) -> tuple[Any, str]:
    try:
        return work(), ""
    except InputError as error:
        return None, str(error)
    except Exception as error:  # one source must not stop the rest
        return None, f"A fault in pricelab, not in your data: {type(error).__name__}: {error}"


@contextmanager
def _processes(workers: int) -> Iterator[_Pool]:
    workers = min(workers, _WINDOWS_WORKERS) if WINDOWS else workers
    executor = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield _Pool(executor, 2 * workers)
    finally:
        executor.terminate_workers()


def _start_worker() -> None:
    def leave() -> None:
        if kill_all := getattr(sys.modules.get("pricelab.command.kernels"), "kill_all", None):
            kill_all()
        os._exit(0)

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        leave()

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    # In a thread, because the one that is interrupted may hold the lock on starting kernels.
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=leave).start())
    threading.Thread(target=leave_with_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[_Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. In the pricelab checkout, run: pip install ".[dask]"') from None
    for name in ("distributed", "distributed.client"):  # they log tracebacks for what we say in a sentence
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"No Dask scheduler answers at {address}.") from None
    last_seen = time.monotonic()

    def threads() -> int:
        try:
            return sum(client.sync(client.scheduler.ncores, callback_timeout=_PATIENCE).values())
        except Exception:  # Dask has many ways to say so, by how far its attempt to reconnect has got
            raise ClusterLostError(f"The Dask scheduler at {address} stopped answering.") from None

    def check() -> None:
        nonlocal last_seen
        if threads():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > _WITHOUT_WORKERS:
            raise ClusterLostError(f"The Dask scheduler at {address} has no workers left.")

    try:
        if not threads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        while not threads():
            time.sleep(0.5)
        last_seen = time.monotonic()
        yield _Pool(client.get_executor(pure=False), max(8, 2 * threads()), check)
    finally:
        with suppress(Exception):
            client.close(timeout=5)
