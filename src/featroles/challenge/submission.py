"""An entry to the challenge: a list of features, and predictions made from them."""

from dataclasses import dataclass
from pathlib import Path

from featroles.arrays import Floats, Positions
from featroles.challenge.files import PathLike, read_data, read_features, write_data, write_features
from featroles.errors import InputError

SUFFIXES = ("_feat.slist", "_feat.ulist", "_train.predict", "_test.predict")


def nested_sizes(length: int) -> list[int]:
    """1, 2, 4, ... below `length`, and then `length` itself."""
    return [*(2**power for power in range(max(length - 1, 0).bit_length())), length]


def nested_subsets(ranking: Positions) -> list[list[int]]:
    """The best 1, 2, 4, ... features of a ranking; the last subset is all of it."""
    return [[int(j) for j in ranking[:size]] for size in nested_sizes(len(ranking))]


@dataclass(frozen=True, eq=False)
class Submission:
    """Predictions have one column or, for an ordered list, one for each nested subset."""

    features: list[int]
    ordered: bool
    train: Floats
    test: Floats | None = None

    def __post_init__(self) -> None:
        widths = {part.size // len(part) for part in (self.train, self.test) if part is not None}
        nested = len(nested_sizes(len(self.features))) if self.ordered else 1
        if widths not in ({1}, {nested}):
            raise InputError(
                f"The predictions have {' and '.join(map(str, sorted(widths)))} columns, which do "
                f"not fit {'an ordered' if self.ordered else 'an unordered'} list of "
                f"{len(self.features)} features. Give one column, or with an ordered list one for "
                "each subset of 1, 2, 4, ... features, alike for training and test rows."
            )

    @classmethod
    def read(cls, stem: PathLike) -> Submission:
        """Read ``STEM_feat.slist`` (or else ``.ulist``) and the ``.predict`` files."""
        slist, ulist, train, test = (Path(f"{stem}{end}").expanduser() for end in SUFFIXES)
        ordered = not ulist.exists()
        if not ordered and slist.exists():
            raise InputError(f"Both {str(slist)!r} and {str(ulist)!r} exist. Remove one.")
        features = read_features(slist if ordered else ulist)
        return cls(features, ordered, read_data(train), read_data(test) if test.exists() else None)

    def write(self, stem: PathLike) -> None:
        """Write the files that `read` takes."""
        slist, ulist, train, test = (f"{stem}{end}" for end in SUFFIXES)
        write_features(slist if self.ordered else ulist, self.features)
        write_data(train, self.train)
        if self.test is not None:
            write_data(test, self.test)
