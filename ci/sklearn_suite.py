"""Run scikit-learn's own tests, from its installed package, with boskage's estimators swapped in.

python ci/sklearn_suite.py [arguments for pytest]

Many must fail, as they ask for scikit-learn's wording, its private attributes or something that
docs/scikit-learn.md lists as different. Compare the table at the end before and after a change.
"""

import os
import sys
from collections import Counter

import pytest
import sklearn.ensemble
import sklearn.tree

import boskage.ensemble
import boskage.tree

MODULES = (
    "sklearn.tree.tests.test_tree",
    "sklearn.tree.tests.test_split",
    "sklearn.tree.tests.test_monotonic_tree",
    "sklearn.tree.tests.test_export",
    "sklearn.ensemble.tests.test_forest",
    "sklearn.ensemble.tests.test_bagging",
    "sklearn.ensemble.tests.test_weight_boosting",
)


class Swap:
    """A pytest plugin."""

    def pytest_configure(self):
        for theirs, ours in (sklearn.tree, boskage.tree), (sklearn.ensemble, boskage.ensemble):
            for name in set(theirs.__all__) & set(ours.__all__):
                setattr(theirs, name, getattr(ours, name))

    def pytest_terminal_summary(self, terminalreporter):
        failures = Counter()
        for report in terminalreporter.stats.get("failed", []):
            test = report.location[2].partition("[")[0]
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else str(report.longrepr)
            failures[test, " ".join(message.split())[:200]] += 1
        terminalreporter.section("failures by test and message")
        for (test, message), count in failures.items():
            terminalreporter.line(f"{count:4} {test}: {message}")


if __name__ == "__main__":
    # Without our own configuration, in which every warning is an error.
    options = (
        "-c",
        os.devnull,
        "-p",
        "no:cacheprovider",
        "-q",
        "-rN",
        "--tb=no",
        "--disable-warnings",
    )
    sys.exit(pytest.main([*options, "--pyargs", *MODULES, *sys.argv[1:]], [Swap()]))
