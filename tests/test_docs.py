"""The examples in the docs and the docstrings run, and the docs' links lead somewhere."""

import doctest
import pkgutil
import re
import runpy
from importlib import import_module
from importlib.util import find_spec

import matplotlib.pyplot as plt
import pytest
from samples import ROOT

import boskage

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:shap")
@pytest.mark.filterwarnings("ignore:.*Any type hint:UserWarning:mlflow")  # about its own code
@pytest.mark.filterwarnings("ignore:codecs.open:DeprecationWarning:mlflow")
@pytest.mark.filterwarnings("ignore:.*enable_iterative_imputer:UserWarning")  # skl2onnx's import
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    plt.switch_backend("agg")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if "import onnxruntime" in block:
            pytest.importorskip("onnxruntime")  # it comes late to a new Python
        if "import treelite" not in block or find_spec("treelite"):  # macOS may lack its OpenMP
            exec(block, names)
    plt.close("all")


def test_docstrings():
    found = pkgutil.walk_packages(boskage.__path__, "boskage.")
    results = [doctest.testmod(import_module(module.name)) for module in found]
    assert sum(result.attempted for result in results) > 10
    assert not any(result.failed for result in results)


def test_the_reference_is_current():
    reference = runpy.run_path(ROOT / "docs" / "api.py")["reference"]()
    assert reference == (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
