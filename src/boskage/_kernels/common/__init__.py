"""Number types, memory, sorting and threads."""

from importlib import import_module

from .affinity import unbound

# OpenMP counts the cores as it loads, when scikit-learn's copy may have bound this thread to one.
with unbound():
    import_module(".threads", __name__)
