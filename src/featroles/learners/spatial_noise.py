"""Removal of spatially correlated noise, after Cawley's filter for the MARTI microarrays.

His filter takes the spots' signals to be independent. Genes are not: a factor that moves them all
looks like noise, and two that move together tell more about the noise than either alone. So both
kinds of dependence are found in the first cleaned rows, and the field is fitted again without them.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve_triangular
from scipy.spatial.distance import cdist

from featroles.arrays import Floats, Ints
from featroles.learners.design import Design, Matrix, blocks
from featroles.learners.press import eigenbasis
from featroles.learners.spatial_field import Field, Spots

_MAX_FACTORS = 10
_PARTNERS, _PARTNER_WINDOW, _PARTNER_Z = 3, 4096, 4.5


@dataclass(frozen=True)
class NoiseFilter:
    """The noise in a row is ``(row - mean) @ gain @ patterns.T``."""

    mean: Floats  # (p,)
    gain: Floats  # (p, r)
    patterns: Floats  # (p, r)
    width: float
    variances: Floats  # (p,): of each spot's signal, beyond what other spots' predict

    def remove(self, X: Matrix) -> Floats:
        cleaned = X.astype(np.float32 if X.dtype == np.float32 else np.float64)
        for rows in blocks(len(X), X.shape[1], at_least=256):
            cleaned[rows] -= (X[rows] - self.mean) @ self.gain @ self.patterns.T
        return cleaned


def fit_noise_filter(
    X: Matrix, coordinates: Floats, pools: Ints, width: float | None = None, correlated: bool = True
) -> NoiseFilter:
    """Fit the dense matrix `X`, whose columns lie at `coordinates`, of shape (p, dimensions).

    Spots with the same number in `pools` share one signal variance. The kernel is
    ``exp(-distance**2 / (2 * width**2))``; ``width=None`` takes the most likely one. Without
    `correlated`, the spots' signals are taken to be independent.
    """
    n, p = X.shape
    design = Design.of(X, standardize=False)
    # A stuck spot does not see the noise: it says nothing about it, and has none to remove.
    live = np.flatnonzero(design.spread)
    if len(np.unique(coordinates[live], axis=0)) < 2:
        nothing = np.zeros((p, 0))
        return NoiseFilter(design.mean, nothing, nothing, width or np.nan, design.spread**2)
    # In coordinate order, the choice of centres does not depend on the order of the columns.
    live = live[np.lexsort(coordinates[live].T)]
    if n > p:
        values, vectors = eigenbasis(design.column_gram())
        rows = (vectors[live] * np.sqrt(values)).T
    else:
        rows = design.columns(live).dense()
    rows /= np.sqrt(n - 1)
    spots = Spots(rows, n - 1, coordinates[live], np.unique(pools[live], return_inverse=True)[1])

    def field_of(spots: Spots) -> Field:
        field = spots.most_likely() if width is None else spots.fit(width, None)
        return spots.refine(field, reshape=True, tolerance=1e-5)

    field = field_of(spots)
    scoring: Floats = np.zeros((len(live), 0))
    loadings = scoring
    unmix = sparse.eye_array(len(live), format="csr")
    if correlated:
        scoring, loadings = _factors(spots, field)
        if found := scoring.shape[1]:
            spots = replace(spots, rows=rows - rows @ scoring @ loadings.T, count=n - 1 - found)
            field = field_of(spots)
        unmix = _partners(spots, field)
        spots = replace(spots, rows=spots.rows @ unmix.T)
        field = replace(field, patterns=unmix @ field.patterns)
        field = spots.refine(field, reshape=False, tolerance=1e-5)

    root = field.posterior()[0]
    gain, patterns = np.zeros((2, p, root.shape[1]))
    gain[live] = unmix.T @ (root / field.variances[:, None])
    gain[live] -= scoring @ (loadings.T @ gain[live])
    patterns[live] = spsolve_triangular(unmix, root, unit_diagonal=True)
    variances = np.zeros(p)
    variances[live] = field.variances
    return NoiseFilter(design.mean, gain, patterns, field.width, variances)


def _standardised_signal(spots: Spots, field: Field) -> tuple[Floats, Floats]:
    """The cleaned rows with columns of unit length, and the lengths that they had."""
    root = field.posterior()[0]
    signal = spots.rows - spots.rows / field.variances @ root @ root.T
    length = np.linalg.norm(signal, axis=0) + 1e-9 * np.sqrt(field.variances)
    return signal / length, length


def _factors(spots: Spots, field: Field) -> tuple[Floats, Floats]:
    """The common factors of the signal that the field takes for noise.

    A row's part in them is ``row @ scoring @ loadings.T``; both are of shape (p, factors).
    """
    signal, length = _standardised_signal(spots, field)
    values, scores = eigenbasis(signal @ signal.T)
    # Independent spots give no eigenvalue above this edge (Marchenko and Pastur).
    edge = (1 + np.sqrt(len(length) / spots.count)) ** 2
    clear = np.flatnonzero(values > 1.2 * edge)[-_MAX_FACTORS:]
    loadings = spots.rows.T @ scores[:, clear]

    # Noise is independent of a factor, so chance alone puts little of it in the loadings. Taking
    # a factor out leaves that little behind, which pays only where they hold much more.
    root = field.posterior()[0]
    gain = root / field.variances[:, None]
    chance = np.square(spots.rows @ gain @ root.T).sum() / spots.count
    mistaken = np.square(root @ (gain.T @ loadings)).sum(axis=0) > 3 * chance
    kept = clear[mistaken]
    scoring = signal.T @ scores[:, kept] / values[kept] / length[:, None]
    return scoring - gain @ (root.T @ scoring), loadings[:, mistaken]


def _partners(spots: Spots, field: Field) -> sparse.csr_array:
    """A unit triangular matrix that takes from each spot what a few earlier spots predict of it."""
    signal, length = _standardised_signal(spots, field)
    p, alone = len(length), np.bincount(spots.pools)[spots.pools] == 1
    lines = np.ascontiguousarray((signal * alone).T)
    least = np.tanh(_PARTNER_Z / np.sqrt(max(spots.count - 2, 1e-3)))
    unmix = sparse.eye_array(p, format="csr")
    for block in blocks(p if p > _PARTNERS else 0, max(_PARTNER_WINDOW, len(signal)), at_least=256):
        own = np.arange(block.start, block.stop)
        others = np.arange(max(block.start - _PARTNER_WINDOW, 0), block.stop)
        correlation = lines[own] @ lines[others].T
        # Between close spots, what is left of the noise would pass for shared signal.
        distance = cdist(spots.coordinates[own], spots.coordinates[others])
        correlation[(others >= own[:, None]) | (distance < field.width)] = 0
        best = np.argpartition(-np.abs(correlation), _PARTNERS, axis=1)[:, :_PARTNERS]
        strength = np.take_along_axis(correlation, best, axis=1)
        real = np.abs(strength) > least
        partners = lines[others[best]] * real[:, :, None]
        gram = partners @ partners.transpose(0, 2, 1) + np.eye(_PARTNERS) / spots.count
        slopes = np.linalg.solve(gram, (strength * real)[:, :, None])[:, :, 0]
        spot, partner = own[np.nonzero(real)[0]], others[best[real]]
        entries = slopes[real] * length[spot] / length[partner]
        unmix -= sparse.csr_array((entries, (spot, partner)), shape=(p, p))
    return unmix
