"""The strategies' names and defaults, apart from the code so that ``--help`` loads none of it."""

STRATEGIES = ("none", "non-causal", "blanket", "causes+effects", "causes")
# The level of each test and the largest conditioning set, as in the examples of Causal Explorer.
ALPHA, MAX_SIZE = 0.05, 3
