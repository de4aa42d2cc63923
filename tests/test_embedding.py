import numpy as np
import pytest
import sklearn.ensemble
from scipy import sparse
from sklearn.datasets import make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from zoo import X_NEW, X, assert_same

from boskage import RandomTreesEmbedding, to_onnx


def test_the_result_is_the_one_hot_encoding_of_the_leaves():
    model = RandomTreesEmbedding(7, random_state=0).fit(X)
    encoder = OneHotEncoder().fit(model.apply(X))
    assert (model.transform(X_NEW) != encoder.transform(model.apply(X_NEW))).nnz == 0
    names = encoder.get_feature_names_out([f"randomtreesembedding_{t}" for t in range(7)])
    assert model.get_feature_names_out().tolist() == names.tolist()
    frame = model.set_params(sparse_output=False).set_output(transform="pandas").transform(X_NEW)
    assert frame.columns.tolist() == names.tolist() and (frame.sum(axis=1) == 7).all()


def test_a_linear_model_on_it_parts_circles():
    rows, y = make_circles(600, factor=0.5, noise=0.05, random_state=0)
    pipeline = make_pipeline(RandomTreesEmbedding(30, random_state=0), LogisticRegression())
    assert pipeline.fit(rows[:400], y[:400]).score(rows[400:], y[400:]) > 0.97


@pytest.mark.parametrize(
    "limits",
    [{}, {"max_leaf_nodes": 6}, {"min_samples_split": 40}, {"min_impurity_decrease": 3e-4}],
)
def test_trees_are_as_large_as_scikit_learns(limits):
    rows = np.random.default_rng(0).normal(size=(200, 4))
    ours, theirs = (
        kind(150, random_state=0, **limits).fit_transform(rows).shape[1]
        for kind in (RandomTreesEmbedding, sklearn.ensemble.RandomTreesEmbedding)
    )
    assert ours == pytest.approx(theirs, rel=0.25 if "min_impurity_decrease" in limits else 0.1)


def test_threads_warm_starts_and_sparse_input_change_nothing():
    rows = np.random.default_rng(0).normal(size=(300, 4)).clip(0)
    expected = RandomTreesEmbedding(8, random_state=0, n_jobs=1).fit_transform(rows).toarray()
    model = RandomTreesEmbedding(3, random_state=0, n_jobs=2, warm_start=True).fit(rows)
    found = model.set_params(n_estimators=8).fit_transform(sparse.csr_array(rows))
    assert_same(found.toarray(), expected)


def test_it_predicts_nothing():
    model = RandomTreesEmbedding(2).fit(X)
    assert not hasattr(model, "predict") and not hasattr(model, "shap_values")
    with pytest.raises(TypeError, match="predicts nothing"):
        to_onnx(model)
