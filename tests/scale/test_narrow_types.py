"""A large table is tested in a narrower type than float64, with the same outcome."""

import numpy as np
import pytest

from featroles.independence import classical
from featroles.table.prepare import prepare


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, bool, float])
def test_fisher_z_on_bytes_and_float32(monkeypatch, dtype):
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 4, size=(200, 300)).astype(dtype)
    X[:, 9] = 1
    dataset = prepare(X, X[:, :3].sum(axis=1) + rng.normal(size=200))
    logs = []
    for cells in (classical.DOUBLE_CELLS, 0):
        monkeypatch.setattr(classical, "DOUBLE_CELLS", cells)
        test = classical.classical_test(dataset.features, dataset.target)
        tests = (test, test.without_rows(np.arange(20)))
        logs.append([own.scan(300, np.array([0, 5]), np.arange(6, 300)) for own in tests])
    np.testing.assert_allclose(*logs, atol=1e-4)
