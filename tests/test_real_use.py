"""Signals, memory limits, forks and threads, each in a process of its own."""

import os
import subprocess
import sys
import textwrap

import joblib
import pytest
from processes import run_forked

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, rlimits and /proc")

PRELUDE = """
import os, resource, signal, threading, time, traceback
import numpy as np
from boskage import *
rng = np.random.default_rng(0)
X, y = rng.normal(size=(2000, 5)), rng.normal(size=2000)
def memory(field):
    return int(open("/proc/self/statm").read().split()[field]) * resource.getpagesize()
def interrupt_soon():
    # The timer counts processor time, so on a busy machine too the kernel will have started.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGVTALRM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.5)
"""


def run(script):
    done = run_forked(PRELUDE + textwrap.dedent(script))
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def run_fresh(script, **variables):
    """For what is settled as the libraries load."""
    inherited = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    command = [sys.executable, "-c", textwrap.dedent(script)]
    done = subprocess.run(
        command, env=inherited | variables, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


# Alternating labels peel off one row a level, so one such tree would outlast `run` many times
# over, as would so many rounds. A fit that ignored the signal until its end fails by that limit.
@pytest.mark.parametrize(
    ("model", "call"),
    [
        ("DecisionTreeClassifier(n_jobs=2)", "fit(long, long[:, 0] % 2)"),
        ("DecisionTreeClassifier(n_jobs=1)", "fit(long, long[:, 0] % 2)"),
        ("RandomForestClassifier(1, bootstrap=False, n_jobs=2)", "fit(long, long[:, 0] % 2)"),
        ("RandomForestClassifier(2, bootstrap=False, n_jobs=4)", "fit(long, long[:, 0] % 2)"),
        (
            "GradientBoostingClassifier(n_estimators=2, n_jobs=2)",
            "set_params(n_estimators=10**6, max_depth=None).fit(long, long[:, 0] % 2)",
        ),
        (
            "AdaBoostClassifier(n_jobs=2)",
            "set_params(n_estimators=10**6).fit(wide, wide.sum(axis=1) > 4)",
        ),
    ],
    ids=["tree", "serial tree", "forest", "groups", "gradient boosting", "adaboost"],
)
def test_ctrl_c_stops_a_fit_that_would_not_end_and_keeps_the_model(model, call):
    assert run(f"""
        model = {model}.fit(X, y > 0)
        before, long = model.predict(X), np.arange(1e6)[:, None]
        wide = rng.random((200_000, 8))
        interrupt_soon()
        try:
            model.{call}
        except KeyboardInterrupt:
            print((model.predict(X) == before).all())
    """) == ["True"]


# Python raises a signal that a kernel ignored once that returns, so the traceback must show that it
# was raised inside the kernel.
@pytest.mark.parametrize(
    ("model", "n_rows", "call"),
    [
        ("RandomForestRegressor(1000)", 300, "predict(long)"),
        ("RandomForestRegressor(10)", 20_000, "shap_values(long)"),
        ("RandomForestRegressor(4, max_depth=1)", 100, "proximity(long)"),
        ("QuantileForestRegressor(4, max_depth=1, bootstrap=False)", 10**6, "predict(long, 0.5)"),
    ],
    ids=["predict", "shap", "proximity", "quantiles"],
)
def test_ctrl_c_stops_a_kernel_from_within(model, n_rows, call):
    assert run(f"""
        long, noise = rng.normal(size=(10**6, 3)), rng.normal(size={n_rows})
        model = {model}.set_params(n_jobs=2).fit(long[:{n_rows}], noise)
        interrupt_soon()
        try:
            model.{call}
        except KeyboardInterrupt as error:
            print(traceback.extract_tb(error.__traceback__)[-2].filename.endswith(".pyx"))
    """) == ["True"]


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


@pytest.mark.parametrize(
    "models",
    [
        "RandomForestClassifier(2, oob_score=True, categorical_features=[0]),"
        "DecisionTreeRegressor(ccp_alpha=0.001)",
        "GradientBoostingClassifier(n_estimators=2, categorical_features=[0], n_iter_no_change=1),"
        "GradientBoostingRegressor(n_estimators=2, loss='absolute_error', subsample=0.5),"
        "GradientBoostingRegressor(n_estimators=2, max_depth=None, max_leaf_nodes=20),"
        "AdaBoostClassifier(n_estimators=2)",
    ],
    ids=["forests", "boosting"],
)
def test_a_thousand_fits_leak_nothing(models):
    """A leak shows in most stretches of fits. Resident memory may also take a single step."""
    (growth,) = run(f"""
        X[:, 0] = X[:, 0].round()
        models, sizes = [model.set_params(n_jobs=2) for model in [{models}]], []
        X, y = X.repeat(2, axis=0), np.digitize(X[:, 1] + y, [-1, 1]).repeat(2)
        for count in range(1201):
            if count and count % 200 == 0:
                sizes.append(memory(1))
            models[count % len(models)].fit(X, y).predict(X)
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
        model = RandomForestRegressor(20, n_jobs=2).fit(X, y)
        results = list(ThreadPoolExecutor(8).map(lambda n: model.predict(X[:n]), range(1, 2000, 9)))
        whole = model.predict(X)
        print(all((part == whole[: len(part)]).all() for part in results))
    """) == ["True"]


@pytest.mark.parametrize("variable", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
@pytest.mark.parametrize("first", ["sklearn.ensemble", "boskage"])
def test_binding_threads_to_cores_loses_none(variable, first):
    script = f"import {first}, boskage._utils.threads as t; print(t.count_threads(None))"
    assert run_fresh(script, **variable) == [str(joblib.cpu_count())]


def test_default_threads_respect_every_limit():
    script = """
        import joblib, threadpoolctl
        from boskage._utils.threads import count_threads
        with threadpoolctl.threadpool_limits(1):
            print(count_threads(None))
        with joblib.parallel_config(n_jobs=1):
            print(count_threads(None), count_threads(2) - 1)
        for backend in ("loky", "threading"):
            workers = joblib.Parallel(-1, backend=backend)
            print(max(workers(joblib.delayed(count_threads)(None) for _ in range(4))))
    """
    assert run_fresh(script) == ["1"] * 5
    script = "from boskage._utils.threads import count_threads as n; print(n(None), n(2))"
    assert run_fresh(script, OMP_NUM_THREADS="1") == ["1", "2"]
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
    assert run_fresh(pin + script) == ["1", "2"]


def test_importing_loads_no_extra():
    loaded = run_fresh("""
        import sys, boskage.ensemble
        from boskage import *
        from boskage.tree import *
        print(*sys.modules)
    """)
    assert "boskage.forest" in loaded
    assert not {"dask", "matplotlib", "onnx", "polars", "tqdm"} & set(loaded)
