"""The strategies' names, apart from their code so that ``--help`` loads none of it."""

STRATEGIES = ("none", "non-causal", "blanket", "causes+effects", "causes")
