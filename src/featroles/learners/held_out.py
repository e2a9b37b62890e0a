"""Cross-validated losses of many sub-models of one design, from shared fold Hessians."""

from itertools import pairwise

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.learners.softmax import (
    effect_penalties,
    fit_softmax,
    gram,
    inverse,
    newton_step,
    probabilities,
)

_PENALTY = 0.7
# Past this size of design, one Newton step from the fit on all rows stands for a fold's own fit.
_REFITTED_CELLS = 30_000


class HeldOut:
    """Squared error for a number, log-loss for classes. The design's first row is the constant.

    Rows are sorted by fold; fold k is ``edges[k]:edges[k + 1]``. `outcomes` has one row for a
    number, or the indicators of classes 1, 2, ...
    """

    def __init__(
        self, design: Floats, outcomes: Floats, is_class: bool, weights: Floats, edges: Ints
    ) -> None:
        self.design, self.outcomes, self.is_class, self.weights = (
            design,
            outcomes,
            is_class,
            weights,
        )
        self.folds = [slice(a, b) for a, b in pairwise(edges) if b > a]
        self.penalties = effect_penalties(design, _PENALTY)
        if is_class:
            self.start, fitted, self.loss = fit_softmax(
                design, outcomes, weights, self.penalties, np.zeros((len(outcomes), len(design)))
            )
            self.grams = self._grams(design, fitted * (1 - fitted))
        else:
            self.grams = self._grams(design, np.ones_like(outcomes))
            self.moments = np.array([design[:, f] @ (weights * outcomes[0])[f] for f in self.folds])
            # A prior on the effects weighs in proportion to the noise.
            moments = self.moments.sum(axis=0)
            explained = moments @ inverse(self.grams.sum(axis=(0, 1))) @ moments
            self.penalties *= 4 * max(1 - explained / (weights @ outcomes[0] ** 2 + 1e-300), 1e-9)

    def _grams(self, design: Floats, information: Floats) -> Floats:
        """Shape (folds, classes - 1, terms, terms)."""
        mass = information * self.weights
        return np.array([[gram(design[:, f], row[f]) for row in mass] for f in self.folds])

    def losses(self, terms: Ints) -> Floats:
        """Each row's loss under the model on `terms` that was fitted without the row's fold."""
        grams = self.grams[..., terms[:, None], terms]
        if self.is_class:
            return self._class_losses(terms, grams)
        training = grams[:, 0].sum(axis=0) - grams[:, 0] + np.diag(self.penalties[terms])
        moments = self.moments[:, terms]
        fits = np.zeros((len(self.folds), len(self.design)))
        fits[:, terms] = np.linalg.solve(training, (moments.sum(axis=0) - moments)[..., None])[
            ..., 0
        ]
        fitted = np.concatenate(
            [fit @ self.design[:, f] for fit, f in zip(fits, self.folds, strict=True)]
        )
        # A curve can run wild at a lone far value; no one would predict outside the target's range.
        return (self.outcomes[0] - np.clip(fitted, self.outcomes.min(), self.outcomes.max())) ** 2

    def _class_losses(self, terms: Ints, grams: Floats) -> Floats:
        design, outcomes, penalties = self.design[terms], self.outcomes, self.penalties[terms]

        def inverses(hessians: Floats) -> list[Floats]:
            return [inverse(hessian + np.diag(penalties)) for hessian in hessians]

        whole, fitted, loss = fit_softmax(
            design,
            outcomes,
            self.weights,
            penalties,
            self.start[:, terms],
            inverses(grams.sum(axis=0)),
        )
        if loss > 1.03 * self.loss:
            grams = self._grams(design, fitted * (1 - fitted))
        total, logits = grams.sum(axis=0), np.empty_like(outcomes)
        for fold, own in zip(self.folds, grams, strict=True):
            mass, blocks = self.weights.copy(), inverses(total - own)
            mass[fold] = 0.0
            if design.size <= _REFITTED_CELLS:
                fit = fit_softmax(design, outcomes, mass, penalties, whole, blocks)[0]
            else:
                pull = ((fitted - outcomes)[:, fold] * self.weights[fold]) @ design[:, fold].T
                fit = whole + newton_step(design, fitted, mass, penalties, blocks, pull)
            logits[:, fold] = fit @ design[:, fold]
        logits = np.clip(logits, -30, 30)
        return probabilities(logits)[1] - np.einsum("kn,kn->n", logits, outcomes)
