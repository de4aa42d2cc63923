import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.datasets import load_wine

import boskage
from boskage import plot

X, Y = load_wine(return_X_y=True, as_frame=True)


def test_impurity():
    given = plt.subplots()[1]
    assert plot.impurity(ax=given) is given
    found = {line.get_label(): np.interp([0, 0.1, 0.5], *line.get_data()) for line in given.lines}
    np.testing.assert_allclose(found["Gini index"], [0, 0.18, 0.5])
    np.testing.assert_allclose(found["entropy / 2"], [0, 0.469 / 2, 0.5], atol=1e-4)
    np.testing.assert_allclose(found["error"], [0, 0.1, 0.5])


def test_pruning_shows_the_impurity_of_each_pruned_tree():
    model = boskage.DecisionTreeRegressor().fit(X.iloc[:, 1:], X.iloc[:, 0])
    ax = plot.pruning(model)
    ax.figure.canvas.draw()
    sizes, impurities = ax.lines[0].get_data()
    assert sizes[0] == model.get_n_leaves() and sizes[-1] == 1
    for size, impurity in zip(sizes[::-5], impurities[::-5], strict=True):
        errors = model.prune(n_leaves=size).predict(X) - X.iloc[:, 0]
        assert impurity == pytest.approx((errors**2).mean())
    stump = boskage.DecisionTreeRegressor().fit([[0]], [0])
    assert plot.pruning(stump).lines[0].get_xydata().tolist() == [[1, 0]]


def test_pruning_by_cross_validation():
    model = boskage.DecisionTreeClassifierCV().fit(X, Y)
    curve, kept = plot.pruning(model).lines
    np.testing.assert_array_equal(curve.get_ydata(), model.cv_results_["mean_test_score"])
    assert kept.get_xdata()[0] == model.get_n_leaves()


def test_the_out_of_bag_curve_ends_at_the_out_of_bag_score():
    forest = boskage.RandomForestClassifier(20, oob_score=True, random_state=0).fit(X, Y)
    ax = plot.learning_curve(forest, X, Y)
    assert ax.lines[0].get_xydata()[-1].tolist() == [20, forest.oob_score_]
    assert ax.get_ylabel() == "out-of-bag accuracy"
    with pytest.raises(ValueError, match="needs the X and y that it was fitted on"):
        plot.learning_curve(forest)
    with pytest.raises(TypeError, match="needs an ensemble"):
        plot.learning_curve(forest[0], X, Y)


def test_gradient_boosting_shows_its_losses():
    model = boskage.GradientBoostingClassifier(n_iter_no_change=3, random_state=0).fit(X, Y)
    training, validation, best = plot.learning_curve(model).lines
    assert training.get_ydata().tolist() == model.train_score_.tolist()
    assert validation.get_ydata().tolist() == model.validation_curve_.tolist()
    assert best.get_xdata()[0] == model.n_estimators_ < len(model.validation_curve_)
    validation, best = plot.learning_curve(model.set_params(scoring="accuracy").fit(X, Y)).lines
    assert validation.get_ydata().tolist() == model.validation_curve_.tolist()
    assert best.get_xdata()[0] == model.n_estimators_


@pytest.mark.parametrize(
    "name", ["AdaBoostClassifier", "AdaBoostRegressor", "GradientBoostingRegressor"]
)
def test_boosting_is_scored_by_round(name):
    model = getattr(boskage, name)(n_estimators=5, random_state=0).fit(X[::2], Y[::2])
    last = plot.learning_curve(model, X[1::2], Y[1::2]).lines[0].get_xydata()[-1]
    assert last.tolist() == [5, model.score(X[1::2], Y[1::2])]
    with pytest.raises(ValueError, match="needs the X and y to score"):
        plot.learning_curve(model, X)
