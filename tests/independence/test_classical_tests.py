"""G², Fisher's z and Wilks' test against their definitions, and under the null."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from featroles.independence.classical import classical_test
from featroles.independence.fisher_z import FisherZ
from featroles.independence.g_squared import PRIOR_ROWS, GSquared
from featroles.independence.wilks import Wilks
from featroles.kernels.bits import cross_counts, pack_binary
from featroles.kernels.chi_squared import log_chi2_tail
from featroles.search.separation import separate, separate_by_scans
from featroles.table.prepare import as_table


def build(data):
    return classical_test(as_table(data))


def discrete(rng, n_rows, levels):
    shared = rng.integers(0, 12, n_rows)
    columns = [
        np.where(rng.random(n_rows) < 0.2, shared, rng.integers(0, 60, n_rows)) % k for k in levels
    ]
    return np.array(columns, dtype=float).T


def continuous(rng, n_rows, n_columns):
    return rng.normal(size=(n_rows, n_columns)) + 0.5 * rng.normal(size=(n_rows, 1))


def mixed(rng, n_rows):
    frame = pd.DataFrame(continuous(rng, n_rows, 7))
    frame[1] = pd.cut(frame[1], [-9, -1, 0, 1, 9], labels=list("abcd"))
    frame[4] = pd.cut(frame[4], [-9, -1, 1, 9], labels=list("abc"))
    frame.loc[rng.random(n_rows) < 0.1, 2] = np.nan
    return frame


def plain_g_squared(data, x, y, given):
    frame = pd.DataFrame(data).dropna(subset=given).fillna(-1).astype(int).to_numpy() + 1
    strata = np.unique(frame[:, given], axis=0, return_inverse=True)[1]
    statistic = df = excess = 0
    for stratum in np.unique(strata):
        table = stats.contingency.crosstab(*frame[strata == stratum][:, [x, y]].T).count
        expected = stats.contingency.expected_freq(table)[table > 0]
        statistic += 2 * (table[table > 0] * np.log(table[table > 0] / expected)).sum()
        df += (table.shape[0] - 1) * (table.shape[1] - 1)
        across, down = (table.sum() * (1 / table.sum(axis)).sum() - 1 for axis in (0, 1))
        excess += min(across * down / (6 * table.sum()), 0.4 * (table[1:, 1:].size))
    return stats.chi2.logsf([statistic, statistic / (1 + excess / df)], df)


def residuals(values, given):
    design = np.column_stack([np.ones(len(values)), given])
    return values - design @ np.linalg.lstsq(design, values)[0]


@pytest.mark.parametrize("df", [1, 2, 3, 8, 41, 900])
def test_the_chi_squared_tail(df):
    for statistic in [0.0, 0.01, 0.9 * df, df + 3.0, 2.0 * df + 30, df + 700.0]:
        expected = stats.chi2.logsf(statistic, df)
        assert log_chi2_tail(statistic, float(df)) == pytest.approx(expected, rel=1e-8, abs=1e-12)
    assert -5e6 - 10 < log_chi2_tail(1e7, float(df)) < -4.9e6


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.astype(np.int8),
        lambda x: np.asfortranarray(x.astype(np.uint8)),
        lambda x: x.astype(float),
        lambda x: np.repeat(x.astype(float), 2, axis=1)[:, ::2],
        lambda x: sparse.csc_array(x.astype(float)),
    ],
)
@pytest.mark.parametrize("n_rows", [5, 64, 1100])
def test_binary_packing(form, n_rows):
    matrix = np.random.default_rng(0).integers(0, 2, (n_rows, 70))
    matrix[-1, 3] = matrix[0, 69] = 2
    sets, is_binary = pack_binary(form(matrix))
    assert np.flatnonzero(~is_binary).tolist() == [3, 69]
    unpacked = np.unpackbits(sets.view(np.uint8), axis=1, count=n_rows, bitorder="little")
    assert (unpacked == (matrix.T == 1)).all()
    ones = (matrix == 1).astype(int)
    assert (cross_counts(sets, np.array([4, 0]), sets) == ones[:, [4, 0]].T @ ones).all()


@pytest.mark.parametrize("given", [[], [2], [2, 3], [2, 3, 4, 5]])
@pytest.mark.parametrize("gap_share", [0, 0.1])
def test_g_squared_is_its_definition(given, gap_share):
    # Four given variables make more groups than the bit sets take, so rows are labelled instead.
    rng = np.random.default_rng(1)
    data = discrete(rng, 70_011, [3, 2, 2, 4, 5, 4, 4])
    data[rng.random(data.shape) < gap_share] = np.nan
    plain, corrected = np.array([plain_g_squared(data, 0, other, given) for other in (1, 6)]).T
    test = build(data)
    assert separate(test, 0, given, [], range(1), [1, 6], 0.0)[0] == pytest.approx(plain, rel=1e-7)
    assert test.scan(0, given, [1, 6]) == pytest.approx(corrected, rel=1e-7)


@pytest.mark.parametrize("parents", [[], [1], [1, 2, 3, 4]])
def test_bdeu_is_its_definition(parents):
    from scipy.special import gammaln

    levels = np.array([3, 4, 5, 6, 4])
    data = discrete(np.random.default_rng(2), 700, levels).astype(int)
    counts = np.zeros(levels[[*parents, 0]])
    np.add.at(counts, tuple(data[:, [*parents, 0]].T), 1)
    cell = PRIOR_ROWS / counts.size
    expected = (gammaln(cell + counts) - gammaln(cell)).sum()
    expected += (gammaln(3 * cell) - gammaln(3 * cell + counts.sum(axis=-1))).sum()
    assert build(data.astype(float)).family_score(0, parents) == pytest.approx(expected)


@pytest.mark.parametrize("n_columns", [6, 300])
@pytest.mark.parametrize("form", [lambda x: 1e9 + 1e3 * x, lambda x: 1e50 * x, sparse.csc_array])
def test_fisher_z_is_its_definition(n_columns, form):
    data = continuous(np.random.default_rng(3), 200, n_columns)
    left = residuals(data[:, :3], data[:, 3:6])
    z = np.sqrt(200 - 3 - 3) * np.arctanh(np.corrcoef(left.T)[0, 1:])
    found = build(form(data)).scan(0, [3, 4, 5], [1, 2])
    assert found == pytest.approx(stats.chi2.logsf(z**2, 1), rel=1e-6)


@pytest.mark.parametrize("n_columns", [6, 300])
def test_the_single_precision_copy_of_a_large_table_changes_no_answer(n_columns, monkeypatch):
    data = 1e6 + continuous(np.random.default_rng(4), 2500, n_columns)
    data[:, 4] = data[:, 2] - 3 * data[:, 3]
    expected = build(data[100:]).scan(0, [2, 3], [1, 4, 5])
    monkeypatch.setattr("featroles.independence.classical.DOUBLE_CELLS", 0)
    found = build(data).without_rows(np.arange(100)).scan(0, [2, 3], [1, 4, 5])
    assert found == pytest.approx(expected, rel=1e-6, nan_ok=True)


def test_collinear_columns_count_once_and_cannot_be_judged():
    data = continuous(np.random.default_rng(4), 200, 6)
    data[:, 4] = data[:, 2] - 3 * data[:, 3]
    data[:, 5] = 7
    test = build(data)
    assert test.scan(0, [2, 3, 4, 5], [1]) == pytest.approx(test.scan(0, [2, 3], [1]))
    assert test.scan(0, [2, 3], [4, 5]) == pytest.approx([np.nan, 0], nan_ok=True)
    assert np.isnan(test.scan(4, [2, 3], [0])).all()


@pytest.mark.parametrize("given", [[], [3], [2, 3]])
def test_wilks_is_its_definition(given):
    frame = mixed(np.random.default_rng(5), 400)
    known = frame.dropna(subset=given)
    x, y = (
        residuals(pd.get_dummies(known[j], drop_first=True).to_numpy(float), known[given])
        for j in (1, 4)
    )
    ratio = (
        np.linalg.det(np.cov(x.T)) * np.linalg.det(np.cov(y.T)) / np.linalg.det(np.cov(x.T, y.T))
    )
    statistic = (len(known) - 1 - len(given) - 3) * np.log(ratio)
    assert build(frame).scan(1, given, [0, 4])[1] == pytest.approx(stats.chi2.logsf(statistic, 6))


def test_a_sparse_table_with_gaps_equals_its_dense_form():
    rng = np.random.default_rng(12)
    data = continuous(rng, 400, 5) * (rng.random((400, 5)) < 0.3)
    data[:30, 1] = data[20:60, 2] = np.nan
    expected = build(data).scan(0, [1], [2, 3])
    assert build(sparse.csc_array(data)).scan(0, [1], [2, 3]) == pytest.approx(expected)


TABLES = {
    GSquared: lambda rng: pd.DataFrame(discrete(rng, 1500, [2, 3, 2, 4, 2, 3, 2])),
    FisherZ: lambda rng: pd.DataFrame(continuous(rng, 300, 270)),
    Wilks: lambda rng: mixed(rng, 500),
}


@pytest.mark.parametrize("kind", TABLES)
def test_leaving_rows_out_equals_a_new_test(kind):
    frame = TABLES[kind](np.random.default_rng(6))
    whole = build(frame)
    assert type(whole) is kind
    before = whole.scan(0, [2, 3], [1, 4, 5])
    rest = whole.without_rows(np.arange(20)).without_rows(np.arange(10, 50))
    fresh = build(frame[50:])
    assert rest.scan(0, [2, 3], [1, 4, 5]) == pytest.approx(fresh.scan(0, [2, 3], [1, 4, 5]))
    assert rest.family_score(0, [1, 3]) == pytest.approx(fresh.family_score(0, [1, 3]))
    assert (whole.scan(0, [2, 3], [1, 4, 5]) == before).all()


@pytest.mark.parametrize("kind", TABLES)
def test_equivalent_dags_score_the_same(kind):
    score = build(TABLES[kind](np.random.default_rng(7))).family_score
    assert score(1, [3]) + score(4, [1, 3]) == pytest.approx(score(4, [3]) + score(1, [3, 4]))


@pytest.mark.parametrize("kind", [GSquared, FisherZ])
@pytest.mark.parametrize("log_alpha", [-5.0, 0.0])
def test_the_compiled_subset_loop_equals_the_generic_one(kind, log_alpha):
    test = build(TABLES[kind](np.random.default_rng(8)))
    question = 0, np.array([6]), np.array([4, 1, 3, 2]), range(1, 4), np.arange(1, 6), log_alpha
    options = {"williams": True} if kind is GSquared else {}
    quick, plain = test.separate(*question, **options), separate_by_scans(test, *question)
    assert quick[0] == pytest.approx(plain[0])
    assert (quick[1] == plain[1]).all()


@pytest.mark.parametrize("kind", TABLES)
def test_confounded_pairs_are_rejected_at_the_level_and_found_marginally(kind):
    rng = np.random.default_rng(9)
    cause = rng.integers(0, 3, (1000, 1))
    if kind is GSquared:
        data = np.where(rng.random((1000, 600)) < 0.5, cause, rng.integers(0, 3, (1000, 600)))
    else:
        data = cause + rng.normal(size=(1000, 600))
    data = np.hstack([cause, data]).astype(float)
    if kind is Wilks:
        data[rng.random(data.shape) < 0.1] = np.nan
    test = build(data)
    assert type(test) is kind
    others = np.arange(6, 601)
    rejected = [test.scan(target, [0], others) < np.log(0.05) for target in range(1, 6)]
    assert 0.035 < np.mean(rejected) < 0.065
    assert (test.scan(1, [], others) < np.log(0.05)).all()


def test_scans_keep_their_level_in_many_small_strata():
    test = build(np.random.default_rng(11).random((2000, 2000)) < 0.3)
    rejected = test.scan(0, range(1, 7), np.arange(7, 2000)) < np.log(0.05)
    assert 0.02 < rejected.mean() < 0.07


def test_a_table_too_thin_for_its_cells_cannot_tell():
    test = build(discrete(np.random.default_rng(10), 100, [4, 4, 4, 4]))
    assert np.isnan(test.scan(0, [2, 3], [1])).all()
