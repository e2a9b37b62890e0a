"""Imports run one way."""

import ast
from pathlib import Path

import featroles

ROOT = Path(featroles.__file__).parent
# Lowest first. Packages in one tuple may import each other.
LAYERS = [
    ("errors", "arrays", "findings", "atomic", "parallel", "cluster", "row_runs"),
    ("kernels",),
    ("table",),
    ("simulate",),
    ("independence", "learners"),
    ("search", "causal"),
    ("analysis",),
    ("stable",),
    ("estimators",),
    ("report",),
    ("api", "result", "challenge"),
    ("cli",),
    ("__init__", "__main__"),
]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("featroles."):
            yield node.module.split(".")[1]


def test_no_module_imports_from_a_layer_above_it():
    upward = [
        (str(path.relative_to(ROOT)), package)
        for path in ROOT.rglob("*.py")
        for package in imported_packages(path)
        if HEIGHT[package] > HEIGHT[path.relative_to(ROOT).parts[0].removesuffix(".py")]
    ]
    assert upward == []
