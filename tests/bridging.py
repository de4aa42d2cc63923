"""Tables and checks that the tests of the bridges share."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import boskage

TOWNS = [f"town {k}" for k in range(40)]


def table(seed, n_rows=400):
    """A frame with missing values, zeros and categories, and a target of each kind."""
    rng = np.random.default_rng(seed)
    size, count = rng.normal(size=n_rows), rng.integers(-2, 3, n_rows) / 10
    town, shop = rng.integers(-1, 40, n_rows), rng.integers(-1, 4, n_rows)
    size[rng.random(n_rows) < 0.15] = np.nan
    X = pd.DataFrame(
        {
            "size": size,
            "town": pd.Categorical.from_codes(town, TOWNS[::-1]),
            "count": count,
            "shop": pd.Categorical.from_codes(shop, [70, 3, 11, 5]),
        }
    )
    number = np.nan_to_num(size, nan=1.5) + 2 * (town % 3 == 2) + 2 * (count == 0) + 4 * count
    number += 1.5 * (shop % 2) + rng.normal(size=n_rows) / 3
    return X, {
        "number": number,
        "numbers": np.column_stack([number, count]),
        "positive": np.exp(number / 3),
        "fraction": 1 / (1 + np.exp(2 - number)),
        "two": (number > 2).astype(int),
        "three": np.digitize(number, [1, 3]),
        "words": np.array(["ash", "elm", "oak"])[np.digitize(number, [1, 3])],
        "labels": np.column_stack([number > 2, count > 0]).astype(int),
    }


X, Y = table(0)
NEW, Y_NEW = table(1, 150)
NUMERIC = ["size", "count"]


def around_thresholds(model, rows):
    """`rows`, and copies of them with values at and beside thresholds, in both precisions."""
    parts = [rows]
    for j, name in enumerate(rows.columns):
        if rows[name].dtype == float:
            cuts = np.concatenate([t.threshold[t.feature == j] for t in model._ensemble_.trees])
            cuts = np.append(np.unique(cuts[np.abs(cuts) < 1e30]), [0, 1e-36, -1e-36])
            near = [
                np.nextafter(typed, typed + step)
                for typed in (cuts, cuts.astype(np.float32))
                for step in (-1, 0, 1)
            ]
            values = np.concatenate(near)
            parts.append(rows.iloc[np.arange(len(values)) % len(rows)].assign(**{name: values}))
    return pd.concat(parts, ignore_index=True)


def assert_same_predictions(ours, theirs, rows, tolerance=1e-12):
    if hasattr(ours, "classes_"):
        assert_allclose(ours.predict_proba(rows), theirs.predict_proba(rows), atol=tolerance)
        assert_array_equal(ours.predict(rows), theirs.predict(rows))
    else:
        assert_allclose(ours.predict(rows), theirs.predict(rows), tolerance, tolerance)


def run_onnx(graph, feed):
    onnxruntime = pytest.importorskip("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph.SerializeToString(), options).run(None, feed)


def assert_travels(model, rows):
    """An imported model survives a file, a pickle and ONNX, and can be described."""
    file = io.BytesIO()
    model.save(file)
    for twin in boskage.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(model)):
        assert_same_predictions(twin, model, rows, 0)
    if any(model.categories_):
        feed = {
            name: x.to_numpy(object, na_value="") if name == "town" else x.astype(float).to_numpy()
            for name, x in rows.items()
        }
    else:
        feed = {"X": rows.to_numpy()}
    last = run_onnx(boskage.to_onnx(model), feed)[-1]
    if not hasattr(model, "classes_"):
        assert_allclose(last, model.predict(rows), atol=1e-12)
    elif model.n_outputs_ == 1:
        assert_allclose(last, model.predict_proba(rows), atol=1e-12)
    assert "size" in model.describe()
