"""The stable predictors after simulated manipulations, beside ridge and an oracle."""

import pandas as pd

from benchmarks.harness import print_table
from benchmarks.interventions import GROUPS, N_NEW, N_TEST, problems
from featroles import LOORidge, StableClassifier, StableRegressor
from featroles.analysis.ensembles import fit_ensembles
from featroles.analysis.strategy_names import STRATEGIES
from featroles.simulate.networks import MANIPULATIONS
from featroles.table.prepare import prepare
from featroles.table.schema import Schema, conform

SITUATIONS = ("known", "X_new", "unknown")
N_MODELS = 10


def run(quick: bool) -> None:
    for group in GROUPS:
        print_group(group, 1 if quick else 6)


def print_group(group, per_network):
    after, unchanged = [], []
    for k, problem in enumerate(problems(group, per_network)):
        X, y = problem.rows(problem.n_rows, 0)
        how = MANIPULATIONS[k % len(MANIPULATIONS)]
        after += [_after(problem, X, y, how, every_effect) for every_effect in (True, False)]
        unchanged.append({"network": problem.name} | _unchanged(problem, X, y))
    after, unchanged = pd.DataFrame(after), pd.DataFrame(unchanged)
    every = after[after["every effect"]]
    parts = [("all", every), *every.groupby("how"), *every.groupby("rows")]
    parts += [*every.groupby("target"), *every.groupby("network")]
    parts.append(("half the effects", after[~after["every effect"]]))
    print_table(f"Gap closed, {group} (simulated)", [_gaps(*part) for part in parts])
    counts = after[["manipulated", "found", "reported"]].sum()
    print_table(f"Changed columns, {group}", [counts.to_dict()])
    parts = [("all", unchanged), *unchanged.groupby("network")]
    print_table(f"Mean AUC with nothing manipulated, {group}", [_means(*part) for part in parts])


def _fitted(problem, X, y, manipulated="unknown", X_new=None):
    kind = StableRegressor if problem.is_amount else StableClassifier
    return kind(manipulated, n_jobs=1).fit(X, y, X_new=X_new)


def _score(problem, model, X, y):
    return problem.score(y, model.predict(X) if problem.is_amount else model.decision_function(X))


def _after(problem, X, y, how, every_effect):
    manipulated = problem.manipulated(every_effect)
    X_test, y_test = problem.rows(N_TEST, 1, manipulated, how)
    adapted = _fitted(problem, X, y, X_new=problem.rows(N_NEW, 2, manipulated, how)[0])
    models = _fitted(problem, X, y, manipulated), adapted, _fitted(problem, X, y)
    ridge = LOORidge().fit(pd.get_dummies(X).to_numpy(float), y)
    return {
        "every effect": every_effect,
        "how": how,
        "rows": problem.n_rows,
        "target": "amount" if problem.is_amount else "classes",
        "network": problem.name,
        "ridge": problem.score(y_test, ridge.predict(pd.get_dummies(X_test).to_numpy(float))),
        "oracle": problem.oracle(X_test, y_test, manipulated, how),
        **{k: _score(problem, m, X_test, y_test) for k, m in zip(SITUATIONS, models, strict=True)},
        "manipulated": len(manipulated),
        "found": len(set(adapted.changed_) & set(manipulated)),
        "reported": len(adapted.changed_),
    }


def _unchanged(problem, X, y):
    X_test, y_test = problem.rows(N_TEST, 1)
    dataset = prepare(X, y)
    table = conform(X_test, Schema.of(dataset.features))
    ensembles = fit_ensembles(dataset, STRATEGIES, N_MODELS, n_jobs=1)
    adapted = _fitted(problem, X, y, X_new=problem.rows(N_NEW, 2)[0])
    return {
        **{name: problem.score(y_test, found.outputs(table)) for name, found in ensembles.items()},
        "manipulated=[]": _score(problem, _fitted(problem, X, y, []), X_test, y_test),
        "X_new": _score(problem, adapted, X_test, y_test),
        "any change reported": bool(adapted.changed_),
    }


def _means(label, rows):
    means = rows.mean(numeric_only=True)
    best = means[list(STRATEGIES)].max()
    return {"problems": label, "best of the five": best, **means.drop(list(STRATEGIES))}


def _gaps(label, rows):
    means = rows[["ridge", "oracle", *SITUATIONS]].mean()
    closed = (means - means["ridge"]) / (means["oracle"] - means["ridge"])
    return {"problems": f"{label} ({len(rows)})", **means[["ridge", "oracle"]].round(3)} | {
        situation: f"{closed[situation]:.0%}" for situation in SITUATIONS
    }
