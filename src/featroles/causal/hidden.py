"""Signs that a link is not what its scores make of it: above all, a cause outside the table."""

from itertools import combinations

import numpy as np

from featroles.arrays import Bools, Floats, Ints
from featroles.causal.sampler import to_masks
from featroles.causal.scores import FamilyScore
from featroles.causal.variables import encode, normal_scores

# Log Bayes factors that count as dependence and as independence.
DEPENDENT, INDEPENDENT = 7.0, 0.3
# Splines of the residuals and of a parent that are compared, and the chance level of their
# dependence in nats (p is about 0.005).
N_BENDS = 3
CHANCE_DEPENDENCE = 11.0
MAX_INDICATORS = 12
# Nats for each row: about the error of a flexible score on a skewed variable.
COPULA_CREDIT = 0.03


def double_collider(fit: FamilyScore, dag: Bools, tail: int, head: int) -> list[int]:
    """The causes of `tail` that show that it does not cause `head`, though `dag` says so.

    In b -> tail <-> head <- a, each end is a collider. A DAG can only mimic that with the extra
    edge b -> head, which exactly cancels the path through `tail`.
    """
    shared = np.flatnonzero((dag[:, tail] | dag[tail]) & dag[:, head])
    apart = dag[:, head] & ~dag[:, tail] & ~dag[tail]
    apart[tail] = False
    if not apart.any():
        return []
    parents = int(to_masks(dag[:, head]))
    found = []
    for b in shared.tolist():
        without = max(fit.gain(head, parents & ~(1 << tail), b), fit.gain(head, 0, b))
        if without < INDEPENDENT and fit.gain(head, parents, b) > DEPENDENT * max(without + 2.5, 1):
            found.append(b)
    return found


def against_effect(fit: FamilyScore, dag: Bools, k: int) -> float:
    """The log odds that a child `k` of the target is independent of the target's other neighbours.

    A true effect inherits the target's dependence on them. A cause passes for an effect where no
    local model fits the target, as with counts, or where it has many levels.
    """
    others = [v for v in np.flatnonzero(dag[0] | dag[:, 0]).tolist() if v != k]
    if not others:
        return -np.inf
    target, own, rest = (
        np.concatenate([np.arange(fit.starts[v], fit.starts[v + 1]) for v in nodes])
        for nodes in ([0], [k], others)
    )

    def regression(rows: Ints) -> tuple[Floats, Floats]:
        products, links = fit.gram[np.ix_(rows, rows)], fit.gram[np.ix_(rows, target)]
        slopes = np.linalg.solve(products + 1e-6 * np.eye(len(rows)), links)
        return slopes, links.T @ slopes

    # Two predictions of the target covary by the product of the shares that they explain.
    (from_own, own_share), (from_rest, rest_share) = regression(own), regression(rest)
    implied = np.sum(own_share * rest_share) + 1e-300
    seen = np.trace(from_own.T @ fit.gram[np.ix_(own, rest)] @ from_rest)
    # Each also fits a little of the other by chance.
    chance = (len(own) * np.trace(rest_share) + len(rest) * np.trace(own_share)) / fit.n_effective
    scale = np.sqrt(fit.n_effective / implied)
    z, expected = (seen - chance) * scale, max(implied - chance, 0) * scale
    return float(expected * (expected / 2 - z)) if abs(z) < 3 else -np.inf


def common_factor(fit: FamilyScore, dag: Bools, size: int) -> list[int]:
    """Neighbours of the target that, with it, look like measures of one hidden quantity.

    Four such variables are all linked, and their correlations obey Spearman's tetrad equations.
    """
    adjacent = (dag | dag.T)[:size, :size]
    continuous = fit.n_levels[:size] == 1
    near = np.flatnonzero(adjacent[0] & continuous & continuous[0])[:MAX_INDICATORS].tolist()
    r = fit.gram[np.ix_(fit.starts[:size], fit.starts[:size])]
    found: set[int] = set()
    for a, b, c in combinations(near, 3):
        if not (adjacent[a, b] and adjacent[a, c] and adjacent[b, c]):
            continue
        products = np.array([r[0, a] * r[b, c], r[0, b] * r[a, c], r[0, c] * r[a, b]])
        four = np.abs(r[np.ix_([0, a, b, c], [0, a, b, c])])
        typical = (four.sum() - 4) / 12
        error = 2 * typical * (1 - typical) / np.sqrt(fit.n_effective)
        if np.ptp(products) < min(3.5 * error, 0.3 * np.abs(products).min()):
            found |= {a, b, c}
    return sorted(found)


def noise_dependence(
    fit: FamilyScore, child: int, parents: int, parent: int
) -> tuple[float, float]:
    """The nats by which a continuous child's noise depends on a parent, beyond chance.

    The first figure is for the residuals as they are; the second, once their spread is evened out.
    A heavy-tailed child may have independent noise in its values or in its ranks.
    """
    bends = fit.basis[fit.starts[parent] : fit.starts[parent + 1]]
    found = [
        [_dependence(fit, noise, bends) for noise in fit.residuals(view, parents)]
        for view in fit.views(child)
    ]
    plain, evened = min(found)
    return plain, evened


def copula_gain(fit: FamilyScore, child: int, parents: int, parent: int) -> float:
    """What `parent` gains if all are monotone functions of Gaussian variables.

    Such a link has no direction, though it is curved and its noise is skewed. Unless the data
    reject this account, it gets the benefit of the doubt.
    """
    own, other = (normal_scores(fit.lines(1 << v)[0]) for v in (child, parent))
    given = [np.ones_like(own), *map(normal_scores, fit.lines(parents & ~(1 << parent)))]
    before, after = (
        own - np.linalg.lstsq(np.transpose(design), own)[0] @ design
        for design in (np.array(given), np.array([*given, other]))
    )
    ratio = (before.var() + 1e-6) / (after.var() + 1e-6)
    fits = not _dependence(fit, after, encode(other[None], np.zeros(1, bool)).basis)
    return float(fit.n_effective * (0.5 * np.log(ratio) + COPULA_CREDIT * fits) - fit.slope_cost)


def _dependence(fit: FamilyScore, noise: Floats, bends: Floats) -> float:
    shapes, bends = encode(noise[None].copy(), np.zeros(1, bool)).basis[:N_BENDS], bends[:N_BENDS]
    variances = shapes**2 @ (bends**2).T / len(noise) + 1e-9
    squares = (shapes @ bends.T / len(noise)) ** 2 / variances
    return max(0.5 * fit.n_effective * float(squares.sum()) - CHANCE_DEPENDENCE, 0.0)
