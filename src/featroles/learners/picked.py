"""Some rows and columns of a large dense matrix, without a copy of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featroles.arrays import Floats, Ints

# A matrix of more cells (128 MB as float64) is not copied for each resample.
LARGE_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class Picked:
    """``matrix[np.ix_(rows, columns)]``. Indexing picks again; ``numpy.asarray`` copies."""

    matrix: NDArray[Any]
    rows: Ints
    columns: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.matrix.dtype

    def __getitem__(self, key: Any) -> Picked:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        return Picked(self.matrix, self.rows[rows], self.columns[columns])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        matrix, rows, columns = self.matrix, self.rows, self.columns
        if matrix.flags.c_contiguous and 8 * len(columns) > matrix.shape[1]:
            return np.asarray(matrix[rows].take(columns, axis=1), dtype)
        return np.asarray(matrix.T[np.ix_(columns, rows)].T, dtype)

    @property
    def is_quick(self) -> bool:
        """Whether one BLAS pass over the whole matrix beats gathering the cells."""
        share = len(self.rows) * len(self.columns) / self.matrix.size
        return self.dtype == np.float64 and share > 0.1

    def times(self, right: Floats) -> Floats:
        padded = np.zeros((self.matrix.shape[1], right.shape[1]))
        padded[self.columns] = right
        return (self.matrix @ padded)[self.rows]

    def transposed_times(self, right: Floats) -> Floats:
        padded = np.zeros((len(self.matrix), right.shape[1]))
        padded[self.rows] = right
        return (padded.T @ self.matrix).T[self.columns]
