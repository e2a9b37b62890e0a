"""The files and scores of the WCCI 2008 Causation and Prediction Challenge.

Features are 0-based positions in Python, and numbered from 1 in the files.
"""

from featroles.challenge.entry import make_submission
from featroles.challenge.files import (
    read_data,
    read_features,
    read_targets,
    write_data,
    write_features,
)
from featroles.challenge.folder import write_stand_in
from featroles.challenge.scores import Scores, auc, fscore, score
from featroles.challenge.submission import Submission, nested_sizes, nested_subsets

__all__ = [
    "Scores",
    "Submission",
    "auc",
    "fscore",
    "make_submission",
    "nested_sizes",
    "nested_subsets",
    "read_data",
    "read_features",
    "read_targets",
    "score",
    "write_data",
    "write_features",
    "write_stand_in",
]
