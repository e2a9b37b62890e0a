"""IAMB (Tsamardinos, Aliferis and Statnikov, 2003), with its two phases interleaved."""

import math

import numpy as np

from featroles.independence.protocol import ConditionalTest


def iamb(test: ConditionalTest, target: int, alpha: float = 0.05) -> list[int]:
    """The target's Markov blanket.

    Admit the variable that depends most on the target given the whole blanket, until none does;
    remove members that the rest make redundant; and repeat while that makes room for more.
    """
    log_alpha = math.log(alpha)
    blanket: list[int] = []
    is_outside = np.ones(test.n_variables, dtype=bool)
    is_outside[target] = False
    while True:
        while len(candidates := np.flatnonzero(is_outside)):
            log_p = np.fmin(test.scan(target, blanket, candidates), 0)
            if log_p[best := log_p.argmin()] > log_alpha:
                break
            blanket.append(int(candidates[best]))
            is_outside[blanket[-1]] = False
        n_grown = len(blanket)
        # A removed member never returns, so the search ends.
        for member in blanket[::-1]:
            rest = [other for other in blanket if other != member]
            if test.scan(target, rest, [member])[0] > log_alpha:
                blanket = rest
        if len(blanket) == n_grown:
            return sorted(blanket)
