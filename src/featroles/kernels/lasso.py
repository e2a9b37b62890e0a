"""Coordinate descent on a quadratic with an L1 penalty."""

from featroles.arrays import Floats, Ints
from featroles.kernels.jit import kernel


@kernel
def descend(
    hessian: Floats,
    gradient: Floats,
    weights: Floats,
    order: Ints,
    n_free: int,
    penalty: float,
    tolerance: float,
    max_sweeps: int,
) -> None:
    """Minimise the quadratic that has `gradient` at `weights`, updating both in place.

    Only the weights in `order` move. The first `n_free` weights are not penalised.
    """
    for _ in range(max_sweeps):
        worst = 0.0
        for j in order:
            curvature = hessian[j, j]
            pull = weights[j] * curvature - gradient[j]
            if j >= n_free:
                pull = max(pull - penalty, 0.0) + min(pull + penalty, 0.0)
            change = pull / curvature - weights[j]
            if change != 0.0:
                weights[j] += change
                worst = max(worst, abs(change) * curvature)
                for k in range(len(weights)):
                    gradient[k] += change * hessian[j, k]
        if worst <= tolerance:
            break
