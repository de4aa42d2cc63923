"""What is compared with whom."""

from dataclasses import dataclass, field

FORESTS = "scikit-learn", "intelex", "Snap ML", "YDF"
BOOSTERS = "LightGBM", "XGBoost hist", "XGBoost exact"
SKLEARN = ("scikit-learn",)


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
BOOST = trees(100, max_depth=6, learning_rate=0.1)
LINES = trees(50, estimator="sklearn.linear_model.LinearRegression")

# Beyond the first suite, a peer that is never near the fastest on a kind of case is left out.
SUITES = {
    "forests": [Case(data, trees(count), FORESTS) for data, count in WORKLOADS.items()],
    "tables": [
        Case("flights", trees(32), ()),
        Case("flights", trees(32), ("YDF",), form="pandas"),
        Case("flights", trees(32), (), form="polars"),
        Case("adult", trees(100), ()),
        Case("adult", trees(100), ("YDF",), form="pandas"),
        Case("adult", trees(100), (), form="polars"),
        Case("sms_spam", trees(100), SKLEARN, form="sparse"),
        Case("huge sparse", trees(4), SKLEARN, form="sparse"),
    ],
    "family": [
        *(Case(data, {}, SKLEARN, "DecisionTree") for data in ("binary", "friedman")),
        Case("california", {}, SKLEARN, "DecisionTreeCV"),
        *(
            Case(data, trees(WORKLOADS[data]), FORESTS[:2], "ExtraTrees")
            for data in ("binary", "friedman", "covertype", "casp", "spam")
        ),
        Case("casp", trees(64), SKLEARN, "Bagging"),
        Case("friedman", LINES, SKLEARN, "Bagging", note="of lines"),
        Case("casp", trees(32, criterion="poisson"), SKLEARN, note="poisson"),
        Case("casp", trees(8, criterion="absolute_error"), SKLEARN, note="absolute error"),
        Case(
            "friedman",
            trees(16, monotonic_cst=[0, 0, 0, 1, 1] + [0] * 15),
            SKLEARN,
            note="monotonic",
        ),
        Case("casp", trees(32, ccp_alpha=0.005), SKLEARN, note="pruned"),
        Case("covertype", trees(64, oob_score=True), note="out of bag"),
    ],
    "boosting": [
        *(
            Case(data, BOOST, BOOSTERS, "GradientBoosting")
            for data in ("binary", "friedman", "flights", "covertype")
        ),
        Case("plain", trees(50), SKLEARN, "AdaBoost"),
        Case("friedman", trees(50), SKLEARN, "AdaBoost"),
    ],
    "shapes": [
        Case("200 rows", trees(100), FORESTS[:3]),
        Case("5,000 rows", trees(100)),
        Case("5 million rows", trees(4), ("intelex",)),
        Case("10,000 columns", trees(32), FORESTS[:3]),
        *(Case(data, trees(32)) for data in ("3 columns", "100 classes")),
        *(Case(data, trees(32)) for data in ("2% positives", "skewed", "rounded")),
        Case("30% missing", trees(32), ("scikit-learn", "YDF")),
        *(Case("plain", trees(32), form=form) for form in ("sorted", "duplicated", "float64")),
        *(Case("plain", trees(32), form=form) for form in ("pandas", "polars")),
        Case("plain", trees(32), ("scikit-learn", "Snap ML"), note="weights", weighted=True),
        Case("plain", trees(32, criterion="entropy"), ("scikit-learn", "YDF"), note="entropy"),
        Case("plain", trees(32, min_samples_leaf=5), note="leaves of 5"),
        Case("plain", trees(100, max_depth=5), note="depth 5"),
        Case("plain", trees(1), note="one tree"),
        Case("letter", trees(1000), note="1,000 trees"),
    ],
}
