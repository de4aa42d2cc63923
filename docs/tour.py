"""Draw the pictures of the docs: python docs/tour.py [directory, by default docs/images]."""

import io
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from sklearn.datasets import load_diabetes, load_digits, load_wine

import boskage
from boskage import plot

BLUE, ORANGE = "#0072b2", "#e69f00"


def panels(count):
    figure, axes = plt.subplots(
        1, count, figsize=(3.3 * count + 1, 3.4), sharey=True, layout="constrained"
    )
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def wine_tree():
    X, y = load_wine(return_X_y=True, as_frame=True)
    X, y = X[["alcohol", "flavanoids"]], y.map({0: "cultivar A", 1: "cultivar B", 2: "cultivar C"})
    return boskage.DecisionTreeClassifier(max_depth=3, min_samples_leaf=5).fit(X, y), X, y


def wave(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 2 * np.pi, (100, 1))
    return x, np.sin(x[:, 0]) + rng.normal(0, 0.4, 100)


GRID = np.linspace(0, 2 * np.pi, 400)[:, None]


def tree():
    return plot.tree(wine_tree()[0]).figure


def partition():
    return plot.partition(*wine_tree()).figure


def impurity():
    return plot.impurity().figure


def pruning():
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    return plot.pruning(boskage.DecisionTreeRegressorCV(cv=10).fit(X, y)).figure


def bagging():
    figure, axes = panels(2)
    models = {
        "One tree": boskage.DecisionTreeRegressor(),
        "100 bagged trees": boskage.BaggingRegressor(n_estimators=100, random_state=0),
    }
    for ax, (name, model) in zip(axes, models.items(), strict=True):
        fits = np.array([model.fit(*wave(seed)).predict(GRID) for seed in range(20)])
        ax.plot(GRID, fits.T, color=BLUE, alpha=0.25, linewidth=0.6)
        ax.plot(GRID, np.sin(GRID), color=ORANGE, linewidth=2)
        ax.set(title=f"{name}: variance {fits.var(axis=0, ddof=1).mean():.2f}", xlabel="x")
    axes[0].set_ylabel("prediction")
    return figure


def forest():
    X, y = load_digits(return_X_y=True)
    figure, axes = panels(2)
    titles = {None: "Bagging: all 64 features a split", "sqrt": "Forest: 8 features a split"}
    for ax, (max_features, title) in zip(axes, titles.items(), strict=True):
        model = boskage.RandomForestClassifier(200, max_features=max_features, random_state=0)
        plot.learning_curve(model.fit(X, y), X, y, ax=ax)
        ax.set(title=title, ylim=(0.85, 1))
        ax.grid(axis="y", color="#e2e2e2")
        ax.label_outer()
    return figure


def boosting():
    x, y = wave(0)
    model = boskage.GradientBoostingRegressor(n_estimators=100, max_depth=1, random_state=0)
    stages = list(model.fit(x, y).staged_predict(GRID))
    figure, axes = panels(3)
    for ax, rounds in zip(axes, (1, 10, 100), strict=True):
        ax.scatter(x, y, s=8, color="#999999")
        ax.plot(GRID, np.sin(GRID), color=ORANGE, linewidth=2)
        ax.plot(GRID, stages[rounds - 1], color=BLUE, linewidth=2)
        ax.set(title=f"After round {rounds}", xlabel="x")
    axes[0].set_ylabel("y")
    return figure


def shap():
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    model = boskage.RandomForestRegressor(min_samples_leaf=5, random_state=0).fit(X, y)
    return plot.shap(model, X).figure


def path():
    model, X, _ = wine_tree()
    return plot.tree(model, row=X.iloc[0], max_depth=0).figure


def waterfall():
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    model = boskage.RandomForestRegressor(min_samples_leaf=5, random_state=0).fit(X, y)
    return plot.waterfall(model, X.iloc[0], top=5).figure


def anomalies():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(centre, 0.6, (250, 2)) for centre in ((-2, -1), (2, 1))])
    X = np.vstack([X, rng.uniform(-5, 5, (12, 2)), [[-2, 4.5]]])
    model = boskage.IsolationForest(contamination=0.025, random_state=0).fit(X)
    figure, (left, right) = plt.subplots(
        1, 2, figsize=(8, 3.6), width_ratios=(3, 2), layout="constrained"
    )
    grid = np.meshgrid(*[np.linspace(-5.5, 5.5, 200)] * 2)
    scores = model.score_samples(np.stack(grid, axis=-1).reshape(-1, 2)).reshape(200, 200)
    figure.colorbar(left.contourf(*grid, scores, cmap="Blues_r", alpha=0.7), label="score_samples")
    is_outlier = model.predict(X) == -1
    left.scatter(*X[~is_outlier].T, s=4, color="#555555")
    left.scatter(*X[is_outlier].T, s=28, color=ORANGE, edgecolor="black")
    left.annotate("A", X[-1], (7, -4), textcoords="offset points", weight="bold")
    left.set(title="Outliers, in orange", xlabel="x0", ylabel="x1")
    right.barh(["x0", "x1"], model.shap_values(X[-1:])[0], 0.5, color=BLUE)
    right.set(title="Why A is unusual", xlabel="change in path length (splits)")
    right.spines[["top", "right"]].set_visible(False)
    return figure


def main(directory):
    directory.mkdir(parents=True, exist_ok=True)
    for draw in (
        tree,
        partition,
        impurity,
        pruning,
        bagging,
        forest,
        boosting,
        shap,
        path,
        waterfall,
        anomalies,
    ):
        figure, buffer = draw(), io.BytesIO()
        figure.savefig(buffer, dpi=110)
        plt.close(figure)
        # A palette keeps the files small.
        picture = Image.open(buffer).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        picture.save(directory / f"tour-{draw.__name__}.png", optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "images")
