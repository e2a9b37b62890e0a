"""Output folders."""

from pathlib import Path

from featroles.errors import InputError


def made_folder(path: str) -> Path:
    """The folder at `path`, created if need be."""
    folder = Path(path).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use {path!r} as a folder: {error.strerror}. Choose another."
        ) from None
    return folder
