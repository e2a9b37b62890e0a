"""A smooth random field over spots, under independent signal with one variance per spot.

Kernel ridge on the spots' coordinates estimates the field in each row, and trusts most the spots
that have least signal.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg
from scipy.optimize import minimize_scalar
from scipy.spatial import KDTree

from featroles.arrays import Floats, Ints
from featroles.learners.design import Design
from featroles.learners.nystrom import Features

_MAX_CENTRES = 1500
_PRIOR_ROWS = 5


@dataclass(frozen=True)
class Field:
    width: float
    patterns: Floats  # (p, r): the field's covariance is ``patterns @ patterns.T``
    variances: Floats  # (p,)
    deviance: float = np.inf
    """Minus twice the log likelihood, per row and spot."""

    def posterior(self) -> tuple[Floats, Floats]:
        """A root of the field's covariance given a row, and the triangle that makes it so.

        The field in a row is estimated as ``row / variances @ root @ root.T``.
        """
        scaled = self.patterns / np.sqrt(self.variances)[:, None]
        factor = linalg.cholesky(scaled.T @ scaled + np.eye(scaled.shape[1]), check_finite=False)
        triangle = linalg.lapack.dtrtri(factor)[0]
        return self.patterns @ triangle, triangle


@dataclass(frozen=True)
class Spots:
    rows: Floats  # (m, p): ``rows.T @ rows`` is the sample covariance
    count: int  # its degrees of freedom
    coordinates: Floats
    pools: Ints

    def most_likely(self) -> Field:
        """Halve the width from the layout's extent while that helps, then search between."""
        places = np.unique(self.coordinates, axis=0)
        # Below the spots' spacing, the field could not be told from their own signal.
        least = np.median(KDTree(places).query(places, k=2)[0][:, 1])
        width = float(max(np.ptp(places, axis=0).max(), least))
        best = self.fit(width, None)

        def deviance(log_width: float) -> float:
            nonlocal best
            field = self.fit(np.exp(log_width), best)
            best = min(best, field, key=lambda found: found.deviance)
            return field.deviance

        while (width := width / 2) >= least and best.width < 2.1 * width:
            deviance(np.log(width))
        bounds = np.log([max(best.width / 2, least), 2 * best.width])
        minimize_scalar(deviance, bounds=bounds, method="bounded", options={"xatol": 0.03})
        return best

    def fit(self, width: float, near: Field | None) -> Field:
        design = Design.of(self.coordinates, standardize=False)
        centres = np.random.default_rng(0).permutation(len(self.coordinates))[:_MAX_CENTRES]
        gamma = np.full(design.shape[1], 0.5 / width**2)
        features = Features(design, design.rows(centres).dense(), gamma, tolerance=1e-6)[:]
        total = np.square(self.rows).sum(axis=0)
        variances = self._pooled(total, np.ones_like(total)) / 2 if near is None else near.variances
        size = np.median(total) / 2 if near is None else np.square(near.patterns).sum(axis=1).mean()
        field = Field(float(width), features * np.sqrt(size), variances)
        return self.refine(field, reshape=False, tolerance=1e-4)

    def refine(self, field: Field, reshape: bool, tolerance: float) -> Field:
        """Re-estimate the spots' variances and the field's size until the likelihood settles.

        With `reshape`, each of the kernel's principal patterns gets its own size, which suits
        fields that are rougher, smoother or less round than a Gaussian kernel's.
        """
        if reshape:
            rotation = np.linalg.eigh(field.patterns.T @ field.patterns)[1]
            field = replace(field, patterns=field.patterns @ rotation)
        best, sizes = replace(field, deviance=np.inf), np.ones(field.patterns.shape[1])
        for _ in range(30):
            deviance, variances, energy, freedom = self._assess(field)
            gain = best.deviance - deviance
            if gain > 0:
                best = replace(field, deviance=deviance)
            if gain < tolerance:
                break
            # MacKay's update. A few imagined rows hold each pattern near the kernel's own size.
            prior = _PRIOR_ROWS / self.count
            growth = (
                (energy + prior / sizes) / (freedom + prior)
                if reshape
                else max(float(energy.sum()) / max(float(freedom.sum()), 1e-12), 1e-3)
            )
            sizes *= growth
            field = Field(field.width, field.patterns * np.sqrt(growth), variances)
        return best

    def _assess(self, field: Field) -> tuple[float, Floats, Floats, Floats]:
        """The deviance, new variances, and each pattern's mean square and degrees of freedom."""
        variances, (root, triangle) = field.variances, field.posterior()
        scores = self.rows @ (root / variances[:, None])
        residuals = self.rows - scores @ root.T
        squares = np.einsum("ij,ij->j", residuals, residuals)
        energy = np.square(scores @ triangle.T).sum(axis=0)
        deviance = np.sum(np.log(variances) + squares / variances) + energy.sum()
        deviance -= 2 * np.log(triangle.diagonal()).sum()

        # Ordinary residuals would collapse: a trusted spot is fitted closely, so is trusted more.
        # Leave-one-spot-out residuals hold the spot's signal and the others' doubt about the field.
        room = np.maximum(1 - np.square(root).sum(axis=1) / variances, 1e-9)
        doubt, precision = variances * (1 / room - 1), (room / variances) ** 2
        estimate = self._pooled(squares / room**2 - doubt, precision)
        # No variance is put below half the error that this doubt gives its estimate.
        members = np.bincount(self.pools)[self.pools]
        floor = self._pooled(doubt, precision) / np.sqrt(2 * self.count * members)
        floor += 1e-6 * np.square(field.patterns).sum(axis=1).mean() + 1e-3 * variances
        freedom = 1 - np.square(triangle).sum(axis=1)
        return deviance / len(variances), np.maximum(estimate, floor), energy, freedom

    def _pooled(self, values: Floats, weights: Floats) -> Floats:
        means = np.bincount(self.pools, values * weights) / np.bincount(self.pools, weights)
        return means[self.pools]
