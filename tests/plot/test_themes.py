import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text

import boskage
from boskage import plot

X = pd.DataFrame({"n": np.arange(12.0), "word": list("abc") * 4})
Y = X["n"] + 5 * (X["word"] == "a")
TREE = boskage.DecisionTreeRegressor(max_depth=2).fit(X, Y)
PLOTS = {
    "tree": lambda: plot.tree(TREE),
    "partition": lambda: plot.partition(TREE, X, Y),
    "shap": lambda: plot.shap(TREE, X),
    "waterfall": lambda: plot.waterfall(TREE, X[:1]),
    "plot_tree": lambda: boskage.plot_tree(TREE)[0].axes,
}


def contrast(*colours):
    """The ratio of the Web Content Accessibility Guidelines."""
    dark, light = sorted(np.power(to_rgb(c), 2.2) @ [0.2126, 0.7152, 0.0722] for c in colours)
    return (light + 0.05) / (dark + 0.05)


@pytest.mark.parametrize("name", PLOTS)
def test_text_is_legible_on_a_dark_theme(name):
    with plt.style.context("dark_background"):
        ax = PLOTS[name]()
    for text in filter(Text.get_text, ax.findobj(Text)):
        box = text.get_bbox_patch()
        assert contrast(text.get_color(), box.get_facecolor() if box else "black") > 4.5, text
