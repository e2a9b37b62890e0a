"""Further columns to search, where the seeds all but separate the classes.

A model of the classes then has no doubt left to explain, and no test on it can find another column.
A linear model does not saturate: it asks, in effect, whether a column depends on the class given
the others, and every row has a say in that.
"""

import numpy as np

from featroles.arrays import Ints
from featroles.causal.context import values_at
from featroles.causal.rows import fill_roughly
from featroles.causal.variables import encode
from featroles.independence.classical import classical_test
from featroles.learners.softmax import effect_penalties, fit_softmax, indicators
from featroles.search.iamb import iamb
from featroles.table.dataset import Dataset

# Classes count as separated when the doubt left is below this share of that at the start, and
# below this sum of p(1 - p) over the rows.
DOUBT_SHARE, DOUBT_ROWS = 0.6, 50.0
# The number of columns that chance alone may bring in. The graph search has the last word.
STRAYS = 0.5
SAMPLE_ROWS = 2000


def separate_classes(dataset: Dataset, seeds: Ints) -> bool:
    """Whether the target has classes, of which the continuous `seeds` leave little doubt."""
    share, rows = _doubt(dataset, seeds)
    return share < DOUBT_SHARE and rows < DOUBT_ROWS


def hints(dataset: Dataset, seeds: Ints) -> Ints | None:
    """The rest of the target's linear blanket; `None` unless it and `seeds` separate the classes.

    The seeds alone need not: where columns mask each other, the test keeps only a few of them.
    """
    if _doubt(dataset, seeds)[1] > 2 * DOUBT_ROWS:
        return None
    table = dataset.features
    test = classical_test(table, dataset.target)
    found = iamb(test, table.n_columns, min(STRAYS / table.n_columns, 0.01))
    further = np.setdiff1d(np.array(found, np.intp), seeds)
    return further if separate_classes(dataset, np.concatenate([seeds, further])) else None


def _doubt(dataset: Dataset, seeds: Ints) -> tuple[float, float]:
    """The p(1 - p) that continuous seeds leave, as a share and as a sum; infinite with none."""
    table = dataset.features
    numbers = seeds[np.array([table.names[j] not in table.levels for j in seeds.tolist()], bool)]
    if dataset.target.classes is None or not len(numbers):
        return np.inf, np.inf
    rows = np.arange(0, table.n_rows, -(-table.n_rows // SAMPLE_ROWS))
    nominal = np.arange(len(numbers) + 1) == 0
    variables = encode(fill_roughly(values_at(dataset, numbers, rows), nominal), nominal)
    lines = variables.basis[variables.starts[:-1][variables.n_levels == 1]]
    if not len(lines):
        return np.inf, np.inf
    design = np.vstack([np.ones(len(rows)), lines])
    outcomes = indicators(variables.codes[0], variables.n_levels[0])
    start = np.zeros((len(outcomes), len(design)))
    fitted = fit_softmax(design, outcomes, None, effect_penalties(design, 0.05), start)[1]
    before, after = (np.mean(p * (1 - p)) for p in (outcomes.mean(axis=1), fitted))
    return float(after / before), float(after * table.n_rows)
