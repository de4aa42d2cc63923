"""Tables with every kind of split, and a plain way down a tree, for the oracles of attributions."""

import numpy as np
import pandas as pd


def mixed_frame(rng, n):
    """Numbers with gaps, few and many levels, and dates; and a target that uses them all."""
    X = pd.DataFrame(
        {
            "size": rng.normal(size=n),
            "age": np.where(rng.random(n) < 0.3, np.nan, rng.integers(9, size=n)),
            "colour": rng.choice(np.array(["red", "green", "blue", "grey", None]), n),
            "shop": pd.Categorical(rng.integers(300, size=n), range(300)),
            "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(99, size=n), "D"),
        }
    )
    y = X["size"] * X.age.fillna(-4) / 4 + (X.colour == "red") + X.day.dt.month / 2
    return X, y.to_numpy() + rng.normal(size=n) / 2


def targets(y):
    """Each kind of target: whether it is of classes, and its values."""
    classes = np.digitize(y, np.quantile(y, [0.2, 0.4, 0.6, 0.8]))
    return {
        "number": (False, y),
        "numbers": (False, np.column_stack([y, np.sin(y)])),
        "two classes": (True, classes > 2),
        "five classes": (True, classes),
        "two labels": (True, np.column_stack([classes % 2, classes // 2])),
    }


KINDS = list(targets(np.arange(9.0)))


def encoded(model, X):
    return model._read(X).rows().astype(float)


def child_for(tree, node, row):
    value = row[tree.feature[node]]
    if tree.is_categorical[node]:
        return tree.children_left[node] + (value in tree.right_levels(node))
    left = tree.missing_go_to_left[node] if np.isnan(value) else value <= tree.threshold[node]
    return tree.children_left[node] + (not left)
