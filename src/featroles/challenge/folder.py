"""A simulated set written out in the challenge's layout, with its truth beside it."""

from pathlib import Path

from featroles.challenge.files import PathLike, write_data, write_features
from featroles.simulate.stand_ins import StandIn

# Each file's ending, and the attribute of a `StandIn` that it holds.
_FILES = {
    "_train.data": "X_train",
    "_train.targets": "y_train",
    "_test.data": "X_test",
    "_test.targets": "y_test",
    "_blanket.ulist": "blanket",
    "_causes.ulist": "causes",
    "_effects.ulist": "effects",
    "_manipulated.ulist": "manipulated",
}
_SPATIAL_FILES = {
    "_spots.data": "coordinates",
    "_calibrants.ulist": "calibrants",
    "_train_clean.data": "X_train_clean",
}


def stand_in_files(data: StandIn, stem: PathLike) -> dict[Path, str]:
    """The files that `write_stand_in` writes, each with the attribute that goes into it."""
    files = _FILES if data.coordinates is None else _FILES | _SPATIAL_FILES
    return {Path(f"{stem}{ending}"): attribute for ending, attribute in files.items()}


def write_stand_in(data: StandIn, stem: PathLike) -> None:
    """Write ``STEM_train.data``, ``STEM_train.targets`` and the rest."""
    for path, attribute in stand_in_files(data, stem).items():
        write = write_features if path.suffix == ".ulist" else write_data
        write(path, getattr(data, attribute))
