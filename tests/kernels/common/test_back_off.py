"""Threads give way on busy cores. The clock is simulated, so nothing here is timed."""

import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from boskage import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from boskage._kernels.common import threads
from boskage._kernels.common.back_off import BackOff

REGION, TIME_SLICE = 5e-5, 4e-3


def simulate(back_off, wanted, free_cores, start, end):
    """The seconds spent with each number of threads, when one thread too many stalls a region."""
    now, spent = start, dict.fromkeys(range(1, wanted + 1), 0.0)
    while now < end:
        n_threads = back_off.count_threads(wanted, now)
        seconds = REGION + TIME_SLICE * (n_threads > free_cores)
        now += seconds
        spent[n_threads] += seconds
        if n_threads > 1:
            back_off.record(n_threads, seconds, REGION, now)
    return spent


@pytest.mark.parametrize(("wanted", "free_cores", "best"), [(2, 1, 1), (16, 1, 1), (16, 15, 8)])
def test_little_time_is_lost_on_busy_cores_and_all_are_used_again_after(wanted, free_cores, best):
    back_off = BackOff()
    assert simulate(back_off, wanted, free_cores, 0, 5)[best] > 4.8
    assert simulate(back_off, wanted, wanted, 5, 8)[wanted] > 1.7
    # The pause has shrunk again, so a passing disturbance costs little.
    simulate(back_off, wanted, wanted - 1, 8, 8.01)
    assert simulate(back_off, wanted, wanted, 8.02, 9)[wanted] > 0.9


def test_rare_stalls_and_uneven_tasks_keep_all_threads():
    back_off = BackOff()
    for step in range(20):
        now = step / 5
        back_off.record(8, TIME_SLICE, REGION, now)
        assert back_off.count_threads(8, now) == 8
        back_off.record(8, 0.19, 0.19, now + 0.19)
        assert back_off.count_threads(8, now + 0.19) == 8


@pytest.fixture
def stall():
    """Stalls of two threads leave one, of four two, and so on, until the test ends."""
    yield lambda n_threads: threads.back_off.record(n_threads, 1, 0, np.inf)
    threads.back_off.reset()


@pytest.mark.parametrize("n_stalled", [2, 4])
@pytest.mark.parametrize(
    "estimator", [GradientBoostingClassifier, AdaBoostClassifier, RandomForestClassifier]
)
def test_fewer_threads_change_nothing(estimator, n_stalled, stall):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 6))
    y = X[:, 0] * X[:, 1] + X[:, 2] > rng.normal(size=len(X))
    model = estimator(n_estimators=3, random_state=0, n_jobs=1)
    expected = model.fit(X, y).predict_proba(X)
    stall(n_stalled)
    assert model.set_params(n_jobs=5).fit(X, y).predict_proba(X).tobytes() == expected.tobytes()


def test_on_busy_cores_only_long_work_is_divided(stall):
    pool, meeting = threads.ThreadPool(2), threading.Barrier(2, timeout=60)
    with threadpool_limits(2):
        if threads.default_threads() == 1:
            pytest.skip("needs OpenMP")
    stall(2)
    assert pool.map(lambda task, thread: thread, 2) == [0, 0]

    def long_task(task, thread):
        if task:
            meeting.wait()  # passes only if the last two run at once
        while time.process_time() < busy_until:
            pass
        return thread

    busy_until = time.process_time() + 0.1
    assert sorted(pool.map(long_task, 3)) == [0, 0, 1]
