"""Signals, memory limits, forks and threads, each in a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, rlimits and /proc")

PRELUDE = """
import os, resource, signal, threading, time
import numpy as np
from boskage import *
rng = np.random.default_rng(0)
X, y = rng.normal(size=(2000, 5)), rng.normal(size=2000)
def memory(field):
    return int(open("/proc/self/statm").read().split()[field]) * resource.getpagesize()
"""


def run(script, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(
        command, env=inherited | variables, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


# Alternating labels peel off one row a level, so each of these would run for many minutes.
@pytest.mark.parametrize(
    ("model", "call"),
    [
        ("DecisionTreeClassifier()", "model.fit(long, long[:, 0] % 2)"),
        ("DecisionTreeClassifier(n_jobs=1)", "model.fit(long, long[:, 0] % 2)"),
        ("RandomForestClassifier(1, bootstrap=False)", "model.fit(long, long[:, 0] % 2)"),
        ("GradientBoostingClassifier(max_depth=None)", "model.fit(long, long[:, 0] % 2)"),
        ("AdaBoostClassifier(n_estimators=200)", "model.fit(wide, wide[:, 0] > wide[:, 1])"),
        ("RandomForestClassifier(3000)", "model.predict(np.tile(X, (1000, 1)))"),
    ],
)
def test_ctrl_c_stops_the_work_and_keeps_the_model(model, call):
    (delay,) = run(f"""
        model = {model}.fit(X, y > 0)
        before, long = model.predict(X), np.arange(1e6)[:, None]
        wide = rng.random((1_000_000, 8))
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.monotonic()
        try:
            {call}
        except KeyboardInterrupt:
            print(time.monotonic() - start - 0.5)
        assert (model.predict(X) == before).all()
    """)
    assert float(delay) < 1


@pytest.mark.parametrize("megabytes", [4, 30, 100, 300])
def test_running_out_of_memory_raises(megabytes):
    assert run(f"""
        model = RandomForestRegressor(2, n_jobs=1).fit(X, y).set_params(n_estimators=3000, n_jobs=2)
        big = rng.normal(size=(200_000, 5))
        cap = memory(0) + {megabytes} * 2**20
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        try:
            model.fit(big, big.sum(axis=1))
        except MemoryError:
            print(len(model.estimators_))
    """) == ["2"]


def test_a_thousand_fits_leak_nothing():
    """A leak shows in most stretches of fits. Resident memory may also take a single step."""
    (growth,) = run("""
        X[:, 0] = X[:, 0].round()
        sizes = []
        for count in range(1201):
            if count and count % 200 == 0:
                sizes.append(memory(1))
            forest = RandomForestClassifier(2, oob_score=True, categorical_features=[0])
            model = forest if count % 2 else DecisionTreeRegressor(ccp_alpha=0.001)
            model.fit(X.repeat(2, axis=0), y.repeat(2) > 0).predict(X)
        print(np.median(np.diff(sizes)) / 200)
    """)
    assert float(growth) < 2000  # bytes a fit


def test_fit_then_fork_then_fit():
    assert run("""
        def score():
            return RandomForestRegressor(8, n_jobs=2, random_state=0).fit(X, y).score(X, y)
        before = score()
        if os.fork() == 0:
            signal.alarm(30)
            os._exit(score() != before)
        print(os.wait()[1], score() == before)
    """) == ["0", "True"]


def test_many_threads_share_a_model():
    assert run("""
        from concurrent.futures import ThreadPoolExecutor
        model = RandomForestRegressor(20).fit(X, y)
        results = list(ThreadPoolExecutor(8).map(lambda n: model.predict(X[:n]), range(1, 2000, 9)))
        whole = model.predict(X)
        print(all((part == whole[: len(part)]).all() for part in results))
    """) == ["True"]


def test_default_threads_respect_every_limit():
    script = """
        import joblib, threadpoolctl
        from boskage._threads import count_threads
        with threadpoolctl.threadpool_limits(1):
            print(count_threads(None))
        for backend in ("loky", "threading"):
            workers = joblib.Parallel(-1, backend=backend)
            print(max(workers(joblib.delayed(count_threads)(None) for _ in range(4))))
    """
    assert run(script) == ["1"] * 3
    script = (
        "from boskage._threads import count_threads; print(count_threads(None), count_threads(2))"
    )
    assert run(script, OMP_NUM_THREADS="1") == ["1", "2"]
    assert run("os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); " + script) == ["1", "2"]


def test_importing_loads_no_extra():
    loaded = run("import sys; print(*sys.modules)")
    assert "boskage.forest" in loaded
    assert not {"dask", "matplotlib", "onnx", "polars", "tqdm"} & set(loaded)
