import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from sklearn.datasets import load_iris

from boskage import DecisionTreeClassifier, DecisionTreeRegressor, export_graphviz, plot_tree

IRIS = load_iris(as_frame=True)
TREE = DecisionTreeClassifier(max_depth=3).fit(IRIS.data, IRIS.target_names[IRIS.target])


def labels(text):
    found = re.findall(r'^(\d+) \[label="(.*?)"[,\]]', text, re.MULTILINE)
    return {int(node): label.split("\\n") for node, label in found}


def drawn(text):
    """The lines of text that Graphviz itself draws."""
    if not shutil.which("dot"):
        pytest.skip("needs Graphviz")
    done = subprocess.run(["dot", "-Tsvg"], input=text.encode(), capture_output=True, check=True)
    assert b"Warning" not in done.stderr.replace(b"Fontconfig", b"")
    return [node.text for node in ElementTree.fromstring(done.stdout).findall(".//{*}text")]


def test_a_node():
    assert labels(export_graphviz(TREE))[0] == [
        "petal length (cm) <= 2.45",
        "gini = 0.6667",
        "samples = 150",
        "value = [50, 50, 50]",
        "class = setosa (33%)",
    ]


def test_answering_the_questions_leads_to_the_models_leaf():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.integers(4, size=200), "b": rng.choice(list("pqrs"), 200)})
    X = X.mask(rng.random(X.shape) < 0.2)
    model = DecisionTreeRegressor().fit(X, rng.random(200))
    text = export_graphviz(model)
    edges = re.findall(r'(\d+) -> (\d+) \[label=" (\w+) "', text)
    child = {(int(parent), answer == "yes"): int(node) for parent, node, answer in edges}
    questions = labels(text)

    def answer(question, row):
        name, verb, rest = question.split(" ", 2)
        if pd.isna(row[name]) or verb == "is":
            return pd.isna(row[name]) == (rest.endswith("missing") and rest != "not missing")
        return row[name] <= float(rest.split()[0]) if verb == "<=" else row[name] in rest

    for row, leaf in zip(X.to_dict("records"), model.apply(X), strict=True):
        node = 0
        while (node, True) in child:
            node = child[node, answer(questions[node][0], row)]
        assert node == leaf


@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize(
    "name", ['say "hi"', "back\\", r"\N\G\l\n", "<b>$x$</b>", "&lt; &", '"]; 9 [', "größe 大"]
)
def test_names_stay_text(name, special):
    model = DecisionTreeClassifier().fit(pd.DataFrame({name: [0, 1, 1]}), [name, "z", "z"])
    lines = drawn(export_graphviz(model, special_characters=special))
    assert f"{name} {'≤' if special else '<='} 0.5" in lines
    assert f"class = {name} (100%)" in lines


def test_scikit_learns_options():
    text = export_graphviz(
        TREE,
        max_depth=1,
        feature_names=list("abcd"),
        class_names=list("xyz"),
        label="root",
        filled=True,
        leaves_parallel=True,
        impurity=False,
        node_ids=True,
        proportion=True,
        rotate=True,
        rounded=True,
        precision=1,
        fontname="Times",
    )
    nodes = labels(text)
    assert nodes[0][:3] == ["c <= 2.5", "node = #0", "samples = 100.0%"]
    assert nodes[1] == ["#1", "33.3%", "[1.0, 0.0, 0.0]", "x (100%)"]
    assert nodes[3] == nodes[4] == ["(...)"] and len(nodes) == 5
    for part in ("rankdir=LR", '"filled, rounded"', '"Times"', "{rank=same; 1; 3; 4}"):
        assert part in text
    fills = re.findall('fillcolor="(.*?)"', text)
    assert fills[0] == "#ffffff" and len(set(fills)) == 4
    assert "(...)" in drawn(text)


def test_a_constant_or_several_outputs_can_be_filled():
    model = DecisionTreeRegressor().fit([[0], [1]], [[1, 2], [1, 3]])
    assert "value = [1, 3]" in drawn(export_graphviz(model, filled=True))


def test_out_file(tmp_path):
    text, handle = export_graphviz(TREE, special_characters=True), io.StringIO()
    for out_file in (handle, tmp_path / "a.dot", str(tmp_path / "b.dot")):
        assert export_graphviz(TREE, out_file, special_characters=True) is None
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [text, text]
    assert handle.getvalue() == text
    with pytest.raises(TypeError, match="out_file"):
        export_graphviz(TREE, 3)
    with pytest.raises(ValueError, match="label"):
        export_graphviz(TREE, label="leaves")


@pytest.mark.parametrize(
    ("kind", "colours"),
    [(DecisionTreeClassifier, ["red", "#00ff00", (0, 0, 1)]), (DecisionTreeRegressor, ["cyan"])],
)
def test_fill_colors_of_leaves_are_scikit_learns(kind, colours):
    X, y, options = np.arange(6)[:, None], [0, 1, 1, 2, 2, 2], {"fill_colors": colours}
    ours, theirs = kind().fit(X, y), getattr(sklearn.tree, kind.__name__)().fit(X, y)
    texts = [
        export(model, filled=True, **options)
        for export, model in ((export_graphviz, ours), (sklearn.tree.export_graphviz, theirs))
    ]
    fills = [dict(re.findall(r'(?m)^(\d+) .*fillcolor="(#\w+)"', text)) for text in texts]
    of_rows = [
        [fill[str(leaf)] for leaf in model.apply(X)]
        for fill, model in zip(fills, (ours, theirs), strict=True)
    ]
    assert of_rows[0] == of_rows[1]
    boxes = plot_tree(ours, filled=True, ax=Figure().subplots(), **options)
    patches = filter(None, (box.get_bbox_patch() for box in boxes))
    assert {to_hex(patch.get_facecolor()) for patch in patches} == set(fills[0].values())
    assert export_graphviz(ours, **options) == export_graphviz(ours)


@pytest.mark.parametrize("colours", ["rgb", ["red"], ["red", "blue", '"]; 9 [x="'], [1, 2, {}]])
def test_bad_fill_colors_are_refused(colours):
    with pytest.raises(ValueError, match="fill_colors"):
        export_graphviz(TREE, filled=True, fill_colors=colours)
