"""Number types, memory, sorting and threads."""

from importlib import import_module

from .affinity import unbound
from .forks import restarting_in_children

# OpenMP counts the cores as it starts, when scikit-learn's copy may have bound this thread to one.
# GCC's runtime starts as it loads, and LLVM's at the first call.
with unbound(), restarting_in_children():
    import_module(".threads", __name__).default_threads()
