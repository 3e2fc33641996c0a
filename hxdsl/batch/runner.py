"""Runs a job over instances, and yields the outcomes in order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from itertools import chain, count, islice

from hxdsl.batch.job import Item, Job, Outcome
from hxdsl.errors import HxError
from hxdsl.limits import cores
from hxdsl.model import Model

_EXPLANATIONS_A_CHUNK, _PREDICTIONS_A_CHUNK = 8, 128  # at most
_MOST_WORKERS_A_CORE = 4  # more would only take memory
_CHUNKS_A_WORKER = 4  # in flight at once, which keeps workers busy and memory flat


def run(
    model: Model,
    job: Job,
    items: Iterable[tuple[int, Item]],
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[Outcome, None, None]:
    remaining = iter(items)
    first = list(islice(remaining, min(workers or cores(), _MOST_WORKERS_A_CORE * cores())))
    items, workers = chain(first, remaining), len(first)  # no more workers than instances
    largest = _EXPLANATIONS_A_CHUNK if job.options else _PREDICTIONS_A_CHUNK
    if job.options:  # the cores go to instances, not to the inputs of one
        job = replace(job, options=replace(job.options, workers=1))
    if workers <= 1 and scheduler is None:
        yield from (job.attempt(model, number, item) for number, item in items)
        return
    with _cluster(scheduler) if scheduler else _processes(workers) as (executor, slots):
        pending: deque[Future[list[Outcome]]] = deque()
        for chunk in _chunks(items, slots, largest):
            pending.append(executor.submit(job.attempt_elsewhere, chunk))
            while pending and (len(pending) >= slots * _CHUNKS_A_WORKER or pending[0].done()):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _chunks(
    items: Iterable[tuple[int, Item]], slots: int, largest: int
) -> Iterator[list[tuple[int, Item]]]:
    """Small at first, so that a short batch still spreads over the workers."""
    remaining = iter(items)
    for sent in count():
        size = min(largest, 1 + sent // (_CHUNKS_A_WORKER * slots))
        if not (chunk := list(islice(remaining, size))):
            return
        yield chunk


@contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, int]]:
    # A fork skips the imports, but torch's threads do not survive one.
    forks = sys.platform == "linux" and "torch" not in sys.modules
    context = multiprocessing.get_context("fork" if forks else "spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, context, initializer=_start_worker) as executor:
        try:
            yield executor, workers
        except BrokenExecutor:
            raise HxError("a worker was killed, perhaps for memory; try fewer --workers") from None
        except BaseException:  # nobody waits for their results any more
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def _start_worker() -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise HxError("--scheduler needs Dask: install hxdsl with the extra `dask`") from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HxError(f"{address}: no Dask scheduler answers there: {error}") from None
    with client:
        try:
            yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
        except distributed.KilledWorker:
            raise HxError(f"{address}: workers died again and again on one instance") from None
