"""Additive models of the target on sets of columns, each fitted once.

Every column's line and its bends have a penalty of their own, set by maximising the marginal
likelihood (MacKay's updates). A straight link therefore stays straight, and extrapolates.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.learners import class_scores
from featroles.learners.softmax import fit_softmax, gram, indicators, inverse, probabilities
from featroles.stable.basis import Basis
from featroles.stable.formula import Formula
from featroles.table.dataset import Target

Columns = frozenset[int]
NOTHING: Columns = frozenset()

_FIRST_PENALTY = 1.0, 10.0  # of lines, and of bends
_LEAST_LOGISTIC_PENALTY = 0.03
_ROUNDS, _UPDATES = 2, 5


@dataclass(frozen=True, eq=False)
class Additive:
    columns: list[int]
    coef: Floats
    """Of shape (free outputs, terms): class 0 is the reference, and an amount is standardised."""
    penalties: Floats
    variance: float
    """Of an amount's errors on new rows; 1 for classes."""


class Fits:
    """The additive models of one target. Outputs have shape (rows, outputs), as in `Formula`."""

    def __init__(self, basis: Basis, target: Target) -> None:
        self.basis, self.target = basis, target
        self.n_classes = len(target.classes or ())
        self.centre, self.scale = 0.0, 1.0
        if self.n_classes:
            self.outcomes = indicators(target.values.astype(np.intp), self.n_classes)
        else:
            self.centre, self.scale = float(target.values.mean()), float(target.values.std()) or 1.0
            self.outcomes = ((target.values - self.centre) / self.scale)[None]
        self._fitted: dict[Columns, Additive] = {}

    def __getitem__(self, columns: Columns) -> Additive:
        if columns not in self._fitted:
            self._fitted[columns] = self._fit(sorted(columns))
        return self._fitted[columns]

    def design(self, columns: Iterable[int]) -> Floats:
        return np.vstack([np.ones(self.outcomes.shape[1]), *map(self.basis.terms, columns)])

    def outputs(self, fit: Additive, design: Floats | None = None) -> Floats:
        return self._widened(fit.coef @ (self.design(fit.columns) if design is None else design))

    def held_out(self, fit: Additive, folds: list[Ints]) -> Floats:
        """Each row's outputs under the coefficients that are fitted without its fold."""
        design = self.design(fit.columns)
        scores = np.zeros_like(self.outcomes)
        for fold in folds:
            mass = np.ones(design.shape[1])
            mass[fold] = 0
            if self.n_classes:
                coef = fit_softmax(design, self.outcomes, mass, fit.penalties, fit.coef)[0]
            else:
                covariance = inverse(gram(design, mass) + np.diag(fit.penalties))
                coef = (self.outcomes * mass) @ design.T @ covariance
            scores[:, fold] = coef @ design[:, fold]
        return self._widened(scores)

    def expected(self, outputs: Floats) -> Floats:
        """What these outputs expect of `outcomes`, in its shape."""
        if not self.n_classes:
            return (outputs.T - self.centre) / self.scale
        return class_scores.softmax(outputs.T)[0][-len(self.outcomes) :]

    def losses(self, outputs: Floats) -> Floats:
        """Each row's log-loss, or its squared error as a share of the target's variance."""
        if not self.n_classes:
            return (self.expected(outputs) - self.outcomes)[0] ** 2
        logits = outputs.T if self.n_classes == 2 else outputs.T[1:] - outputs.T[0]
        return probabilities(logits)[1] - (np.minimum(logits, 300) * self.outcomes).sum(axis=0)

    def formula(self, fit: Additive) -> Formula:
        coef = self._widened(fit.coef) - self.centre
        intercept, start = coef[0] + self.centre, 1
        lines, knots, raw = [np.zeros(0, np.intp)], [np.zeros(0)], [coef[:0]]
        for block in map(self.basis.block, fit.columns):
            raw.append(block.mixing.T @ coef[start : start + len(block.centres)])
            lines += [block.lines, np.repeat(block.lines[:1], len(block.knots))]
            knots += [np.full(len(block.lines), np.nan), block.knots]
            intercept = intercept - block.centres @ raw[-1]
            start += len(block.centres)
        return Formula(intercept, np.concatenate(lines), np.concatenate(knots), np.vstack(raw))

    def _widened(self, scores: Floats) -> Floats:
        if self.n_classes > 2:
            scores = np.vstack([np.zeros(scores.shape[1]), scores])
        return scores.T * self.scale + self.centre

    def _fit(self, columns: list[int]) -> Additive:
        design, outcomes = self.design(columns), self.outcomes
        sizes = [1]
        for block in map(self.basis.block, columns):
            sizes += [len(block.lines), len(block.knots)]
        groups = np.repeat(np.arange(len(sizes)), sizes)
        penalties = np.array([1e-6, *_FIRST_PENALTY * len(columns)])[groups]
        if not self.n_classes:
            return _fit_amount(columns, design, outcomes, groups, penalties)
        coef: Floats = np.zeros((len(outcomes), len(design)))
        rates = outcomes.mean(axis=1)
        coef[:, 0] = np.log(rates / (1 - rates.sum()))
        coef, chances, _ = fit_softmax(design, outcomes, None, penalties, coef)
        for _ in range(_ROUNDS if columns else 0):
            # Each class's quadratic approximation serves for several updates of the penalties.
            grams = np.array([gram(design, p * (1 - p)) for p in chances])
            moments = np.einsum("kij,kj->ki", grams, coef) + (outcomes - chances) @ design.T
            for _ in range(_UPDATES):
                trial, freedom = _solve(grams, moments, penalties)
                penalties = _updated(trial, freedom, groups, 1.0, _LEAST_LOGISTIC_PENALTY)
            blocks = [inverse(own + np.diag(penalties)) for own in grams]
            coef, chances, _ = fit_softmax(design, outcomes, None, penalties, coef, blocks)
        return Additive(columns, coef, penalties, 1.0)


def _fit_amount(
    columns: list[int], design: Floats, outcomes: Floats, groups: Ints, penalties: Floats
) -> Additive:
    grams, moments, n = gram(design)[None], outcomes @ design.T, design.shape[1]
    for left in range(_ROUNDS * _UPDATES, -1, -1):
        coef, freedom = _solve(grams, moments, penalties)
        squares = n - np.vdot(coef, moments + coef * penalties)
        noise = max(squares, 1e-10 * n) / max(n - freedom.sum(), 1)
        if left:
            penalties = _updated(coef, freedom, groups, noise, 1e-6)
    return Additive(columns, coef, penalties, noise * (1 + freedom.sum() / n))


def _solve(grams: Floats, moments: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """The coefficients, and each term's degrees of freedom summed over the outputs."""
    covariances = np.array([inverse(own + np.diag(penalties)) for own in grams])
    freedom = (1 - penalties * covariances.diagonal(axis1=1, axis2=2)).sum(axis=0)
    return np.einsum("kij,kj->ki", covariances, moments), freedom


def _updated(coef: Floats, freedom: Floats, groups: Ints, noise: float, least: float) -> Floats:
    sizes = np.bincount(groups, (coef**2).sum(axis=0))
    penalties = (noise * np.bincount(groups, freedom).clip(1e-9) / (sizes + 1e-30)).clip(least, 1e7)
    penalties[0] = 1e-6
    return penalties[groups]
