"""A typed table as a finite matrix for a linear model. The target plays no part."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import sparse

from featroles.arrays import Floats, Ints
from featroles.learners.design import Matrix
from featroles.table.stores import DenseStore, SparseStore
from featroles.table.table import Table

# A category gets indicators for its commonest levels, of which each has a few rows at least.
MAX_INDICATORS = 64
MIN_LEVEL_ROWS = 2
# In `Encoding.parts`, beside the codes of levels.
VALUE, GAP = -1, -2


@dataclass(frozen=True, eq=False)
class Encoding:
    """A category becomes indicators. A gap becomes the column's mean, and sets an indicator."""

    owners: Ints
    """For each column of the matrix, in ascending order, the table's column that it comes from."""
    parts: Ints
    """For each column of the matrix: `VALUE`, `GAP`, or the code of the level that it marks."""
    means: Floats
    """For each column of the table."""

    @classmethod
    def of(cls, table: Table) -> Encoding:
        if isinstance(table.store, SparseStore):
            matrix = _stored(table)
            if not np.isnan(matrix.data).any():
                positions = np.arange(table.n_columns)
                return cls(positions, np.full_like(positions, VALUE), matrix.mean(axis=0))
        parts: list[list[int]] = []
        means = np.zeros(table.n_columns)
        for span in table.spans():
            values = table.block(span)
            means[span] = values.mean(axis=1)
            for j, column in zip(span.tolist(), values, strict=True):
                is_category = len(table.levels.get(table.names[j], ())) > 2
                known = column[~np.isnan(column)] if np.isnan(means[j]) else column
                own = _common_levels(known) if is_category else [VALUE]
                if len(known) < len(column):
                    means[j] = known.mean() if len(known) else 0
                    own += [GAP] * (len(column) - len(known) >= MIN_LEVEL_ROWS)
                parts.append(own)
        owners = np.repeat(np.arange(table.n_columns), [len(own) for own in parts])
        return cls(owners, np.array([part for own in parts for part in own], np.intp), means)

    def of_columns(self, columns: Ints) -> Ints:
        """The matrix's columns that come from these of the table."""
        return np.flatnonzero(np.isin(self.owners, columns))

    def matrix(self, table: Table) -> Matrix:
        """Of shape (rows, len(owners)). It may be the table's own array: do not write to it."""
        store = table.store
        as_it_is = len(self.parts) == table.n_columns and (self.parts == VALUE).all()
        if as_it_is and isinstance(store, DenseStore | SparseStore):
            matrix = _stored(table)
            cells = matrix.data if isinstance(store, SparseStore) else matrix
            if np.isfinite(cells.sum(dtype=np.float64)):
                return matrix
        if isinstance(store, SparseStore):
            blocks = [sparse.csc_array(self._block(table, span)[1].T) for span in table.spans()]
            return sparse.hstack(blocks, format="csc")
        # Bytes until a value needs more: a table of flags then takes an eighth of the memory.
        lines: Matrix = np.empty((len(self.owners), table.n_rows), np.uint8)
        for span in table.spans():
            place, values = self._block(table, span)
            if lines.dtype == np.uint8 and not (values == values.clip(0, 255).round()).all():
                lines = lines.astype(np.float64)
            lines[place] = values
        return lines.T

    def _block(self, table: Table, span: Ints) -> tuple[slice, Floats]:
        place = slice(*self.owners.searchsorted([span[0], span[-1] + 1]))
        owners, parts = self.owners[place], self.parts[place]
        values = table.block(span)[owners - span[0]]
        for i in np.flatnonzero((parts != VALUE) | np.isnan(values.sum(axis=1))):
            line, gaps = values[i], np.isnan(values[i])
            if parts[i] == VALUE:
                line[gaps] = self.means[owners[i]]
            else:
                line[:] = gaps if parts[i] == GAP else line == parts[i]
        return place, values


def _common_levels(codes: Floats) -> list[int]:
    counts = np.bincount(codes.astype(np.intp))
    # Levels of equal size share their fate, so their labels play no part.
    crowded_out = np.sort(counts)[-MAX_INDICATORS - 1] if len(counts) > MAX_INDICATORS else 0
    return np.flatnonzero(counts >= max(MIN_LEVEL_ROWS, crowded_out + 1)).tolist()


def _stored(table: Table) -> Matrix:
    """The cells of a table over one matrix, in that matrix's own type."""
    matrix = table.store.matrix  # type: ignore[attr-defined]
    if not np.array_equal(table.sources, np.arange(matrix.shape[1])):
        matrix = matrix[:, table.sources]
    return matrix if table.rows is None else matrix[table.rows]
