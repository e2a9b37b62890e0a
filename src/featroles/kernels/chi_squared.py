"""The chi-squared tail on the log scale, where it does not underflow."""

import math

from featroles.kernels.jit import kernel


@kernel
def log_chi2_tail(statistic: float, df: float) -> float:
    """log P(chi-squared with `df` degrees of freedom > `statistic`)."""
    a, x = 0.5 * df, 0.5 * statistic
    if x <= 0:
        return 0.0
    if df == 2:
        return -x
    if df == 1 and x < 50:
        return math.log(math.erfc(math.sqrt(x)))
    log_front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:
        # The lower tail's power series.
        term = total = 1 / a
        while term > 1e-13 * total:
            a += 1
            term *= x / a
            total += term
        return math.log1p(-total * math.exp(log_front))
    # Legendre's continued fraction for the upper tail, by Lentz's method.
    b = x + 1 - a
    c, d = math.inf, 1 / b
    fraction = d
    for i in range(1, 100_000):
        b += 2
        numerator = i * (a - i)
        c, d = b + numerator / c, 1 / (b + numerator * d)
        fraction *= c * d
        if abs(c * d - 1) < 1e-13:
            break
    return log_front + math.log(fraction)
