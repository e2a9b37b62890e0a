"""Simulated samples with a known graph, and what bnlearn makes of them."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import DATA, run_r
from featroles.simulate import Network, random_network, read_network

# The method's constants were chosen on the first group, and on other seeds of the random kinds.
GROUPS = {
    "tuned on": ("child", "alarm", "hepar2", "andes", "ecoli70"),
    "held out": ("asia", "insurance", "magic-niab", "pigs"),
    "random": ("linear-non-gaussian", "non-linear", "mixed"),
}
SEED = 7

Arcs = set[tuple[str, ...]]


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    network: Network
    frame: pd.DataFrame
    targets: list[str]


def cases(sizes: Sequence[int], n_targets: int, quick: bool) -> Iterator[Case]:
    for group, names in GROUPS.items():
        for name in names[: 1 if quick else None]:
            if group == "random":
                network = random_network(30, name, degree=3, seed=SEED)
            else:
                network = read_network(next((DATA / "networks").glob(f"{name}.*")))
            for n_rows in sizes:
                frame = network.sample(n_rows, SEED)
                usable = [t for t in network.nodes if network.blanket(t) and frame[t].nunique() > 1]
                targets = np.random.default_rng(n_rows).permutation(usable)[:n_targets].tolist()
                yield Case(group, name, network, frame, targets)


def bnlearn(frame: pd.DataFrame, methods: Sequence[str]) -> dict[str, tuple[float, Arcs]]:
    """Each method's CPU seconds and arcs, also as "<method>.cpdag". Empty past two minutes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sample.csv"
        # A prefix keeps R from reading levels such as 0 and TRUE as numbers.
        labelled = frame.apply(lambda c: c if c.dtype == float else "L" + c.cat.codes.astype(str))
        labelled.to_csv(path, index=False)
        printed = run_r("bnlearn_roles.R", path, *methods, cap=120) or ""
    lines = (line.split() for line in printed.splitlines())
    return {
        method: (float(seconds), {tuple(arc.split(">")) for arc in arcs})
        for method, seconds, *arcs in lines
    }


def blanket_in(arcs: Arcs, target: str) -> set[str]:
    """Neighbours, and the other parents of children. An undirected edge is two arcs."""
    children = {head for tail, head in arcs if tail == target and (head, tail) not in arcs}
    spouses = {tail for tail, head in arcs if head in children and (head, tail) not in arcs}
    return {node for arc in arcs if target in arc for node in arc}.union(spouses) - {target}


def causes_in(arcs: Arcs, target: str) -> set[str]:
    return {tail for tail, head in arcs if head == target and (head, tail) not in arcs}


def precision_and_recall(pairs: Sequence[tuple[set[str], set[str]]]) -> str:
    """Pooled over (found, true) pairs."""
    hits = sum(len(found & true) for found, true in pairs)
    n_found, n_true = (sum(map(len, sets)) for sets in zip(*pairs, strict=True))
    return f"{hits / n_found:.2f}, {hits / n_true:.2f}" if n_found else "none named"
