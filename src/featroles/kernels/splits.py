"""The best single cut of a set of boxes."""

from featroles.arrays import Floats, Ints
from featroles.kernels.jit import kernel


@kernel
def best_split(
    inputs: Floats, orders: Ints, boxes: Floats, residual: Floats
) -> tuple[int, int, float]:
    """The box, the input and the threshold that explain most of `residual`; box -1 for none.

    `orders` sorts each row of `inputs`; `boxes` holds 0/1 rows.
    """
    best, found = 0.0, (-1, 0, 0.0)
    for b in range(len(boxes)):
        box, size, total = boxes[b], 0.0, 0.0
        for i in range(len(box)):
            size += box[i]
            total += box[i] * residual[i]
        for row in range(len(inputs)):
            values, order, count, partial = inputs[row], orders[row], 0.0, 0.0
            for k in range(len(order) - 1):
                i = order[k]
                count += box[i]
                partial += box[i] * residual[i]
                excess = partial * size - total * count
                room = count * (size - count) * size
                if (
                    excess * excess > best * room
                    and min(count, size - count) >= 3.0
                    and values[order[k + 1]] > values[i] + 1e-9
                ):
                    best, found = excess * excess / room, (b, row, values[i] + 5e-10)
    return found
