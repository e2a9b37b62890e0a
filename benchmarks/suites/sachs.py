"""Roles on real data: the protein measurements of Sachs et al. (2005), and LUCAS0."""

import re
from typing import Any

import numpy as np
import pandas as pd

import featroles
from benchmarks.harness import DATA, print_table
from benchmarks.known_graphs import Arcs, blanket_in, bnlearn, causes_in, precision_and_recall
from benchmarks.suites.searches import mean_f1

FOLDER = DATA / "sachs"
N_PROTEINS, N_BASELINE = 11, 853

Answers = dict[str, tuple[set[str], set[str]]]


def own(proteins: pd.DataFrame, environment: Any) -> Answers:
    results = {
        name: featroles.analyse(proteins, name, environment=environment, n_jobs=1, progress=False)
        for name in proteins
    }
    return {name: (set(found.blanket), set(found.causes)) for name, found in results.items()}


def causal_learn(frame: pd.DataFrame) -> dict[str, Arcs]:
    from causallearn.search.ConstraintBased.PC import pc
    from causallearn.search.FCMBased.lingam import DirectLiNGAM

    marks = pc(frame.to_numpy(), 0.01, show_progress=False).G.graph == -1
    slopes = DirectLiNGAM().fit(frame.to_numpy()).adjacency_matrix_.T != 0
    return {
        method: {(frame.columns[a], frame.columns[b]) for a, b in np.argwhere(arcs)}
        for method, arcs in (("PC", marks), ("DirectLiNGAM", slopes))
    }


def peers(proteins: pd.DataFrame, conditions: pd.DataFrame | None) -> dict[str, Answers]:
    """The peers get the conditions as further columns, and are judged on the proteins alone."""
    frame = pd.concat([proteins, conditions], axis=1).astype(float)
    found = bnlearn(frame, ("tabu", "mmhc"))
    graphs = {f"bnlearn {method}": arcs for method, (_, arcs) in found.items()}
    graphs |= {f"causal-learn {method}": arcs for method, arcs in causal_learn(frame).items()}
    names = set(proteins)
    return {
        method: {t: (blanket_in(arcs, t) & names, causes_in(arcs, t) & names) for t in proteins}
        for method, arcs in graphs.items()
    }


def run(quick: bool) -> None:
    lucas = featroles.analyse(DATA / "lucas" / "lucas0_train.csv", "Lung_cancer", n_jobs=1)
    kinds = ("causes", "effects", "neighbours", "spouses", "irrelevant")
    print_table("LUCAS0", [{kind: ", ".join(getattr(lucas, kind)) for kind in kinds}])

    table = pd.read_csv(next(FOLDER.glob("*maximum.2.txt")), sep="\t")
    baseline = table.iloc[:N_BASELINE, :N_PROTEINS]
    # The file is sorted by condition, which would pass for a time order.
    table = table.sample(frac=1, random_state=0, ignore_index=True)
    proteins, conditions = table.iloc[:, :N_PROTEINS], table.iloc[:, N_PROTEINS:]
    environment = conditions.groupby(list(conditions)).ngroup()
    truth = set(re.findall(r"(\w+) --> (\w+)", next(FOLDER.glob("*graph.txt")).read_text()))
    settings = {
        "baseline rows": (baseline, None, None),
        "all rows, pooled": (proteins, None, None),
        # One indicator is left out, because the others nearly determine it.
        "all rows, with conditions": (proteins, environment, conditions.iloc[:, 1:]),
    }
    rows = []
    for setting, (data, codes, indicators) in list(settings.items())[: 1 if quick else None]:
        for method, answers in {"featroles": own(data, codes), **peers(data, indicators)}.items():
            blankets = [blanket for blanket, _ in answers.values()]
            causes = [(found, causes_in(truth, t)) for t, (_, found) in answers.items()]
            rows.append(
                {
                    "data": setting,
                    "method": method,
                    "blanket F1": mean_f1(blankets, [blanket_in(truth, t) for t in answers]),
                    "causes named": sum(len(found) for found, _ in causes),
                    "precision, recall": precision_and_recall(causes),
                }
            )
    print_table("Sachs, against the reference network, each protein as the target", rows)
