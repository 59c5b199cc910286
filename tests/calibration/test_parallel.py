import os
import socket
from functools import partial

import numpy as np
import pandas as pd
import pytest

from bci_zs.errors import InputError
from bci_zs.settings import DecoderSettings, Settings
from calibration import parallel
from calibration.data.trials import Trials
from calibration.parallel import Workers
from calibration.study.comparison import Participant, run_study
from calibration.validation.evaluation import Problem, evaluate
from calibration.validation.permutation import with_permutation_test


def results(workers):
    """Two participants' study, and an evaluation with permutations."""
    rng, names = np.random.default_rng(0), list("abcdefgh")
    table = pd.DataFrame(rng.random((8, 4)), index=names)
    features = rng.standard_normal((2, 24, 30), dtype=np.float32)
    trials = [Trials(X, np.tile(names, 3), np.arange(24) // 8) for X in features]
    study = run_study([Participant.of(str(n), one, table) for n, one in enumerate(trials)], workers)
    settings = Settings(decoder=DecoderSettings(method="decoding", selector="all", penalty=100))
    evaluation = evaluate(Problem(trials[0], table, settings), workers)
    return study.summary(), with_permutation_test(evaluation, 2, workers).summary()


@pytest.fixture(scope="module")
def in_one_process():
    return results(Workers())


def local_cluster(n_workers):
    distributed = pytest.importorskip("distributed")
    here = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    return distributed.LocalCluster(n_workers=n_workers, threads_per_worker=1, processes=True, **here)


def test_processes_give_equal_results(in_one_process):
    assert results(Workers(2)) == in_one_process
    assert os.getpid() not in Workers(2).run([os.getpid] * 4)


def test_quick_jobs_start_no_process_and_report_progress():
    calls = []
    assert Workers(None).run([os.getpid] * 2, lambda *call: calls.append(call)) == [os.getpid()] * 2
    assert calls == [(0, 2), (1, 2), (2, 2)]


def test_a_dask_cluster_gives_equal_results(in_one_process):
    with local_cluster(2) as cluster:
        workers = Workers(scheduler=cluster.scheduler_address)
        assert results(workers) == in_one_process
        assert set(workers.run([os.getpid] * 8)) == {nanny.pid for nanny in cluster.workers.values()}
        assert workers.run([partial(np.sum, np.ones(2_000_000))] * 2) == [2e6, 2e6]


def test_a_scheduler_that_is_absent_or_has_no_workers_gets_a_message(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_S", 1)
    with local_cluster(0) as cluster, pytest.raises(InputError, match="has no workers"):
        Workers(scheduler=cluster.scheduler_address).run([os.getpid])
    with socket.socket() as unanswered, pytest.raises(InputError, match="No Dask scheduler answers"):
        unanswered.bind(("127.0.0.1", 0))
        Workers(scheduler="tcp://{}:{}".format(*unanswered.getsockname())).run([os.getpid])
