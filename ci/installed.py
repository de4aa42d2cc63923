"""Check an installed wheel beside scikit-learn, which brings an OpenMP runtime of its own.

python -I ci/installed.py openmp|serial boskage|sklearn

The arguments say how the wheel was built, and which package is imported first.
"""

import ctypes
import importlib
import importlib.metadata
import sys
from pathlib import Path


def bundled_runtimes():
    files = [file.locate().resolve() for file in importlib.metadata.files("boskage")]
    return {file for file in files if file.name.startswith(("libgomp", "libomp", "vcomp"))}


def import_in_order(first):
    if first == "boskage":
        # The package imports scikit-learn before its kernels, so load their runtime ahead of both.
        for runtime in bundled_runtimes():
            ctypes.CDLL(str(runtime))
    package = importlib.import_module(first)
    assert Path(package.__file__).is_relative_to(sys.prefix), f"{package} is not the installed one"


def fit_in_turns():
    from sklearn.datasets import load_digits
    from sklearn.ensemble import HistGradientBoostingClassifier

    from boskage import RandomForestClassifier

    X, y = load_digits(return_X_y=True)
    shares = []
    for n_jobs in (2, 1, 4):
        forest = RandomForestClassifier(50, oob_score=True, n_jobs=n_jobs, random_state=0).fit(X, y)
        assert forest.oob_score_ > 0.95
        shares.append(forest.predict_proba(X))
        assert HistGradientBoostingClassifier(max_iter=3).fit(X, y > 4).score(X, y > 4) > 0.8
    assert all((other == shares[0]).all() for other in shares)


def check_threads(has_openmp):
    from threadpoolctl import threadpool_info, threadpool_limits

    from boskage._kernels.common.threads import default_threads

    runtimes = bundled_runtimes()
    assert len(runtimes) == has_openmp, f"The wheel holds these OpenMP runtimes: {runtimes}"
    # Windows loads one library of a name, so there scikit-learn's copy may serve both.
    if sys.platform != "win32":
        assert runtimes <= {Path(pool["filepath"]).resolve() for pool in threadpool_info()}
    with threadpool_limits(3, "openmp"):
        assert default_threads() == (3 if has_openmp else 1)


if __name__ == "__main__":
    build, first = sys.argv[1:]
    import_in_order(first)
    fit_in_turns()
    check_threads(build == "openmp")
    print(f"The {build} build works with {first} imported first.")
