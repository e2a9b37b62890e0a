"""Give a model the curves and interactions that its residual asks for."""

from collections.abc import Sequence

import numpy as np

from featroles.arrays import Bools, Floats, Ints
from featroles.independence.context import Context, Probe, Term
from featroles.independence.screen import Screen, standardised
from featroles.independence.variables import Variables
from featroles.row_runs import stacked, summed

_SIZES = {1: (1, 2, 4, 8, 16, 32), 2: (1, 2, 4, 6, 9), 3: (1, 2, 3, 4), 4: (1, 2), 5: (1,)}
_MAX_WIDTH = 128
_MAX_ROUNDS = 10
# Bounds on the multiplications of one fit's detail, and on the cells of design in all rounds.
_DETAIL_WORK = 6e7
_GROSS_EFFORT = 6
_REFINED_CELLS = 2_000_000
# Below this many cells it is cheaper to test every proposal than to screen them first.
_FEW_CELLS = 20_000
_MAX_INTERACTIONS = 10


def probe(variables: Variables, term: Term, sizes: Sequence[int]) -> Probe:
    block, counts = variables.product(term, sizes[-1])
    return block, [counts[size - 1] for size in sizes]


def try_steps(
    context: Context, steps: Sequence[tuple[Term, list[int]]]
) -> tuple[Floats, Ints, Ints]:
    """`Context.test_in_turn`, for terms with the sizes to try."""
    return context.test_in_turn(lambda step: probe(context.variables, *step), steps)


def sizes_up_to(term: Term, size: int) -> list[int]:
    return [step for step in _SIZES[len(term)] if step <= size]


def with_term(terms: dict[Term, int], term: Term, size: int) -> None:
    """Add or enlarge a term, and the main effects beneath it."""
    for part in (*((j,) for j in term), term):
        terms[part] = max(terms.get(part, 0), size)


def room_for_detail(context: Context, work: float) -> int:
    """How many more curves and products the model may have: it must stay testable, and quick."""
    rows, variables = context.rows, context.variables
    detail = len(context.design) - sum(variables.width((j,), 1) for j in context.members)
    quick = int(np.clip(np.sqrt(work / rows.count / len(context.coefficients)), 30, 200))
    return min(rows.used // 3 - len(context.design), quick - detail)


def is_affordable(context: Context, term: Term, size: int, room: int) -> bool:
    if len(term) not in _SIZES:
        return False
    present = context.places.get(term, slice(0, 0))
    width = context.variables.width(term, size)
    fits_memory = width * context.rows.count <= 20_000_000
    return width <= _MAX_WIDTH and width - (present.stop - present.start) <= room and fits_memory


def refine(context: Context, screen: Screen, level: float = 0.02) -> Context:
    """Add terms among the context's own members, until none is significant at `level`."""
    spent = 0
    for _ in range(_MAX_ROUNDS):
        if context.is_exact:
            break
        room = room_for_detail(context, _GROSS_EFFORT * _DETAIL_WORK)
        if not context.terms or room <= 0 or spent > _GROSS_EFFORT * _REFINED_CELLS:
            break
        spent += context.design.size
        steps = [
            (term, sizes)
            for term in [*_curves(context, screen), *_interactions(context)]
            if (sizes := _next_sizes(context, term, room))
        ]
        logs, best, counts = try_steps(context, steps)
        count = len(context.members)
        # One misfit shows in many terms, so a round takes only those near the best.
        cut = min(np.log(level / (count * (count + 1) / 2)), 0.3 * logs.min(initial=0.0))
        # In a long real table every term is significant. A misfit biases a test only once its
        # chi-squared nears the root of the rows, so smaller ones are left.
        cut = min(cut, -0.1 * np.sqrt(context.rows.used))
        if spent > _REFINED_CELLS or room_for_detail(context, _DETAIL_WORK) <= 0:
            # Only a misfit of several percent of the residual is worth the work from here on.
            cut = min(cut, -0.015 * context.rows.used)
        terms = dict(context.terms)
        for k in np.argsort(logs, kind="stable"):
            if logs[k] < cut and room > 0:
                with_term(terms, steps[k][0], steps[k][1][best[k]])
                room -= counts[k]
        if terms == context.terms:
            break
        context = context.changed(terms, context.extra)
    return context


def _next_sizes(context: Context, term: Term, room: int) -> list[int]:
    size = context.terms.get(term, 0)
    if size and not any(context.variables.growth(j) for j in term):
        return []
    ahead = [step for step in _SIZES.get(len(term), ()) if step > size]
    reach = 3 if len(term) == 1 or (len(term) == 2 and not size) else 2
    if context.rows.count > _FEW_CELLS and len(term) > 1:
        reach -= 1
    return [step for step in ahead[:reach] if is_affordable(context, term, step, room)]


def _is_small(context: Context) -> bool:
    return context.rows.count * len(context.members) <= _FEW_CELLS


def _curves(context: Context, screen: Screen) -> list[Term]:
    variables = context.variables
    members = [j for j in context.members if variables.growth(j)]
    plain = [j for j in members if j != variables.target and j not in variables.blocks]
    if _is_small(context) or context.rows.dependent or not plain:
        return [(j,) for j in members]
    evidence = screen.evidence(standardised(context.signals), np.array(plain)).max(axis=1)
    quiet = {j for j, value in zip(plain, evidence, strict=True) if value < 3}
    return [(j,) for j in members if j not in quiet]


def leading_terms(variables: Variables, terms: Sequence[Term], size: int) -> tuple[Floats, Floats]:
    """A few first rows of each term, stacked, and the 0/1 matrix of which term owns which row."""
    blocks = [variables.product(term, size if len(term) == 1 else 1)[0][:4] for term in terms]
    owners = np.repeat(np.eye(len(blocks), dtype=np.float32), [len(b) for b in blocks], axis=1)
    return stacked(blocks, np.float32), owners


def _interactions(context: Context) -> list[Term]:
    """The most promising products of a member with a term of the model, and the present ones."""
    members, terms = context.members, list(context.terms)
    present = [term for term in terms if len(term) > 1]
    if len(members) < 2:
        return []
    size = 2 if context.rows.count * len(members) <= 50 * _FEW_CELLS else 1
    left, left_owners = leading_terms(context.variables, terms, size)
    mains = np.array([len(term) == 1 for term in terms])
    is_main = left_owners[mains].any(axis=0)
    right_owners = left_owners[mains][:, is_main]
    df = np.outer(left_owners.sum(axis=1), right_owners.sum(axis=1))
    evidence = np.zeros(df.shape)
    for signal in standardised(context.signals[:4]).astype(np.float32):
        squares = _product_squares(left, is_main, signal)
        evidence = np.maximum(evidence, left_owners @ squares @ right_owners.T - 1.5 * df)
    found: dict[Term, None] = {}
    floor = -1.0 if _is_small(context) and len(members) <= 5 else 4.0
    for at in np.argsort(-evidence, axis=None, kind="stable"):
        a, b = divmod(int(at), len(members))
        if evidence[a, b] <= floor or len(found) == _MAX_INTERACTIONS:
            break
        term = tuple(sorted((*terms[a], members[b])))
        is_wanted = len(term) == 2 or evidence[a, b] > 4.0
        if members[b] not in terms[a] and term not in context.terms and is_wanted:
            found[term] = None
    return [*present, *found]


def _product_squares(terms: Floats, is_main: Bools, signal: Floats) -> Floats:
    """The squared z, against `signal`, of each term's product with each main one."""

    def sums(rows: slice) -> Floats:
        left, right, own = terms[:, rows], terms[is_main, rows], signal[rows]
        variance = (np.square(left) * (2 + own**2)) @ np.square(right).T / 3
        return np.array([(left * own) @ right.T, variance])

    score, variance = summed(sums, len(signal))
    return np.square(score) / (variance + 1e-3)
