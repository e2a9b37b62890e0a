"""Sets of numeric columns in which one is an exact linear combination of the others."""

import numpy as np

from featroles.analysis.audit_copies import spread_rows
from featroles.analysis.audit_profile import spans, sparse_columns
from featroles.arrays import Bools, Floats, Ints
from featroles.table.table import BLOCK_CELLS, Table

# The search costs the cube of the number of columns.
MAX_COLUMNS = 600
# What is left of a column, as a share of its spread; float32 rounding leaves about 1e-7.
TOLERANCE = 2e-6
# Any p columns are dependent on p rows, so a combination needs rows to spare.
SPARE_ROWS = 10


def find_combinations(table: Table, columns: Ints, n_gaps: Ints) -> list[list[int]]:
    """Minimal dependent sets among `columns`; each ends with a column that the others give."""
    complete = table
    if len(gappy := columns[n_gaps[columns] > 0]):
        usable = np.ones(table.n_rows, dtype=bool)
        for part in spans(gappy, table.store.n_rows, BLOCK_CELLS):
            usable &= ~np.isnan(table.block(part)).any(axis=0)
        if usable.sum() >= 2 * len(columns) + SPARE_ROWS:
            complete = table.take_rows(np.flatnonzero(usable))
        else:
            columns = columns[n_gaps[columns] == 0]
    n_rows, enough = complete.n_rows, len(columns) + 4 * SPARE_ROWS
    if len(columns) < 2 or n_rows < len(columns) + SPARE_ROWS:
        return []
    if n_rows > 4 * enough:
        if _are_independent(_standardised(complete.cells(columns, spread_rows(n_rows, enough)))):
            return []
        vectors = _standardised(_sketch(complete, columns, 2 * enough))
    else:
        vectors = _standardised(complete.block(columns))
    if _are_independent(vectors):
        return []
    sets = [columns[members].tolist() for members in _circuits(vectors)]
    return [members for members in sets if _holds(table, members)]


def _standardised(block: Floats) -> Floats:
    block -= block.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(block, axis=1, keepdims=True)
    return block / np.where(norms > 0, norms, 1)


def _are_independent(vectors: Floats) -> bool:
    try:
        return bool(np.linalg.cholesky(vectors @ vectors.T).diagonal().min() > 10 * TOLERANCE)
    except np.linalg.LinAlgError:
        return False


def _sketch(table: Table, columns: Ints, size: int) -> Floats:
    """Random weighted averages of rows. They keep every linear relation, and rare rows count."""
    rng = np.random.default_rng(0)
    buckets = rng.integers(size // 2, size=(2, table.n_rows), dtype=np.int32)
    buckets[1] += size // 2
    weights = rng.uniform(0.5, 1.5, table.n_rows)
    totals = np.bincount(buckets[0], weights, size) + np.bincount(buckets[1], weights, size)
    sketch = np.empty((len(columns), size))
    matrix = sparse_columns(table, columns)
    for i, column in enumerate(columns.tolist()):
        rows: slice | Ints = slice(None)
        if matrix is None:
            values = table.column(column)
            values -= values[0]
        else:
            stored = slice(*matrix.indptr[i : i + 2])
            rows, values = matrix.indices[stored], matrix.data[stored]
        weighted = weights[rows] * values
        sketch[i] = sum(np.bincount(own[rows], weighted, size) for own in buckets)
    return sketch[:, totals > 0] / totals[totals > 0]


def _circuits(vectors: Floats) -> list[Ints]:
    """For each vector that the earlier ones span, those that it needs and then itself."""
    basis = np.empty_like(vectors)
    is_free: Bools = np.zeros(len(vectors), dtype=bool)
    rank = 0
    for i, vector in enumerate(vectors):
        # A second pass restores the orthogonality that rounding costs the first.
        for _ in range(2):
            vector = vector - (basis[:rank] @ vector) @ basis[:rank]
        if (norm := np.linalg.norm(vector)) > TOLERANCE:
            basis[rank], is_free[i] = vector / norm, True
            rank += 1
    free, bound = np.flatnonzero(is_free), np.flatnonzero(~is_free)
    coordinates = basis[:rank] @ vectors.T
    shares = np.linalg.solve(coordinates[:, free], coordinates[:, bound]).T
    needed = np.abs(shares) > 5 * TOLERANCE
    return [np.append(free[own], i) for i, own in zip(bound, needed, strict=True) if own.any()]


def _holds(table: Table, members: list[int]) -> bool:
    """Whether the last member follows from the others on every row where all are filled in."""
    step = max(1, BLOCK_CELLS // len(members))
    products = np.zeros((len(members) + 1,) * 2)
    origin = None
    for start in range(0, table.n_rows, step):
        block = table.cells(members, np.arange(start, min(start + step, table.n_rows)))
        block = block[:, ~np.isnan(block).any(axis=0)]
        if block.size:
            origin = block.mean(axis=1, keepdims=True) if origin is None else origin
            block = np.vstack([np.ones(block.shape[1]), block - origin])
            products += block @ block.T
    scale = np.sqrt(np.maximum(products.diagonal(), np.finfo(float).tiny))
    products = products / scale / scale[:, None]
    fit = np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0]
    return bool(1 - fit @ products[:-1, -1] < (5 * TOLERANCE) ** 2)
