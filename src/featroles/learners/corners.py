"""Steps and corners: the shapes that smooth terms fit badly."""

import numpy as np

from featroles.arrays import Floats
from featroles.kernels.splits import best_split

_MAX_CUTS = 8
_MAX_ROWS = 4000


def corner_terms(inputs: Floats, values: Floats) -> Floats:
    """Indicators, shape (boxes, rows), of the boxes in `inputs` (m, rows) that best fit `values`.

    Each box is one cut of an earlier box, as in a tree, but all are fitted together, and beside
    straight lines. The halves of each input are boxes to cut too: they open up an exclusive or.
    """
    n = len(values)
    sample = np.linspace(0, n - 1, min(n, _MAX_ROWS)).astype(np.intp)
    few = np.ascontiguousarray(inputs[:, sample], dtype=np.float64)
    orders = np.argsort(few, axis=1)
    parents = [np.ones(n, dtype=bool), *(inputs > np.median(few, axis=1, keepdims=True))]
    basis = np.linalg.qr(np.vstack([np.ones(len(sample)), few]).T)[0].T
    residual = values[sample] - basis @ values[sample] @ basis
    boxes = []
    for _ in range(_MAX_CUTS):
        offered = np.array(parents)[:, sample].astype(np.float64, order="C")
        parent, row, cut = best_split(few, orders, offered, residual)
        if parent < 0:
            break
        before, above = residual @ residual, inputs[row] > cut
        new = [parents[parent] & above, parents[parent] & ~above, above]
        for box in new:
            term = box[sample] - basis @ box[sample] @ basis
            if (length := np.linalg.norm(term)) > 1e-3:
                basis = np.vstack([basis, term / length])
                residual = residual - (basis[-1] @ residual) * basis[-1]
                boxes.append(box)
        parents += new
        # The best of many cuts of pure noise gains about this much.
        if before - residual @ residual < 2 * np.log(offered.size * len(few)) * residual.var():
            break
    terms = np.array(boxes, dtype=np.float64).reshape(-1, n)
    return (terms - terms.mean(axis=1, keepdims=True)) / terms.std(axis=1, keepdims=True)
