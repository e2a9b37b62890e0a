"""One quick pass over every column, to pick those that deserve the full test.

A screen only ranks. Its evidence is on the scale of a squared z, and no verdict rests on it.
"""

from collections.abc import Iterable
from copy import copy
from functools import partial
from typing import Any, Protocol

import numpy as np
lazy from scipy import sparse

from featroles.arrays import Floats, Ints
from featroles.kernels import bits
from featroles.kernels.histograms import (
    GROUP,
    MAX_BINS,
    MAX_LEVELS,
    WIDTH,
    bin_columns,
    bin_edges,
    bin_evidence,
)
from featroles.parallel import dask_client, on_threads
from featroles.row_runs import is_long, over_rows
from featroles.table.mapped import release, scratch_array
from featroles.table.stores import BLOCK_CELLS, DenseStore, MappedStore, SparseStore
from featroles.table.table import Table
lazy from featroles.cluster import Spread, worker_threads

# Past this many cells the bins go to a temporary file, which keeps the work area bounded.
_CELLS_IN_MEMORY = 300_000_000
# The models of a long table need the room more.
_LONG_CELLS_IN_MEMORY = 60_000_000
_CELLS_PER_TASK = 1_000_000
# A row-major matrix is binned in tiles that fit the cache.
_TILE_ROWS, _TILE_COLUMNS = 1024, 96
_SAMPLE_ROWS = 512
_PLANES = 6
# Fewer columns than this are screened sooner than the signals can be sent to a cluster.
_SPREAD_COLUMNS = 200


class Screen(Protocol):
    """The table in a form that suits its storage."""

    def evidence(self, signals: Floats, columns: Ints) -> Floats:
        """Shape (len(columns), len(signals)), for signals of mean 0 and variance 1."""
        ...

    def known_cells(self) -> Ints:
        """How many cells of each column are not gaps."""
        ...


def make_screen(table: Table, n_jobs: int | None = 1) -> Screen:
    """The screen that suits `table`; a wide one goes to joblib's Dask backend, if that is on."""
    screen = _local_screen(table)
    if table.n_columns >= _SPREAD_COLUMNS and (client := dask_client(n_jobs)):
        return SpreadScreen(screen, table.n_columns, client)
    return screen


def _local_screen(table: Table) -> LocalScreen:
    """Bit sets for a binary table, the non-zeros of a sparse one, and bins for all else."""
    store = table.store
    cells = table.n_rows * table.n_columns
    # A bit for every cell of a very sparse matrix would dwarf the matrix.
    is_thin = isinstance(store, SparseStore) and cells > 100 * (BLOCK_CELLS + store.matrix.nnz)
    if not is_thin and (screen := _bit_screen(table)):
        return screen
    if isinstance(store, SparseStore) and store.matrix.nnz < 0.1 * np.prod(store.matrix.shape):
        return SparseScreen(
            store.matrix if table.rows is None else store.matrix[table.rows], table.sources
        )
    return BinScreen(table)


def _bit_screen(table: Table) -> BitScreen | None:
    store, columns = table.store, np.arange(table.n_columns)
    corner = table.cells(columns[:: 1 + len(columns) // 64], np.arange(min(table.n_rows, 16)))
    if not ((corner == 0) | (corner == 1)).all():
        return None
    is_matrix = isinstance(store, DenseStore | SparseStore) and not isinstance(store, MappedStore)
    if is_matrix and table.rows is None:
        sets, binary = bits.pack_binary(store.matrix)  # type: ignore[attr-defined]
        return BitScreen(sets, table.sources, table.n_rows) if binary[table.sources].all() else None
    sets = bits.empty_sets(table.n_columns, table.n_rows)
    for span in table.spans():
        sets[span], binary = bits.pack_binary(table.block(span).T)
        if not binary.all():
            return None
    return BitScreen(sets, columns, table.n_rows)


def standardised(signals: Floats) -> Floats:
    centred = signals - signals.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / signals.shape[1])
    centred /= spread[:, None] + 1e-300
    return centred


class BinScreen:
    """Each cell as one byte: a quantile bin or a level."""

    def __init__(self, table: Table) -> None:
        shape = (table.n_columns, table.n_rows)
        self.n_levels = np.zeros(table.n_columns, dtype=np.int64)
        for name, levels in table.levels.items():
            if name in table.positions:
                self.n_levels[table.positions[name]] = len(levels)
        self.n_bins = int(np.clip(table.n_rows // 12, 4, MAX_BINS))
        width = max(self.n_bins, min(int(self.n_levels.max(initial=0)), MAX_LEVELS)) + 1
        self.counts = np.zeros((table.n_columns, width), dtype=np.int32)
        limit = _LONG_CELLS_IN_MEMORY if is_long(table.n_rows) else _CELLS_IN_MEMORY
        is_large = shape[0] * shape[1] > limit or isinstance(table.store, MappedStore)
        self.codes = scratch_array(shape, np.uint8) if is_large else np.empty(shape, np.uint8)
        if isinstance(table.store, DenseStore) and table.store.is_row_major:
            count = min(shape[0], max(8, shape[0] // _TILE_COLUMNS))
            runs = np.array_split(np.arange(table.n_columns), count)
            on_threads(partial(self._bin_in_tiles, table), runs)
        else:
            on_threads(partial(self._bin_whole, table), list(table.spans()))

    def _bin_whole(self, table: Table, span: Ints) -> None:
        block = table.block(span)
        self._bin(span, block.take(_sample_rows(table), axis=1), [(0, block)])

    def _bin_in_tiles(self, table: Table, span: Ints) -> None:
        step = _TILE_ROWS * _TILE_COLUMNS // len(span)
        tiles = (
            (at, table.cells(span, np.arange(at, min(at + step, table.n_rows))))
            for at in range(0, table.n_rows, step)
        )
        self._bin(span, table.cells(span, _sample_rows(table)), tiles)

    def _bin(self, span: Ints, samples: Floats, tiles: Iterable[tuple[int, Floats]]) -> None:
        here, edges = slice(span[0], span[-1] + 1), bin_edges(np.sort(samples), self.n_bins)
        for at, tile in tiles:
            bin_columns(tile, edges, self.n_levels[here], at, self.codes[here], self.counts[here])
        release(self.codes)

    def evidence(self, signals: Floats, columns: Ints) -> Floats:
        n_rows, ordered = signals.shape[1], self.n_levels == 0
        lane = np.zeros((n_rows, WIDTH), dtype=np.float32)
        found = np.empty((-(-len(signals) // WIDTH), len(columns), WIDTH), dtype=np.float32)
        width = max(GROUP // 2, _CELLS_PER_TASK // n_rows)
        runs = [slice(at, at + width) for at in range(0, len(columns), width)]
        chosen = columns.astype(np.int64)

        def fill(part: Floats, rows: slice) -> None:
            lane[rows, : len(part)] = part[:, rows].T

        def screen(out: Floats, run: slice) -> None:
            bin_evidence(self.codes, self.counts, ordered, chosen[run], lane, out[run])
            release(self.codes)

        for k, out in enumerate(found):
            over_rows(partial(fill, signals[k * WIDTH : (k + 1) * WIDTH]), n_rows)
            on_threads(partial(screen, out), runs)
        return np.concatenate(list(found), axis=1)[:, : len(signals)]

    def known_cells(self) -> Ints:
        return self.counts[:, :-1].sum(axis=1)

    def part(self, columns: slice) -> BinScreen:
        part = copy(self)
        part.codes, part.counts = self.codes[columns], self.counts[columns]
        part.n_levels = self.n_levels[columns]
        return part


def _sample_rows(table: Table) -> Ints:
    return np.linspace(0, table.n_rows - 1, min(table.n_rows, _SAMPLE_ROWS)).astype(np.intp)


class BitScreen:
    """Binary columns as bit sets. A signal is cut into bit planes, so that sums are popcounts."""

    def __init__(self, sets: bits.Bits, sources: Ints, n_rows: int) -> None:
        self.sets, self.sources, self.n_rows = sets, sources, n_rows
        self.ones = np.bitwise_count(sets).sum(axis=1)[sources].astype(np.float64)

    def evidence(self, signals: Floats, columns: Ints) -> Floats:
        low = signals.min(axis=1, keepdims=True)
        step = (signals.max(axis=1, keepdims=True) - low) / (2**_PLANES - 1) + 1e-300
        # Rounding the running sum carries each error on to the next row, so that errors cancel
        # even when most residuals are smaller than one step.
        running = np.floor(np.cumsum((signals - low) / step, axis=1) + 0.5)
        steps = np.minimum(np.diff(running, axis=1, prepend=0), 2**_PLANES - 1).astype(np.uint8)
        masks = (1 << np.arange(_PLANES)).astype(np.uint8)
        planes = bits.pack_flags((steps[:, None] & masks[:, None]).reshape(-1, self.n_rows) > 0)
        chosen = self.sources[columns].astype(np.int64)
        runs = np.array_split(chosen, 1 + len(chosen) * planes.size // (4 * _CELLS_PER_TASK))
        counts = np.concatenate(
            on_threads(lambda run: bits.cross_counts(self.sets, run, planes), runs)
        )
        sums = counts.reshape(len(columns), len(signals), _PLANES) @ masks.astype(np.float64)
        ones = self.ones[columns, None]
        centred = (sums - ones * steps.mean(axis=1)) * step.T
        return centred**2 / (ones * (1 - ones / self.n_rows) + 1e-9)

    def known_cells(self) -> Ints:
        return np.full(len(self.sources), self.n_rows)

    def part(self, columns: slice) -> BitScreen:
        sets = self.sets[self.sources[columns]]
        return BitScreen(sets, np.arange(len(sets)), self.n_rows)


class SparseScreen:
    """Two sparse products: one with where a column is non-zero, and one with its values."""

    def __init__(self, matrix: Any, sources: Ints) -> None:
        by_column = sparse.csr_array(matrix.T)[sources]
        values = np.nan_to_num(by_column.data.astype(np.float64))
        gaps = np.append(0, np.cumsum(np.isnan(by_column.data)))[by_column.indptr]
        self.known = by_column.shape[1] - np.diff(gaps)
        self.views = []
        for data in ((values != 0).astype(np.float64), values):
            view = sparse.csr_array((data, by_column.indices, by_column.indptr), by_column.shape)
            spread = view.power(2).sum(axis=1) - view.sum(axis=1) ** 2 / view.shape[1]
            self.views.append((view, np.where(spread > 0, spread, np.inf)))

    def evidence(self, signals: Floats, columns: Ints) -> Floats:
        by_row = np.ascontiguousarray(signals.T)
        found = [
            (view @ by_row)[columns] ** 2 / spread[columns, None] for view, spread in self.views
        ]
        return np.maximum(*found)

    def known_cells(self) -> Ints:
        return self.known

    def part(self, columns: slice) -> SparseScreen:
        part = copy(self)
        part.views = [(view[columns], spread[columns]) for view, spread in self.views]
        part.known = self.known[columns]
        return part


LocalScreen = BinScreen | BitScreen | SparseScreen


class SpreadScreen:
    """A screen whose columns live on a cluster, in one block for each of its threads."""

    def __init__(self, screen: LocalScreen, n_columns: int, client: Any) -> None:
        self.screen = screen
        self.width = -(-n_columns // sum(worker_threads(client).values()))
        starts = range(0, n_columns, self.width)
        self.blocks = Spread(client, [screen.part(slice(at, at + self.width)) for at in starts])

    def evidence(self, signals: Floats, columns: Ints) -> Floats:
        if len(columns) < _SPREAD_COLUMNS / 2:
            return self.screen.evidence(signals, columns)
        owners, places = np.divmod(columns, self.width)
        tasks = [(k, (signals, places[owners == k])) for k in np.unique(owners).tolist()]
        by_owner = np.concatenate(list(self.blocks.map(_screen_block, tasks)))
        found = np.empty_like(by_owner)
        found[np.argsort(owners, kind="stable")] = by_owner
        return found

    def known_cells(self) -> Ints:
        return self.screen.known_cells()


def _screen_block(screen: LocalScreen, task: tuple[Floats, Ints]) -> Floats:
    return screen.evidence(*task)
