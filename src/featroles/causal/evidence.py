"""What each link to the target rests on, and whether its direction deserves the scores' trust."""

from dataclasses import dataclass

import numpy as np

from featroles.arrays import Bools, Floats, Ints
from featroles.causal.hidden import (
    against_effect,
    common_factor,
    copula_gain,
    double_collider,
    noise_dependence,
)
from featroles.causal.problem import Problem
from featroles.causal.sampler import Rules, to_masks
from featroles.causal.trust import TANGLED, Trust
from featroles.findings import Name
from featroles.search.graph import dag_to_cpdag, orient

# The probability from which a direction is stated.
SURE = 0.75
# How often a role that nothing casts doubt on is right, on simulated networks.
RELIABILITY = 0.96
# The most that a direction can get when it rests on nothing but a doubtful asymmetry.
DOUBTFUL = 0.65
# The probability that a column is a cause, or an effect, though the data point to a hidden cause.
DESPITE_HIDDEN = 0.15
# How often an arrow that is wrong should point the other way; the rest have a hidden cause or no
# edge. And the chance that a seed is a cause, where misfitted graphs have no place for it.
REVERSED, UNPLACED_CAUSE = 0.3, 0.35
# The most that a column which the test passed over can get as a cause, even in sound graphs.
UNTESTED_CAUSE = 0.85
# The vote from which slight asymmetries between tables, each too small alone, count together.
AGREED = 0.92
# An asymmetry must be worth this many nats, and this many for each row: models are never exact.
MARGIN, MARGIN_PER_ROW = 4.0, 0.004
MIXED_ERROR = 2.0
# A chi-squared that one variable's splines seldom reach with another by chance.
INDEPENDENT = 18.0
# The most `against_effect` that an effect may have. A chain rests on that dependence alone.
AGAINST_EFFECT, AGAINST_CHAIN = 1.5, -1.0


@dataclass(frozen=True)
class Evidence:
    """The ground for a column's role, and the other columns that have a part in it.

    ===============  ============================================================
    ``collider``     it meets `others` head to head, at the target or at itself
    ``chain``        the other direction would make a collider or a cycle
    ``asymmetry``    only one direction leaves independent noise
    ``tables``       the probability tables around it are simpler in this direction
    ``environment``  differences between environments fix the direction
    ``time``         earlier values fix the direction
    ``joint``        it bears on the target only together with other columns
    ``knowledge``    the user's statements fix the direction
    ``disputed``     those statements imply one direction, and the data the other
    ``symmetric``    both directions fit, or neither does
    ``faint``, ``misfit``  the graphs agree, but such arrows are often wrong
    ``two-colliders``, ``factor``, ``dependent-noise``  signs of a hidden cause
    ``spouse``       it and the target both cause `others`
    ``unlinked``     the local models see no link
    ``unsearched``   the region had no room for it
    ===============  ============================================================
    """

    kind: str
    others: tuple[Name, ...] = ()

    @property
    def is_hidden_cause(self) -> bool:
        return self.kind in ("two-colliders", "factor", "dependent-noise")


def weigh_evidence(
    trust: Trust, rules: Rules, shares: Floats
) -> tuple[dict[int, Evidence], Floats]:
    """Each variable's evidence, and the (cause, effect, spouse) `shares` corrected by it."""
    problem, graphs, dag = trust.problem, trust.graphs, trust.typical
    size, mean = len(problem.names), graphs.mean(axis=0)
    shares = shares.copy()
    evidence = {k: Evidence("unlinked") for k in range(1, size)}
    for k in np.flatnonzero(shares[2] > 0).tolist():
        through = (graphs[:, k, :size] & graphs[:, 0, :size]).mean(axis=0)
        evidence[k] = Evidence("spouse", _names(problem, through >= max(through.max() / 2, 0.01)))
    linked = shares[0] + shares[1]
    grounds = _Grounds(problem, rules, dag)
    for k in np.flatnonzero((linked >= shares[2]) & (linked > 0.2)).tolist():
        evidence[k] = grounds.of(k, mean[k, 0] + mean[0, k] < 0.5 * linked[k])
        if evidence[k].kind == "symmetric" and not rules.earlier[[0, k], [k, 0]].any():
            discrete = problem.fit.n_levels[[0, k]].min() > 1
            if discrete and trust.is_sound and shares[:2, k].max() > AGREED:
                evidence[k] = Evidence("tables")
                continue
            cause = np.clip(shares[0, k] / linked[k], 1 - DOUBTFUL, DOUBTFUL)
            if rules.candidates[0, k]:
                shares[:2, k] = linked[k] * cause, linked[k] * (1 - cause)

    def doubt(k: int, why: Evidence) -> None:
        if (
            evidence[k].kind not in ("knowledge", "joint")
            and not rules.required[[0, k], [k, 0]].any()
        ):
            evidence[k] = why
            shares[:2, k] = np.minimum(shares[:2, k], DESPITE_HIDDEN)

    for k in np.flatnonzero((dag[0] | dag[:, 0])[:size]).tolist():
        tail, head = (k, 0) if dag[k, 0] else (0, k)
        if evidence[k].kind == "dependent-noise":
            doubt(k, evidence[k])
        if witnesses := double_collider(problem.fit, dag, tail, head):
            doubt(k, Evidence("two-colliders"))
            if not evidence[k].is_hidden_cause:
                continue
            apart = np.flatnonzero(dag[:, head] & ~dag[:, tail] & ~dag[tail]).tolist()
            of_target, of_other = (apart, witnesses) if head == 0 else (witnesses, apart)
            for b in set(of_other) & set(range(1, size)) - {k}:
                doubt(b, Evidence("spouse", (problem.names[k],)))
                shares[2, b] = 1 - shares[:2, b].sum()
            for b in set(of_target) & set(range(1, size)) - {k}:
                if rules.candidates[0, b] and evidence[b].kind in (
                    "symmetric",
                    "collider",
                    "chain",
                ):
                    evidence[b], shares[:, b] = Evidence("chain"), (linked[b], 0, 0)
    indicators = common_factor(problem.fit, dag, size)
    for k in indicators:
        doubt(k, Evidence("factor", tuple(problem.names[j] for j in indicators if j != k)))
    _allow_for_error(trust, rules, evidence, shares)
    return evidence, shares


def _allow_for_error(
    trust: Trust, rules: Rules, evidence: dict[int, Evidence], shares: Floats
) -> None:
    """Shrink the `shares` of each direction that the data alone gave, and note the doubtful."""
    dag = trust.typical
    for k, why in evidence.items():
        if rules.earlier[[0, k], [k, 0]].any() or why.is_hidden_cause:
            continue
        if why.kind in ("collider", "chain", "asymmetry", "tables", "environment", "time"):
            if not (dag[k, 0] or dag[0, k]):
                continue
            right = trust.in_arrow(k, why.kind == "asymmetry")
            most = AGAINST_CHAIN if why.kind == "chain" else AGAINST_EFFECT
            is_belied = dag[0, k] and against_effect(trust.problem.fit, dag, k) > most
            right = min(right, 1 - DOUBTFUL) if is_belied else right
            shares[:2, k] = right * shares[:2, k] + (1 - right) * REVERSED * shares[1::-1, k]
            if trust.is_untested(k):
                shares[0, k] = min(shares[0, k], UNTESTED_CAUSE if trust.is_sound else DOUBTFUL)
            if shares[:2, k].max() < SURE / RELIABILITY:
                evidence[k] = Evidence("misfit" if is_belied or trust.loss > TANGLED else "faint")
    if not trust.is_misfitted:
        return
    effects = _names(trust.problem, shares[1] >= SURE / RELIABILITY)
    for k, why in evidence.items():
        if trust.problem.tested[k] and why.kind in ("spouse", "unlinked", "symmetric"):
            if not set(why.others) & set(effects):
                shares[2, k] *= UNPLACED_CAUSE
            shares[:2, k] += UNPLACED_CAUSE * (1 - shares[:, k].sum())


def _names(problem: Problem, flags: Bools) -> tuple[Name, ...]:
    return tuple(problem.names[k] for k in np.flatnonzero(flags[: len(problem.names)]))


class _Grounds:
    """Why the edges at the target point as they do in one typical graph."""

    def __init__(self, problem: Problem, rules: Rules, dag: Bools) -> None:
        self.problem, self.rules, self.dag = problem, rules, dag
        self.size = size = len(problem.names)
        self.plain = self.with_context = dag_to_cpdag(dag[:size, :size])
        if len(dag) > size:
            arrows = [(a, b) for a, b in np.argwhere(dag).tolist() if a >= size]
            self.with_context = orient(dag_to_cpdag(dag), arrows)
        self.told = self.with_context
        if rules is not problem.rules:
            fixed = dag & (rules.earlier.T | ~rules.candidates)
            self.told = orient(self.with_context, [(a, b) for a, b in np.argwhere(fixed).tolist()])

    def of(self, k: int, only_lagged: bool) -> Evidence:
        problem, rules, dag = self.problem, self.rules, self.dag
        if only_lagged:
            return Evidence("time")
        if problem.rules.required[0, k] and rules.required[0, k]:
            return Evidence("joint")
        if rules.required[[0, k], [k, 0]].any():
            return Evidence("knowledge")
        if not (dag[k, 0] or dag[0, k]):
            return Evidence("symmetric")
        tail, head = (k, 0) if dag[k, 0] else (0, k)
        if rules.earlier[head, tail]:
            return Evidence("knowledge")
        if self.with_context[head, tail]:
            return self._asymmetry(tail, head) if self.told[head, tail] else Evidence("knowledge")
        if head == 0 and self._is_confounded(tail, head):
            return Evidence("dependent-noise")
        apart = dag[:, head] & ~dag[:, tail] & ~dag[tail]
        apart[tail] = False
        if self._is_misfitted(tail, head, np.flatnonzero(apart)):
            return Evidence("symmetric")
        if self.plain[head, tail]:
            return Evidence("time" if problem.lagged else "environment")
        others = _names(problem, apart)
        return Evidence("collider", others) if others else Evidence("chain")

    def _is_misfitted(self, tail: int, head: int, apart: Ints) -> bool:
        """Whether the direction rests on local models that the data reject.

        A parent of `head` among `apart` that is plainly independent of `tail` needs no model.
        """
        fit = self.problem.fit
        if not fit.flexible:
            return False
        chi_squared = fit.overlaps(len(self.dag))[tail, apart] * fit.n_effective
        if (chi_squared < INDEPENDENT + 2 * fit.n_levels[apart]).any():
            return False
        for child in (head, tail):
            if fit.n_levels[child] == 1:
                parents = np.flatnonzero(self.dag[:, child]).tolist()
                mask = int(to_masks(self.dag[:, child]))
                misfit = sum(noise_dependence(fit, child, mask, k)[1] for k in parents)
                explained = fit(np.array([child]), np.array([mask]))[0]
                if misfit > MARGIN + max(MARGIN_PER_ROW * fit.n_effective, 0.01 * explained):
                    return True
        return False

    def _is_confounded(self, tail: int, head: int) -> bool:
        """Whether a straight link from a non-Gaussian `tail` leaves noise that depends on it."""
        fit = self.problem.fit
        if fit.n_levels[[tail, head]].max() > 1 or not fit.base[tail]:
            return False
        parents = int(to_masks(self.dag[:, head]))
        return fit.is_straight(head, parents) and noise_dependence(fit, head, parents, tail)[1] > 0

    def _asymmetry(self, tail: int, head: int) -> Evidence:
        fit = self.problem.fit
        of_head, of_tail = (int(to_masks(self.dag[:, node])) for node in (head, tail))
        forward = fit.gain(head, of_head, tail)
        margin = forward - fit.gain(tail, of_tail, head)
        if fit.n_levels[[tail, head]].min() > 1:
            return Evidence("asymmetry" if margin > MARGIN else "symmetric")
        least = MARGIN + MARGIN_PER_ROW * fit.n_effective
        if fit.n_levels[[tail, head]].max() > 1:
            # A class and a number are scored by unlike models, whose errors do not cancel.
            least += MIXED_ERROR * np.sqrt(max(forward, 0))
        if fit.n_levels[head] == 1 and fit.flexible:
            continuous = fit.n_levels[tail] == 1
            copula = copula_gain(fit, head, of_head, tail) if continuous else -np.inf
            plain, evened = noise_dependence(fit, head, of_head, tail)
            # Where the spread is most of the link, a spread that changes is no sign of misfit.
            misfit = evened if plain > 0.3 * forward else plain
            straight = continuous and fit.is_straight(head, of_head)
            if forward - copula < least:
                return Evidence("symmetric")
            # Splines follow a steep curve only nearly, and faint noise shows up the difference.
            allowed = 0.05 * margin if straight else max(0.15 * margin, 0.03 * forward)
            if misfit > max(allowed, 0):
                return Evidence("dependent-noise" if straight else "symmetric")
        sure = margin > least and not self._is_misfitted(tail, head, np.empty(0, int))
        return Evidence("asymmetry" if sure else "symmetric")
