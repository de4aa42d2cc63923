"""The check of the kernels' layers sees every way of writing an import."""

import runpy

import pytest
from samples import ROOT

violations = runpy.run_path(ROOT / "ci" / "kernel_layers.py")["violations"]
LAYERS = ["top", "left | right", "base"]


def check(source, folder, tmp_path):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "a.pxd").write_text(f"cimport cython\n{source}\n")
    return violations(tmp_path, LAYERS, {"base/a.pxd": "left"})


@pytest.mark.parametrize(
    ("source", "other"),
    [
        ("from ..top.b cimport f", "top"),
        ("from ..right.b cimport (\n    f,\n    g,\n)", "right"),
        ("from .. cimport base, top", "top"),
        ("    from ..top.b import f", "top"),
        ("from boskage._kernels.top cimport b", "top"),
        ("cimport boskage._kernels.top.b as b", "top"),
        ("from ..._model import Tree", "boskage._model"),
    ],
)
def test_an_import_upwards_or_sideways_is_named(source, other, tmp_path):
    assert check(source, "left", tmp_path) == [f"left/a.pxd:2: left may not import {other}"]


def test_imports_downwards_and_within_a_folder_pass(tmp_path):
    source = "from ..base.b cimport f\nfrom .b cimport g\nimport numpy as np"
    assert check(source, "left", tmp_path) == []


def test_an_exception_allows_only_its_own_folder(tmp_path):
    source = "from ..left.b cimport f\nfrom ..top.b cimport g"
    assert check(source, "base", tmp_path) == ["base/a.pxd:3: base may not import top"]


def test_a_new_folder_needs_a_layer(tmp_path):
    assert check("", "new", tmp_path) == ["new is in no layer"]
