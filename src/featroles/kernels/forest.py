"""The sum of many decision trees' leaves."""

from featroles.arrays import Floats, Ints
from featroles.kernels.jit import kernel


@kernel
def add_leaves(rows: Floats, roots: Ints, nodes: Ints, values: Floats, totals: Floats) -> None:
    """Add each tree's leaf to `totals` (rows, outputs). See `stable.formula.Forest`."""
    for start in range(0, len(rows), 256):
        for root in roots:
            for i in range(start, min(start + 256, len(rows))):
                k = root
                while nodes[k, 0] >= 0:
                    k = nodes[k, 1] + (rows[i, nodes[k, 0]] > values[k])
                totals[i, nodes[k, 1]] += values[k]
