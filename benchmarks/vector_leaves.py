"""One tree for all classes beside a tree for each: `python -m benchmarks.vector_leaves`.

Both stop early on a part of the training rows. Times are one thread's CPU seconds.
"""

import argparse
import time

from sklearn.metrics import log_loss

from boskage import GradientBoostingClassifier

from .datasets import load
from .report import print_row

SHARED = {"n_estimators": 5000, "max_depth": 6, "min_samples_leaf": 10, "max_bins": 255}
STOPPING = {"n_iter_no_change": 30, "tol": 2e-3, "random_state": 0, "n_jobs": 1}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["covertype", "letter", "suite/pendigits"])
    parser.add_argument("--rows", type=int, default=20_000, help="the most to train on")
    arguments = parser.parse_args()
    print("| data | multi_strategy | rounds | fit, s | predict, s | log loss |")
    print("|---|---|--:|--:|--:|--:|")
    for name in arguments.data:
        split = load(name)
        for strategy in "one_output_per_tree", "multi_output_tree":
            model = GradientBoostingClassifier(multi_strategy=strategy, **SHARED, **STOPPING)
            start = time.process_time()
            model.fit(split.X[: arguments.rows], split.y[: arguments.rows])
            fitted = time.process_time()
            probabilities = model.predict_proba(split.X_test)
            times = f"{fitted - start:.2f}", f"{time.process_time() - fitted:.3f}"
            loss = log_loss(split.y_test, probabilities)
            print_row(name, strategy, str(model.n_estimators_), *times, f"{loss:.4f}")


if __name__ == "__main__":
    main()
