"""Files that are written whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from featroles.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path, and move it over `path` only if the block ends without an error."""
    final = Path(path).expanduser()
    scratch = final.with_name(f".{secrets.token_hex(4)}.{final.name}")
    try:
        yield scratch
        scratch.replace(final)
    except OSError as error:
        raise InputError(
            f"Cannot write {str(path)!r}: {error.strerror or error}. "
            "Choose a file in a folder that exists and that you may write to."
        ) from error
    finally:
        if scratch.exists():
            scratch.unlink()
