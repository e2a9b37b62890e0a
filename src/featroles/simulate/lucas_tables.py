"""LUCAS, the Causation and Prediction Challenge's lung cancer example, from its tables."""

import numpy as np
lazy import pandas as pd

from featroles.errors import InputError
from featroles.simulate.mechanisms import ProbabilityTable
from featroles.simulate.networks import Network

LUCAS_TARGET = "Lung_cancer"

# The parents, and P(true) with the parents at F, T or at FF, FT, TF, TT.
_TABLES: dict[str, tuple[tuple[str, ...], tuple[float, ...]]] = {
    "Smoking": (("Anxiety", "Peer_Pressure"), (0.43118, 0.74591, 0.8686, 0.91576)),
    "Yellow_Fingers": (("Smoking",), (0.23119, 0.95372)),
    "Anxiety": ((), (0.64277,)),
    "Peer_Pressure": ((), (0.32997,)),
    "Genetics": ((), (0.15953,)),
    "Attention_Disorder": (("Genetics",), (0.28956, 0.68706)),
    "Born_an_Even_Day": ((), (0.5,)),
    "Car_Accident": (("Fatigue", "Attention_Disorder"), (0.2274, 0.779, 0.78861, 0.97169)),
    "Fatigue": (("Coughing", LUCAS_TARGET), (0.35212, 0.56514, 0.80016, 0.89589)),
    "Allergy": ((), (0.32841,)),
    "Coughing": ((LUCAS_TARGET, "Allergy"), (0.1347, 0.64592, 0.7664, 0.99947)),
    LUCAS_TARGET: (("Smoking", "Genetics"), (0.23146, 0.86996, 0.83934, 0.99351)),
}

LUCAS_MANIPULATED: tuple[tuple[str, ...], ...] = (
    (),
    ("Smoking", "Yellow_Fingers", "Attention_Disorder", "Fatigue"),
    tuple(node for node in _TABLES if node != LUCAS_TARGET),
)


def lucas_network() -> Network:
    """The twelve binary nodes, with levels 0 and 1."""
    tables = {}
    for node, (parents, chances) in _TABLES.items():
        true = np.reshape(chances, (2,) * len(parents))
        tables[node] = ProbabilityTable((0, 1), np.stack([1 - true, true], axis=-1))
    return Network({node: parents for node, (parents, _) in _TABLES.items()}, tables)


def lucas(n: int = 2000, version: int = 0, seed: int = 0) -> pd.DataFrame:
    """Rows of LUCAS0, 1 or 2. The nodes in ``LUCAS_MANIPULATED[version]`` are fair coins."""
    if version not in (0, 1, 2):
        raise InputError(f"LUCAS has no version {version!r}. Use 0, 1 or 2.")
    return lucas_network().sample(n, seed, manipulated=LUCAS_MANIPULATED[version], how="shifted")
