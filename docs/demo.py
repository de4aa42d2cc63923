"""Fit a forest on the handwritten digits that scikit-learn ships, beside scikit-learn's own."""

import time

import sklearn.ensemble
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import boskage

X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
print(f"500 trees on {len(X):,} images of {X.shape[1]} pixels, with all cores:")
for name, library in (("boskage", boskage), ("scikit-learn", sklearn.ensemble)):
    forest = library.RandomForestClassifier(500, n_jobs=-1, random_state=0)
    start = time.perf_counter()
    forest.fit(X, y)
    seconds = time.perf_counter() - start
    print(f"{name:>14}: {seconds:.2f} s, test accuracy {forest.score(X_test, y_test):.3f}")
