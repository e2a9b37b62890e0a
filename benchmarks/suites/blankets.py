"""The default Markov blanket beside bnlearn's, on simulated samples of known networks."""

from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np

import featroles
from benchmarks.harness import print_table, timed
from benchmarks.known_graphs import GROUPS, Case, blanket_in, bnlearn, cases
from benchmarks.suites.searches import mean_f1

METHODS = ("hc", "tabu", "mmhc", "inter.iamb")
# Past this many cells the other methods take minutes, so only hc runs.
MANY_CELLS = 1_000_000


def compare(case: Case) -> dict[str, Any]:
    truth = [case.network.blanket(target) for target in case.targets]
    find = partial(featroles.markov_blanket, case.frame, n_jobs=1)
    for target in case.targets[:2]:
        find(target)  # Loads the compiled code.
    found, seconds = timed(lambda: [find(target) for target in case.targets])
    row = {"group": case.group, "network": case.name, "rows": len(case.frame)}
    row["featroles"] = mean_f1(found, truth)
    # inter.iamb takes minutes on the non-linear networks.
    methods = METHODS[:3] if case.group == "random" else METHODS
    peers = bnlearn(case.frame, methods[: 1 if case.frame.size > MANY_CELLS else None])
    for method in METHODS:
        if method in peers:
            blankets = [blanket_in(peers[method][1], target) for target in case.targets]
            row[method] = mean_f1(blankets, truth)
    row["ms"] = 1000 * seconds / len(case.targets)
    if peers:
        row["time / hc"] = seconds / len(case.targets) / peers["hc"][0]
    return row


def summary(label: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Means over the samples. Where a method did not run, it is given hc's F1."""
    rows = [row for row in rows if "hc" in row]
    means = {
        method: float(np.mean([row.get(method, row["hc"]) for row in rows]))
        for method in ("featroles", *METHODS)
        if method in rows[0]
    }
    ratio = geometric_mean(row["time / hc"] for row in rows)
    return {"networks": label, **means, "time / hc": ratio}


def run(quick: bool) -> None:
    rows = [compare(case) for case in cases((500, 5000), 8 if quick else 20, quick)]
    print_table("Blanket F1 and time for one target (simulated)", rows)
    means = [summary(group, [row for row in rows if row["group"] == group]) for group in GROUPS]
    means.append(summary("all standard", [row for row in rows if row["group"] != "random"]))
    print_table("Mean blanket F1; geometric mean of the time", means)
