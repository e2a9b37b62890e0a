"""From a wide table to the few columns within some steps of the target."""

import numpy as np
from numpy.random import Generator

from featroles.arrays import Floats, Ints
from featroles.parallel import on_threads
from featroles.table.table import Table

# A table up to `NARROW` columns wide is screened whole.
NARROW, SHORTLIST = 255, 127
# The sketch of the table takes as many rows as fit in this many cells, but no fewer than these.
SKETCH_CELLS = 3_000_000
SKETCH_ROWS = 200
# How many columns each member of the frontier may bring in, at each step out from the target.
FAN_OUT = (8, 4, 2)


def shortlist(table: Table, target: Floats, seeds: Ints, rng: Generator) -> Ints:
    """Sorted positions of the columns to screen, with the `seeds` among them.

    The table is read once, on a sample of its rows. That finds only strong links, but weak links
    to the target are among the seeds, and weak links further out matter little.
    """
    if table.n_columns <= NARROW:
        return np.arange(table.n_columns)
    n_rows = min(table.n_rows, max(SKETCH_CELLS // table.n_columns, SKETCH_ROWS))
    rows = np.sort(rng.choice(table.n_rows, n_rows, replace=False))
    sketch = _sketch(table, rows)
    bar = (2 * np.log(table.n_columns) + 2) / n_rows
    chosen = dict.fromkeys(seeds[:SHORTLIST].tolist())
    frontier = np.vstack([_standardised(target[rows][None]), sketch[list(chosen)]])
    for step, fan_out in enumerate(FAN_OUT):
        probes = np.vstack([frontier, _standardised(frontier**2)])
        if not step and 1 < len(frontier) < n_rows / 4:
            # What the others leave unexplained of each column shows its other parents best.
            products = frontier @ frontier.T + 1e-3 * np.eye(len(frontier))
            probes = np.vstack([probes, _standardised(np.linalg.solve(products, frontier))])
        strength = (probes @ sketch.T) ** 2
        strength = strength.reshape(-1, len(frontier), len(sketch)).max(axis=0)
        strength[:, list(chosen)] = 0
        probe, column = np.nonzero(strength > bar)
        ranking = np.lexsort((-strength[probe, column].round(5), probe))
        probe, column = probe[ranking], column[ranking]
        rank = np.arange(len(probe)) - np.searchsorted(probe, probe)
        wanted = column[np.argsort(rank, kind="stable")][: np.count_nonzero(rank < fan_out)]
        room = SHORTLIST - len(chosen)
        fresh = list(dict.fromkeys(wanted.tolist()))[: room if step else room * 2 // 3]
        if not fresh:
            break
        chosen.update(dict.fromkeys(fresh))
        frontier = sketch[fresh]
    return np.array(sorted(chosen), dtype=np.intp)


def _sketch(table: Table, rows: Ints) -> Floats:
    sketch = np.empty((table.n_columns, len(rows)), np.float32)
    # Small blocks stay in the cache while they are standardised.
    width = max(1, 200_000 // len(rows))

    def fill(start: int) -> None:
        block = table.cells(np.arange(start, min(start + width, table.n_columns)), rows)
        sketch[start : start + width] = _standardised(block)

    on_threads(fill, range(0, table.n_columns, width))
    return sketch


def _standardised(block: Floats) -> Floats:
    """Rows of mean 0 and length 1, with 0 for a gap."""
    means = block.mean(axis=1, keepdims=True)
    if np.isnan(means).any():
        present = ~np.isnan(block)
        block = np.where(present, block, 0)
        means = block.sum(axis=1, keepdims=True) / np.maximum(present.sum(axis=1), 1)[:, None]
        block = np.where(present, block, means)
    block = block - means
    lengths = np.sqrt(np.einsum("ij,ij->i", block, block))[:, None]
    block *= 1 / np.where(lengths > 1e-9 * np.abs(means), lengths, np.inf)
    return block.astype(np.float32)
