"""Columns as the local models see them: levels or splines, free of units."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from featroles.arrays import Bools, Floats, Ints, Positions
from featroles.kernels.local_bases import fill_bases

# A numeric column with no more distinct values than this is discrete.
FEW_VALUES = 8
MAX_LEVELS = 32
# Two end knots, then inner knots from coarse to fine, so that any first few make a sound basis.
KNOTS = np.array([0.002, 0.998, 0.5, 0.2, 0.8, 0.35, 0.65, 0.07, 0.93])
ROWS_PER_KNOT = 20
# Beyond this kurtosis a few rows would decide a least-squares fit, so ranks are used.
HEAVY_TAILS = 15.0
# A column with this share of its rows at one value has no density, so it is cut into bins.
ATOM = 0.25


@dataclass(frozen=True)
class Variables:
    """Each variable's centred, orthonormal basis, in rows ``starts[v]:starts[v + 1]``."""

    basis: Floats
    starts: Ints
    codes: Ints
    """Shape (variables, rows). Zeros for a continuous variable."""
    n_levels: Ints
    """1 for a continuous variable."""
    nominal: Bools
    unranked: Mapping[int, Floats]
    """The standardised values of the heavy-tailed variables, whose bases are built on ranks."""

    @property
    def widths(self) -> Ints:
        """How many leading rows of each basis make up the variable itself."""
        return np.maximum(self.n_levels - 1, 1)

    def basis_rows(self, variables: Positions, sizes: Ints) -> tuple[Ints, Ints]:
        """The first `sizes` rows of these variables' bases, and where each variable starts."""
        starts = np.concatenate([[0], np.cumsum(sizes)])
        offsets = np.repeat(self.starts[variables] - starts[:-1], sizes)
        return np.arange(starts[-1]) + offsets, starts


def encode(values: Floats, nominal: Bools) -> Variables:
    """Encode `values` (variables, rows), which have no gaps and are overwritten."""
    n_variables, n_rows = values.shape
    n_knots = int(np.clip(n_rows // ROWS_PER_KNOT, 2, len(KNOTS)))
    knot_rows = (KNOTS[:n_knots] * n_rows).astype(np.intp)
    marks = np.zeros((n_variables, MAX_LEVELS))
    n_levels = np.ones(n_variables, np.int64)
    ranked = np.sort(values, axis=1)
    fresh = np.ones(values.shape, bool)
    np.not_equal(ranked[:, 1:], ranked[:, :-1], out=fresh[:, 1:])
    unranked: dict[int, Floats] = {}
    for v, row in enumerate(values):
        firsts = np.flatnonzero(fresh[v])
        if len(firsts) <= (MAX_LEVELS if nominal[v] else FEW_VALUES):
            levels = ranked[v, firsts]
        elif nominal[v]:
            levels = _lump_rare_levels(row)
        elif len(firsts) <= (1 - ATOM) * n_rows + 1 and _has_atom(firsts, n_rows):
            levels = _cut_into_bins(row, ranked[v])
        else:
            middle, span = ranked[v, n_rows // 2], ranked[v, -1] - ranked[v, 0]
            row -= middle
            row /= span
            marks[v, :n_knots] = (ranked[v, knot_rows] - middle) / span
            centred = row - row.mean()
            squares = centred**2
            if n_rows * (squares @ squares) > HEAVY_TAILS * squares.sum() ** 2:
                unranked[v] = centred / np.sqrt(squares.mean())
                row[:] = normal_scores(row)
                marks[v, :n_knots] = np.sort(row)[knot_rows]
            continue
        # A constant gets a second, empty level, and so a basis of zeros.
        n_levels[v] = max(len(levels), 2)
        marks[v, 1] = levels[0] + 1
        marks[v, : len(levels)] = levels
    sizes = np.where(n_levels > 1, n_levels - 1, n_knots - 1)
    starts = np.concatenate([[0], np.cumsum(sizes)])
    basis = np.empty((starts[-1], n_rows), np.float32)
    codes = np.zeros(values.shape, np.uint8)
    fill_bases(values, marks, n_levels, ~nominal, basis, starts, codes)
    for v, row in unranked.items():
        _second_row(basis[starts[v] : starts[v + 1]], row)
    return Variables(basis, starts, codes, n_levels, nominal, unranked)


def normal_scores(row: Floats) -> Floats:
    """The Gaussian quantiles at the values' ranks."""
    _, inverse, counts = np.unique(row, return_inverse=True, return_counts=True)
    return ndtri((np.cumsum(counts) - counts / 2) / len(row))[inverse]


def _has_atom(firsts: Ints, n_rows: int) -> bool:
    return bool(np.diff(firsts, append=n_rows).max() >= ATOM * n_rows)


def _lump_rare_levels(row: Floats) -> Floats:
    levels, counts = np.unique(row, return_counts=True)
    common = np.sort(levels[np.argsort(-counts, kind="stable")[: MAX_LEVELS - 1]])
    row[~np.isin(row, common)] = levels[-1] + 1
    return np.append(common, levels[-1] + 1)


def _cut_into_bins(row: Floats, ranked: Floats) -> Floats:
    """The commonest value gets a bin of its own, and the other rows share the rest equally."""
    levels, counts = np.unique(ranked, return_counts=True)
    atom = levels[counts.argmax()]
    others = ranked[ranked != atom]
    cuts = others[np.arange(1, FEW_VALUES - 2) * len(others) // (FEW_VALUES - 2)]
    row[:] = np.searchsorted(np.unique([*cuts, atom, np.nextafter(atom, np.inf)]), row, "right")
    return np.unique(row)


def _second_row(basis: Floats, row: Floats) -> None:
    """Put `row` second in an orthonormal basis, so that an effect linear in it stays simple."""
    if len(basis) > 1:
        rows = np.vstack([basis[:1], row, basis[1:-1]])
        gram = rows @ rows.T / len(row) + 1e-9 * np.eye(len(rows))
        basis[:] = np.linalg.inv(np.linalg.cholesky(gram)) @ rows
