"""The asv suite: boskage alone, on the cases of the comparison, from commit to commit."""

from .cases import SUITES
from .contenders import boskage
from .datasets import load

CASES = {
    case.name: case
    for suite in ("forests", "tables", "family", "boosting")
    for case in SUITES[suite]
}


class Fit:
    params = (list(CASES),)
    param_names = ("case",)
    number = rounds = 1
    repeat = 3
    warmup_time = 0
    timeout = 300

    def setup(self, name):
        case = CASES[name]
        try:
            self.split = load(case.data, case.form)
        except FileNotFoundError:
            raise NotImplementedError("needs BOSKAGE_DATA") from None  # which asv takes for a skip
        self.model = boskage(case.kind, self.split, case.parameters)

    def time_fit(self, name):
        self.model.fit(self.split.X, self.split.y)

    def peakmem_fit(self, name):
        self.model.fit(self.split.X, self.split.y)


class Predict(Fit):
    time_fit = peakmem_fit = None

    def setup(self, name):
        super().setup(name)
        self.model.fit(self.split.X, self.split.y)

    def time_predict(self, name):
        self.model.predict(self.split.X_test)
