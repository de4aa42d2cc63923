"""Settings that keep the suite quick. They must be made before NumPy or OpenMP is loaded."""

import gc
import multiprocessing
import os

# Workers that each took all cores would mostly wait for one another. A test of threads must
# therefore ask for them, with `n_jobs=2`.
if n_workers := os.environ.get("PYTEST_XDIST_WORKER_COUNT"):
    n_threads = str(max(os.process_cpu_count() // int(n_workers), 1))
    os.environ.setdefault("OMP_NUM_THREADS", n_threads)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", n_threads)
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")

# Or else each forked process would spend seconds on imports.
multiprocessing.set_forkserver_preload(["boskage.dask", "dask.dataframe", "sklearn.linear_model"])


def pytest_collection_finish():
    gc.freeze()  # so that no later collection goes through all the libraries and tests again
