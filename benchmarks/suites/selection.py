"""Time, peak memory and accuracy of column selection, beside Boruta, bnlearn and drop-one refits.

Each tool runs in a process of its own, on the same table. Reading the table is not timed.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from scipy.io import loadmat

import featroles
from benchmarks.harness import DATA, in_fresh_process, print_table, run_r, timed
from featroles.simulate import Case, handbook_exercise

R_TOOLS = {"Boruta": ("boruta", "RSCRIPT_BORUTA"), "bnlearn iamb": ("iamb", "RSCRIPT")}


def analyse(X, y, causal=True):
    result = featroles.analyse(X, y, causal=causal, n_jobs=1)
    return result.strong + result.weak


def analyse_without_roles(X, y):
    return analyse(X, y, causal=False)


def markov_blanket(X, y):
    return featroles.markov_blanket(X, y, n_jobs=1)


def refit_100_trees(X, y):
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(100, max_features=1 / 3, min_samples_split=6)
    options = {"method": "refit", "learner": forest, "n_strong": 3, "n_weak": 2}
    result = featroles.analyse(X, y, causal=False, n_jobs=1, **options)
    return result.strong + result.weak


def madelon():
    variables = loadmat(DATA / "madelon" / "madelon.mat")
    relevant = json.loads((DATA / "madelon" / "relevant.json").read_text())
    return Case(variables["X"], variables["Y"].ravel() > 0, [], relevant)


def additive(n, p):
    """Six causes, half of them with curved effects, and noisy copies of four."""
    random = np.random.default_rng(1)
    X = random.normal(size=(n, p))
    X[:, 6:10] = X[:, :4] + random.normal(size=(n, 4))
    y = X[:, :3].sum(axis=1) + 1.5 * np.abs(X[:, 3:6]).sum(axis=1) + random.normal(size=n)
    return Case(X, y, list(range(6)), list(range(6, 10)))


def gaussian(n, p):
    """Four causes, three effects, and a spouse for each effect."""
    random = np.random.default_rng(2)
    X = random.normal(size=(n, p))
    y = 0.5 * X[:, :4].sum(axis=1) + random.normal(size=n)
    X[:, 4:7] += 0.5 * y[:, None] + 0.7 * X[:, 7:10]
    return Case(X, y, list(range(10)))


def binary(n, p):
    """Three causes, two effects, and a spouse for each effect."""
    random = np.random.default_rng(3)
    X = random.random((n, p)) < np.append([0.5] * 7, random.uniform(0.02, 0.5, p - 7))
    y = random.logistic(size=n) < 1.2 * X[:, :3].sum(axis=1) - 1.8
    X[:, 3:5] = random.logistic(size=(n, 2)) < 2.0 * y[:, None] + 2.0 * X[:, 5:7] - 2
    return Case(X.view(np.uint8), y, list(range(7)))


def warm_run(tool, folder):
    X, y = np.load(folder / "X.npy"), np.load(folder / "y.npy")
    first = timed(lambda: tool(X, y))
    repeats = 3 if first[1] < 10 else 1
    return min((timed(lambda: tool(X, y)) for _ in range(repeats)), key=lambda run: run[1])


def measure(tool, folder, cap):
    """The columns found, CPU seconds and peak MB; `None` for a peer that outruns the cap."""
    if callable(tool):
        (found, seconds), peak = in_fresh_process(warm_run, tool, folder)
        return found, seconds, peak
    name, rscript = R_TOOLS[tool]
    printed = run_r("select_columns.R", name, folder, rscript=rscript, cap=cap)
    if printed is None:
        return None
    seconds, peak, *found = printed.split()
    return [int(j) for j in found], float(seconds), float(peak)


def side_by_side(title, case, tools, cap):
    rows, truth = [], {*case.strong, *case.weak}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for stem, values in {"X": case.X, "y": case.y}.items():
            np.save(folder / stem, values)
            values.T.astype(np.float64, order="C").tofile(folder / f"{stem}.bin")
        for tool in tools:
            row = {"table": title, "tool": getattr(tool, "__name__", tool)}
            if outcome := measure(tool, folder, cap):
                found, row["CPU s"], peak = outcome
                row["peak MB"] = round(peak)
                row["found"] = f"{len(truth.intersection(found))} of {len(truth)}"
                row["false"] = len(set(found) - truth)
                row["times ours"] = row["CPU s"] / (rows or [row])[0]["CPU s"]
            else:
                row |= {"CPU s": f"over {cap}", "times ours": f"over {cap / rows[0]['CPU s']:.0f}"}
            rows.append(row)
    return rows


def run(quick: bool) -> None:
    cap, p = (20, 500) if quick else (60, 5000)
    exercise = [analyse_without_roles, refit_100_trees, "Boruta"]
    blankets = [markov_blanket, "bnlearn iamb"]
    rows = side_by_side("exercise, 200 x 50", handbook_exercise(10_000), exercise, cap)
    rows += side_by_side("Madelon (real), 2,600 x 500", madelon(), [analyse, "Boruta"], 2 * cap)
    rows += side_by_side("additive, 2,000 x 500", additive(2000, 500), [analyse, "Boruta"], cap)
    rows += side_by_side(f"Gaussian, 10,000 x {p:,}", gaussian(10_000, p), blankets, 2 * cap)
    rows += side_by_side(f"binary, 12,000 x {p:,}", binary(12_000, p), blankets, 2 * cap)
    print_table("Relevant columns, or the blanket (simulated but for Madelon)", rows)
