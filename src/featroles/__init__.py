"""Which columns matter for a target, which are causes, and predictors that survive interventions.

Names load on first use, so that importing the package (and ``featroles --help``) is quick.
"""

from featroles.errors import InputError
lazy from featroles import challenge, simulate
lazy from featroles.analysis.blanket import markov_blanket
lazy from featroles.analysis.graphs import learn_graph
lazy from featroles.api import analyse
lazy from featroles.causal.knowledge import Knowledge
lazy from featroles.estimators.blogreg import BLogReg
lazy from featroles.estimators.comparison import compare_strategies
lazy from featroles.estimators.denoiser import SpatialDenoiser
lazy from featroles.estimators.ensemble import SelectionEnsemble
lazy from featroles.estimators.kernel_ridge import LOOKernelRidge, LOOKernelRidgeClassifier
lazy from featroles.estimators.relevance import RelevanceSelector
lazy from featroles.estimators.ridge import LOORidge, LOORidgeClassifier
lazy from featroles.estimators.stable import StableClassifier, StableRegressor
lazy from featroles.estimators.strategy import StrategySelector
lazy from featroles.findings import Finding
lazy from featroles.result import Result, load

__version__ = "0.1.0"

__all__ = [
    "BLogReg",
    "Finding",
    "InputError",
    "Knowledge",
    "LOOKernelRidge",
    "LOOKernelRidgeClassifier",
    "LOORidge",
    "LOORidgeClassifier",
    "RelevanceSelector",
    "Result",
    "SelectionEnsemble",
    "SpatialDenoiser",
    "StableClassifier",
    "StableRegressor",
    "StrategySelector",
    "analyse",
    "challenge",
    "compare_strategies",
    "learn_graph",
    "load",
    "markov_blanket",
    "simulate",
]
