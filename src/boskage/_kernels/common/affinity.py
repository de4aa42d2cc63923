"""The cores that the process had before OpenMP bound its main thread to one of them."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager

_BINDING_VARIABLES = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY")


@contextmanager
def unbound() -> Iterator[None]:
    """Let this thread use all those cores for a moment, so that they can be counted."""
    if not hasattr(os, "sched_setaffinity") or not any(map(os.getenv, _BINDING_VARIABLES)):
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, before.union(_cores_of_places()))
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def _cores_of_places() -> Iterator[int]:
    """Each loaded OpenMP runtime remembers the cores that it found, as its places."""
    from threadpoolctl import ThreadpoolController

    for controller in ThreadpoolController().select(user_api="openmp").lib_controllers:
        runtime = controller.dynlib
        for place in range(runtime.omp_get_num_places()):
            cores = (ctypes.c_int * runtime.omp_get_place_num_procs(place))()
            runtime.omp_get_place_proc_ids(place, cores)
            yield from cores
