"""What is compared with whom."""

from dataclasses import dataclass, field

FORESTS = "scikit-learn", "intelex", "Snap ML", "YDF"
BOOSTERS = "LightGBM", "XGBoost hist"
SKLEARN = ("scikit-learn",)
INTELEX = ("intelex",)
SNAP = "scikit-learn", "Snap ML"


@dataclass
class Case:
    data: str
    parameters: dict = field(default_factory=dict)
    peers: tuple = FORESTS[:2]
    kind: str = "RandomForest"
    form: str = "array"
    note: str = ""
    weighted: bool = False

    @property
    def name(self):
        parts = [self.kind * (self.kind != "RandomForest"), self.data, self.note]
        return ", ".join(filter(None, [*parts, self.form * (self.form != "array")]))


def trees(count, **others):
    return {"n_estimators": count, **others}


WORKLOADS = {
    "binary": 32,
    "multiclass": 32,
    "friedman": 16,
    "flights": 32,
    "covertype": 64,
    "mnist": 32,
    "casp": 64,
    "diamonds": 64,
    "spam": 200,
}
SUITE = [
    *("bank_marketing", "bike_sharing", "cardiotocography", "coil2000", "concrete"),
    *("credit_default", "house_sales", "magic", "online_shoppers", "pendigits", "power_plant"),
    *("splice", "student_dropout", "wine_quality"),
]
BOOST = trees(100, max_depth=6, learning_rate=0.1)
SHAPES = {
    "100 of depth 6": trees(100, max_depth=6),
    "500 of depth 4": trees(500, max_depth=4),
    "300 of 63 leaves": trees(300, max_depth=None, max_leaf_nodes=63),
}
LINES = trees(50, estimator="sklearn.linear_model.LinearRegression")
MONOTONIC = trees(8, monotonic_cst=[0, 0, 0, 1, 1] + [0] * 15)


def boosted(data, note="", form="array", weighted=False, **changes):
    """The libraries' own limits on a leaf differ, so all are given the same, which is XGBoost's."""
    parameters = BOOST | {"min_samples_leaf": 1, "min_child_weight": 1} | changes
    return Case(data, parameters, BOOSTERS, "GradientBoosting", form, note, weighted)


def binned(data, shape, form="array", **changes):
    """One of the shapes that people fit, with 255 bins and leaves of 20 rows."""
    shared = {"learning_rate": 0.1, "max_bins": 255, "min_samples_leaf": 20}
    peers = *BOOSTERS, "LightGBM quantised"
    return Case(data, shared | SHAPES[shape] | changes, peers, "GradientBoosting", form, shape)


def through(kind, parameters, peers, **forms):
    """An estimator on each named data set, in the form given for it."""
    return [Case(data, parameters, peers, kind, form) for data, form in forms.items()]


# Beyond "forests", a peer that is never near the fastest on such a case is left out.
SUITES = {
    "forests": [Case(data, trees(count), FORESTS) for data, count in WORKLOADS.items()],
    "tables": [
        *(Case("flights", trees(32), INTELEX, form=form) for form in ("pandas", "polars")),
        *(Case("adult", trees(100), INTELEX, form=form) for form in ("array", "polars")),
        Case("adult", trees(100), ("intelex", "YDF"), form="pandas"),
        Case("sms_spam", trees(100), SKLEARN, form="sparse"),
        Case("huge sparse", trees(4), SKLEARN, form="sparse"),
    ],
    "family": [
        *(Case(data, {}, SNAP, "DecisionTree") for data in ("binary", "friedman")),
        Case("california", {}, SKLEARN, "DecisionTreeCV"),
        *(
            Case(data, trees(WORKLOADS[data]), FORESTS[:2], "ExtraTrees")
            for data in ("binary", "friedman", "covertype", "casp", "spam")
        ),
        Case("casp", trees(64), INTELEX, "Bagging"),
        Case("friedman", LINES, SKLEARN, "Bagging", note="of lines"),
        Case("casp", trees(32, criterion="poisson"), SKLEARN, note="poisson"),
        Case("casp", trees(8, criterion="absolute_error"), SKLEARN, note="absolute error"),
        Case("friedman", MONOTONIC, SKLEARN, note="monotonic"),
        Case("casp", trees(8, ccp_alpha=0.005), SKLEARN, note="pruned"),
        Case("covertype", trees(64, oob_score=True), note="out of bag"),
    ],
    # Each kind at least twice as a classifier and twice as a regressor, on other data than above.
    "estimators": [
        *through("DecisionTree", {}, SNAP, letter="array", flights_delay="array"),
        *through("DecisionTree", {}, SKLEARN, adult="polars", sms_spam="sparse", ames="pandas"),
        *through("ExtraTree", {}, SKLEARN, satimage="array", sms_spam="sparse"),
        *through("ExtraTree", {}, SKLEARN, flights_delay="polars", california="pandas"),
        *through("DecisionTreeCV", {}, SKLEARN, satimage="array", vehicle="pandas"),
        *through("DecisionTreeCV", {}, SKLEARN, ames="polars", boston="sparse"),
        *through("ExtraTrees", trees(50), FORESTS[:2], letter="polars", california="array"),
        *through("ExtraTrees", trees(50), FORESTS[:2], khan="array", ames="pandas"),
        *through("ExtraTrees", trees(50), SKLEARN, sms_spam="sparse"),
        *through("Bagging", trees(20), INTELEX, satimage="array", adult="pandas"),
        *through("Bagging", trees(20), INTELEX, california="polars"),
        *through("Bagging", trees(20), SKLEARN, ames="sparse"),
        *through("AdaBoost", trees(50), SKLEARN, adult="pandas", sms_spam="sparse"),
        *through("AdaBoost", trees(50), SKLEARN, california="array", ames="polars"),
        *through("QuantileForest", trees(20), ("quantile-forest",), ames="pandas", boston="sparse"),
    ],
    "boosting": [
        binned(data, shape, max_bins=None)
        for data in ("friedman", "flights", "casp", "spam")
        for shape in SHAPES
    ],
    "suite": [Case(f"suite/{data}", trees(100), FORESTS[:2]) for data in SUITE],
    "binned": [binned(data, shape) for data in WORKLOADS for shape in SHAPES],
    "binned-tables": [
        binned("adult", "100 of depth 6", "pandas"),
        binned("adult", "300 of 63 leaves", "pandas"),
        binned("flights_delay", "500 of depth 4", "pandas"),
        binned("suite/amazon_access", "100 of depth 6", "pandas"),
        binned("sms_spam", "100 of depth 6", "sparse"),
        binned("sms_spam", "300 of 63 leaves", "sparse"),
        binned("2,000 rows", "100 of depth 6"),
        binned("2,000 rows", "500 of depth 4"),
        binned("5 million rows", "100 of depth 6"),
    ],
    "adaboost": [Case(data, trees(20), SKLEARN, "AdaBoost") for data in ("plain", "friedman")],
    "boosting-shapes": [
        *map(boosted, ("200 rows", "5,000 rows", "3 columns", "2% positives", "30% missing")),
        boosted("1 million rows", n_estimators=50),
        boosted("1,000 columns", n_estimators=20),
        boosted("100 classes", n_estimators=3),
        boosted("letter", n_estimators=30),
        boosted("plain", "weights", weighted=True),
        boosted("plain", "depth 12", max_depth=12, n_estimators=30),
        boosted("plain", "31 leaves", max_depth=None, max_leaf_nodes=31),
        boosted("plain", "half the rows", subsample=0.5),
        boosted("california", "1,000 of depth 3", n_estimators=1000, max_depth=3),
        boosted("california", "absolute error", loss="absolute_error"),
        boosted("flights_delay", "quantile", loss="quantile", alpha=0.9, n_estimators=50),
        boosted("adult", form="pandas"),
        boosted("ames", form="pandas"),
        boosted("flights_delay", form="polars"),
        boosted("sms_spam", form="sparse"),
        boosted("wide sparse", form="sparse", n_estimators=30),
    ],
    "shapes": [
        Case("200 rows", trees(100), FORESTS[1:3]),
        Case("5,000 rows", trees(100), FORESTS[1:3]),
        Case("5 million rows", trees(4), INTELEX),
        Case("10,000 columns", trees(32), FORESTS[:3]),
        *(Case(data, trees(32), INTELEX) for data in ("3 columns", "100 classes")),
        *(Case(data, trees(32), INTELEX) for data in ("2% positives", "skewed", "rounded")),
        Case("30% missing", trees(32), ("scikit-learn", "YDF")),
        *(
            Case("plain", trees(32), INTELEX, form=form)
            for form in ("sorted", "duplicated", "float64", "pandas", "polars")
        ),
        Case("plain", trees(32), SNAP, note="weights", weighted=True),
        Case("plain", trees(32, criterion="entropy"), ("scikit-learn", "YDF"), note="entropy"),
        Case("plain", trees(32, min_samples_leaf=5), INTELEX, note="leaves of 5"),
        Case("plain", trees(100, max_depth=5), INTELEX, note="depth 5"),
        Case("plain", trees(1), FORESTS[1:3], note="one tree"),
        Case("letter", trees(1000), INTELEX, note="1,000 trees"),
    ],
}
