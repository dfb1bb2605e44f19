"""Writing a file so that it is either whole or as it was before."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Raise OSError unless a file can be put at `path`."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is a folder or a device; give a file name")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {target.parent} does not exist; create it first")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: no permission for {target.parent}; choose another folder")


def publish(draft: Path, path: PathLike) -> None:
    """Put a finished file in the place of `path`, keeping that file's permissions."""
    target = Path(path).resolve()
    flush(draft)
    if target.exists():
        shutil.copymode(target, draft)
    os.replace(draft, target)


def flush(path: Path) -> None:
    """Wait until a file is on the disk."""
    with open(path, "rb+") as file:
        os.fsync(file.fileno())


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary name, with the same extension, that becomes `path` if the block succeeds."""
    check_writable(path)
    draft = Path(path).resolve().with_name(f".draft-{secrets.token_hex(4)}-{Path(path).name}")
    try:
        yield draft
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)
