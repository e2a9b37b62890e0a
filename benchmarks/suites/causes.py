"""Direct causes and the calibration of p_cause, beside bnlearn, on simulated known networks."""

from collections import defaultdict
from typing import Any

import numpy as np

import featroles
from benchmarks.harness import print_table
from benchmarks.known_graphs import bnlearn, cases, causes_in, precision_and_recall

PEERS = ("tabu", "tabu.cpdag", "mmhc", "mmhc.cpdag")


def calibration_error(forecasts: list[tuple[float, bool]]) -> float:
    """The mean gap between probability and frequency, over ten equal bins weighted by size."""
    chance, outcome = np.array(forecasts).T
    bins = np.minimum((10 * chance).astype(int), 9)
    return float(np.abs(np.bincount(bins, chance - outcome)).sum() / len(chance))


def run(quick: bool) -> None:
    named: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    forecasts: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    for case in cases((500, 2000), 6 if quick else 12, quick):
        peers = bnlearn(case.frame, ("tabu", "mmhc"))
        labels = [case.group] + ["all standard"] * (case.group != "random")
        for target in case.targets:
            truth = set(case.network.parents[target])
            result = featroles.analyse(case.frame, target, n_jobs=1, progress=False)
            found = {peer: causes_in(peers[peer][1], target) for peer in PEERS if peer in peers}
            for label in labels:
                for method, causes in {"featroles": set(result.causes), **found}.items():
                    named[label][method].append((causes, truth))
                chances = result.table["p_cause"]
                forecasts[label] += [(chances[name], name in truth) for name in result.blanket]
    rows = [
        {
            "networks": label,
            **{method: precision_and_recall(pairs) for method, pairs in methods.items()},
            "calibration error, blanket columns": calibration_error(forecasts[label]),
        }
        for label, methods in named.items()
    ]
    print_table("Direct causes: precision, recall (simulated)", rows)
