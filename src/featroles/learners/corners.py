"""Steps and corners: the shapes that smooth terms fit badly."""

import numpy as np

from featroles.arrays import Floats
from featroles.kernels.splits import best_split
from featroles.learners.softmax import gram, inverse

_MAX_TERMS = 40
# Each step sweeps every input within every box, so this bounds rows x inputs x boxes squared.
_MAX_WORK = 2e7


def corner_terms(inputs: Floats, design: Floats, values: Floats, room: int) -> Floats:
    """Indicators of boxes in `inputs` (m, rows) that explain what `design` leaves of `values`.

    Each box is one cut of an earlier box, as in a tree, but all are fitted together. Returns
    orthonormal terms of shape (boxes, rows); noise gives none.
    """
    n = len(values)
    room = min(room, _MAX_TERMS, int(np.sqrt(_MAX_WORK / max(inputs.size, 1))))
    if room < 4:
        return np.empty((0, n))
    boxes = np.zeros((room + 1, n))
    boxes[0] = 1.0
    inputs = np.ascontiguousarray(inputs)
    orders = np.argsort(inputs, axis=1)
    factor = inverse(gram(design))
    residual = values - values @ design.T @ factor @ design
    added = np.empty((room, n))
    count = 0
    while count < room:
        parent, row, cut = best_split(inputs, orders, boxes[: count + 1], residual)
        if parent < 0:
            break
        gain = 0.0
        for side in (inputs[row] > cut, inputs[row] <= cut)[: room - count]:
            box = boxes[parent] * side
            term = box - box @ design.T @ factor @ design
            term -= added[:count] @ term @ added[:count]
            length = np.linalg.norm(term)
            added[count] = term / length if length > 1e-3 else 0.0
            gain += float(added[count] @ residual) ** 2
            residual = residual - (added[count] @ residual) * added[count]
            count += 1
            boxes[count] = box
        # The best of many cuts of pure noise gains about this much.
        if gain < np.log(n * len(inputs) * count) * 1.5 * residual.var() + 1e-9:
            count = max(count - 2, 0)
            break
    return added[:count][added[:count].any(axis=1)] * np.sqrt(n)
