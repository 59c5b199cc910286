"""Independent jobs, run here, on this computer's cores or on a Dask cluster, with equal results."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from bci_zs.errors import InputError

Result = TypeVar("Result")
Progress = Callable[[int, int], None]

WORTH_PROCESSES_S = 5.0  # starting them costs about two seconds of imports
CONNECT_S = 10


@dataclass(frozen=True)
class Workers:
    """Where jobs run. By default that is this process."""

    processes: int | None = 1  # None: every core, once the work proves long enough to pay for that
    scheduler: str | None = None  # the address of a Dask scheduler, which overrules `processes`

    def run(self, jobs: Sequence[Callable[[], Result]], progress: Progress | None = None) -> list[Result]:
        """Each job's result, in the order of the jobs."""
        report = progress or (lambda done, total: None)
        report(0, len(jobs))
        results = []
        with closing(self._on_cluster(jobs) if self.scheduler else self._on_this_computer(jobs)) as running:
            for result in running:
                results.append(result)
                report(len(results), len(jobs))
        return results

    def _on_this_computer(self, jobs: Sequence[Callable[[], Result]]) -> Generator[Result, None, None]:
        start = time.perf_counter()
        for done, job in enumerate(jobs):
            waiting = len(jobs) - done
            expected_s = (time.perf_counter() - start) / max(done, 1) * waiting
            processes = self.processes or (cpu_count() if done and expected_s > WORTH_PROCESSES_S else 1)
            if min(processes, waiting) > 1:
                yield from _through_joblib(jobs[done:], min(processes, waiting))
                return
            yield _on_one_thread(job)

    def _on_cluster(self, jobs: Sequence[Callable[[], Result]]) -> Generator[Result, None, None]:
        try:
            import dask
            from distributed import Client
        except ImportError as error:
            raise InputError(
                "--scheduler needs the Dask extra. In the checkout: pip install '.[dask]'"
            ) from error
        try:
            client = Client(self.scheduler, timeout=CONNECT_S)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {self.scheduler}. Give the address that it printed."
            ) from error
        # A job carries its trials, so it is large on purpose.
        with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "4 GB"}):
            try:
                client.wait_for_workers(1, timeout=CONNECT_S)
            except TimeoutError as error:
                raise InputError(
                    f"The Dask scheduler has no workers. Start some with `dask worker {self.scheduler}`."
                ) from error
            with parallel_config(backend="dask"):
                yield from _through_joblib(jobs, -1)


def _through_joblib(jobs: Sequence[Callable[[], Result]], processes: int) -> Iterator[Result]:
    return Parallel(processes, return_as="generator", batch_size=1)(map(delayed(_on_one_thread), jobs))


def _on_one_thread(job: Callable[[], Result]) -> Result:
    """Sums then add up in the same order wherever the job runs, and matrices this small lose little."""
    with _thread_pools().limit(limits=1):
        return job()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()  # finding the libraries takes longer than a small job
