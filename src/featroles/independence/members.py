"""The test of a column that is already in the model."""

from collections.abc import Mapping

import numpy as np

from featroles.arrays import Floats
from featroles.independence.context import Context, Term
from featroles.independence.refine import leading_terms, probe, refine, sizes_up_to
from featroles.independence.response import Response
from featroles.independence.rows import Rows
from featroles.independence.score import USUAL_SIZE, main_probe
from featroles.independence.screen import Screen, standardised
from featroles.independence.smooth import smooth_terms
from featroles.learners.corners import corner_terms
from featroles.row_runs import stacked

# The part of a column's error rate that goes to its interactions.
_INTERACTION_SHARE = 0.15
MAIN_COST = -float(np.log(1 - _INTERACTION_SHARE))
_INDEX_SIZE = 6
_SLOPE_SIZE = 20
_MOST_PARENTS = 8
# Past this size of design, the terms chosen for the column have to do for the target too.
_REFINED_CELLS = 100_000


def member_log_p(full: Context, null: Context, j: int, choices: Mapping[Term, float]) -> float:
    """Test `j`, by itself and in the interactions that `full` gives it, against `null`.

    `choices` holds the number of partners among which an interaction was the best.
    """
    variables = full.variables
    own = [term for term in full.terms if j in term and len(term) > 1]
    probes = [main_probe(variables, j, max(USUAL_SIZE, full.terms.get((j,), 1)))]
    probes += [probe(variables, term, sizes_up_to(term, full.terms[term])) for term in own]
    others = max(len(full.members) - 1, 1)
    costs = [choices.get(term, others ** (len(term) - 1)) / _INTERACTION_SHARE for term in own]
    return min(0.0, float(np.min(null.test(probes)[0] + [MAIN_COST, *np.log(costs)])))


def guarded(null: Context, j: int, screen: Screen) -> Context:
    """`null` with every term that helps to predict `j` from the other columns.

    A column that is a function of the others plus noise looks useful wherever the model of the
    target falls short of that function. Such a bias is the product of two misfits, the target's and
    the column's, so terms are chosen for both: Belloni, Chernozhukov and Hansen's double selection.
    """
    variables, rows = null.variables, null.rows
    if not null.terms or not len(variables.terms(j, 1)):
        return null
    own = _direction(null, j)
    parents = _possible_parents(null, own)
    if not parents:
        return null
    terms = {term: size for term, size in null.terms.items() if parents.issuperset(term)}
    # This model only proposes terms, so it may ignore how the rows hang together.
    plain, response = Rows(rows.count, rows.weights), Response(own[None], with_spread=False)
    column = refine(Context(variables, plain, response, terms), screen, level=0.3)
    terms = {**null.terms, **column.terms}
    extra = [*_awkward_terms(column, own), _index_terms(column)]
    # On a long table each of these holds some hundred megabytes.
    del column
    added = stacked([*extra, _index_terms(null)])[: max(null.room // 2, 0)]
    del extra
    richer = null.changed(terms, added)
    return refine(richer, screen, level=0.3) if richer.design.size <= _REFINED_CELLS else richer


def _awkward_terms(column: Context, own: Floats) -> list[Floats]:
    """Terms for what products of equal sizes fit badly: steps, and slopes that swing quickly."""
    variables = column.variables
    if len(column.design) == 1 + sum(variables.width((k,), 1) for k in column.members):
        return []
    inputs = leading_terms(variables, [(k,) for k in column.members], 1)[0]
    blocks = [corner_terms(inputs[:_MOST_PARENTS], own)]
    pairs = [term for term, size in column.terms.items() if len(term) == 2 and size > 2]
    for pair in pairs[:3]:
        for a, b in (pair, pair[::-1]):
            if variables.width((a,), 1) == 1 and variables.growth(b):
                blocks.append(variables.terms(a, 1) * variables.terms(b, _SLOPE_SIZE))
    logs = column.test([(block, [len(block)]) for block in blocks])[0]
    return [blocks[k] for k in np.argsort(logs)[:2] if logs[k] < np.log(1e-4)]


def _possible_parents(null: Context, own: Floats) -> set[int]:
    """The members to model a column on: none if it is unrelated to all, else the closest few."""
    terms = list(null.terms)
    rows, owners = leading_terms(null.variables, terms, 2)
    signals = standardised(np.array([own, np.abs(own - np.median(own))])).astype(np.float32)
    df = owners.sum(axis=1)
    squares = (owners @ np.square(rows @ signals.T)).max(axis=1) / len(own)
    excess = squares - df - 4 * np.sqrt(2 * df)
    if excess.max() < 4:
        return set()
    closest = (j for k in np.argsort(-excess, kind="stable") for j in terms[k])
    return set(list(dict.fromkeys(closest))[:_MOST_PARENTS])


def _direction(null: Context, j: int) -> Floats:
    """The function of a column that stands for it: its trend, or the effect of its levels."""
    terms = null.variables.terms(j, 1)
    if null.variables.growth(j) == 1 or len(terms) == 1 or not len(null.signals):
        return terms[0]
    effect = terms @ null.signals[0] @ terms
    return effect / (effect.std() + 1e-300)


def _index_terms(context: Context) -> Floats:
    """Curves of the fitted values, which mend a wrong link or scale."""
    if len(context.members) < 2:
        return np.empty((0, context.rows.count))
    size = min(_INDEX_SIZE, 2 + context.rows.used // 100)
    indices = context.coefficients[:3] @ context.design
    return stacked([smooth_terms(index.round(9), size) for index in indices])


def suspects(context: Context) -> set[int]:
    """Members that could owe their place to a misfit: those tied to a term that is no line."""
    members, terms = context.members, list(context.terms)
    if len(members) < 2:
        return set()
    curved = {j for term, size in context.terms.items() if size * len(term) > 1 for j in term}
    index = _index_terms(context)
    if context.test([(index, [len(index)])])[0][0] < np.log(0.01):
        # Ramsey's test says that the link or the scale is wrong, which bends every effect.
        curved = set(members)
    if not curved:
        return set()
    rows, owners = leading_terms(context.variables, terms, 2)
    n = context.rows.count
    rows /= rows.std(axis=1, keepdims=True) + 1e-30
    squares = owners @ np.square(rows @ rows.T) @ owners.T / n
    df = np.outer(owners.sum(axis=1), owners.sum(axis=1))
    found = set()
    for a, b in np.argwhere(squares > df + 5 * np.sqrt(2 * df) + 0.01 * n).tolist():
        j, pair = terms[a][0], {*terms[a], *terms[b]}
        if len(terms[a]) == 1 and j not in terms[b] and not curved.isdisjoint(pair):
            found.add(j)
    return found
