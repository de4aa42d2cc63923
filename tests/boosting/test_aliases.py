"""Another library's name for a parameter gets an error that gives ours."""

import inspect

import pytest
from samples import ROOT

import boskage
from boskage import GradientBoostingRanker, GradientBoostingRegressor
from boskage._boosting.aliases import ALIASES

KINDS = [getattr(boskage, name) for name in boskage.__all__ if "GradientBoosting" in name]
X, y = [[0], [1]], [0, 1]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("num_leaves", "'max_leaf_nodes' to the constructor"),
        ("reg_lambda", "'l2_regularization' to the constructor"),
        ("colsample_bytree", "'max_features_per_tree' to the constructor"),
        ("cat_features", "'categorical_features' to the constructor"),
        ("early_stopping_rounds", "'n_iter_no_change' to the constructor"),
        ("eval_set", "'X_val' to fit"),
    ],
)
def test_the_error_gives_our_name_and_its_place(kind, theirs, ours):
    message = f"For '{theirs}', pass {ours}"
    with pytest.raises(TypeError, match=message):
        kind(**{theirs: 1})
    with pytest.raises(ValueError, match=message):
        kind().set_params(**{theirs: 1})
    with pytest.raises(TypeError, match=message):
        kind().fit(X, y, **{theirs: 1})


def test_each_family_gives_its_own_name():
    with pytest.raises(TypeError, match=r"pass 'n_estimators'.*pass 'max_depth'"):
        GradientBoostingRegressor(max_iter=5, depth=2)
    with pytest.raises(TypeError, match="pass 'max_iter'"):
        boskage.HistGradientBoostingClassifier(n_estimators=5)
    with pytest.raises(TypeError, match="not the groups' sizes"):
        GradientBoostingRanker().fit(X, y, group=[2])


def test_other_mistakes_get_the_usual_errors():
    with pytest.raises(TypeError, match="unexpected keyword argument 'scale_pos_weight'"):
        GradientBoostingRegressor(scale_pos_weight=2)
    with pytest.raises(ValueError, match="Invalid parameter 'leaves'"):
        GradientBoostingRegressor().set_params(leaves=2)


def test_a_subclass_may_take_another_librarys_name():
    class Adapter(GradientBoostingRegressor):
        def __init__(self, num_leaves=4):
            super().__init__(max_leaf_nodes=num_leaves)
            self.num_leaves = num_leaves

    assert Adapter(num_leaves=5).set_params(num_leaves=6).get_params() == {"num_leaves": 6}


def test_every_name_that_is_advised_exists():
    methods = [method for kind in KINDS for method in (kind.__init__, kind.fit)]
    known = {name for method in methods for name in inspect.signature(method).parameters}
    assert {name for aliases in ALIASES for name in aliases.ours.split()} <= known


def test_the_docs_list_every_name():
    def cell(names):
        return ", ".join(f"`{name}`" for name in names.split())

    page = (ROOT / "docs" / "switching.md").read_text(encoding="utf-8")
    for *names, note in ALIASES:
        row = f"| {' | '.join([*map(cell, names), note])} |".replace("|  ", "| ")
        assert row in page
