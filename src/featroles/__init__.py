"""Which columns matter for a target, which are causes, and predictors that survive interventions.

Names load on first use, so that importing the package (and ``featroles --help``) is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from featroles.errors import InputError as InputError

__version__ = "0.1.0"

_HOMES = {
    "analyse": "api",
    "markov_blanket": "analysis.blanket",
    "learn_graph": "analysis.graphs",
    "compare_strategies": "estimators.comparison",
    "load": "result",
    "Result": "result",
    "Finding": "findings",
    "Knowledge": "causal.knowledge",
    "RelevanceSelector": "estimators.relevance",
    "StrategySelector": "estimators.strategy",
    "SelectionEnsemble": "estimators.ensemble",
    "LOORidge": "estimators.ridge",
    "LOORidgeClassifier": "estimators.ridge",
    "LOOKernelRidge": "estimators.kernel_ridge",
    "LOOKernelRidgeClassifier": "estimators.kernel_ridge",
    "BLogReg": "estimators.blogreg",
    "SpatialDenoiser": "estimators.denoiser",
    "StableClassifier": "estimators.stable",
    "StableRegressor": "estimators.stable",
}
_SUBPACKAGES = ("challenge", "simulate")

__all__ = ["InputError", *_HOMES, *_SUBPACKAGES]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _SUBPACKAGES:
            return import_module(f"featroles.{name}")
        if name in _HOMES:
            return getattr(import_module(f"featroles.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'featroles' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
