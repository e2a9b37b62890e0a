"""Learners fit a picked matrix as they fit its copy."""

import numpy as np
import pytest

from featroles.learners import ridge
from featroles.learners.blogreg import fit_blogreg
from featroles.learners.picked import Picked


def picked(shape, dtype=np.float64, order="C"):
    rng = np.random.default_rng(0)
    matrix = np.asarray(rng.integers(50, size=shape), dtype, order)
    rows, columns = np.flatnonzero(rng.random(shape[0]) < 0.9), np.arange(1, shape[1])
    copy = matrix[np.ix_(rows, columns)].astype(float)
    y = copy[:, 0] - copy[:, 2] + 10 * rng.normal(size=len(rows))
    return Picked(matrix, rows, columns), copy, y


@pytest.mark.parametrize("shape", [(900, 8), (200, 30), (60, 200)])
@pytest.mark.parametrize(("dtype", "order"), [(float, "C"), (float, "F"), (np.uint8, "C")])
def test_ridge_and_blogreg(shape, dtype, order):
    matrix, copy, y = picked(shape, dtype, order)
    for fit, target in [
        (ridge.fit_ridge, y),
        (fit_blogreg, (y > 0).astype(int)),
        (fit_blogreg, np.digitize(y, [-10, 10])),
    ]:
        expected = fit(copy, target).coef
        assert expected.any()
        np.testing.assert_allclose(fit(matrix, target).coef, expected, atol=1e-6)


def test_a_penalty_tuned_on_some_rows_is_nearly_as_good(monkeypatch):
    matrix, copy, y = picked((6000, 20))
    monkeypatch.setattr(ridge, "LARGE_CELLS", 0)
    monkeypatch.setattr(ridge, "_TUNING_ROWS", 2000)
    sampled, whole = ridge.fit_ridge(matrix, y), ridge.fit_ridge(copy, y)
    assert whole.press < sampled.press < 1.002 * whole.press
