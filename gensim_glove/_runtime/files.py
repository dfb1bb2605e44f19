"""Paths, and writing files so that each is either whole or as it was before.

A file is drafted under its own name in a folder beside it, `<name>.partial-glove`, while a lock keeps other writers
waiting. The folder goes when the writing ends. If the process is killed first, the next write to that name removes it.
"""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

type PathLike = str | os.PathLike[str]

DRAFT_FOLDER, DRAFT_LOCK = ".partial-glove", ".partial-glove-lock"


def is_url(path: PathLike) -> bool:
    """Whether `path` is for smart_open to fetch."""
    return "://" in os.fspath(path)


def expand(path: PathLike) -> str:
    """A user's path or URL as a string, with any leading `~` replaced by the home folder."""
    return os.path.expanduser(path)


def real_path(path: PathLike) -> Path:
    """Where a user's path leads, through `~` and symbolic links."""
    return Path(expand(path)).resolve()


def check_writable(path: PathLike) -> None:
    """Raise OSError unless a file can be put at `path`."""
    target = real_path(path)
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is a folder or a device; give a file name")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {target.parent} does not exist; create it first")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: no permission for {target.parent}; choose another folder")


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft, of the same name in another folder, that becomes `path` if the block succeeds."""
    with drafting(path) as draft:
        yield draft
        publish(draft, path)


@contextlib.contextmanager
def replacing_together(*paths: PathLike) -> Iterator[list[Path]]:
    """Like `replacing`, for files that make sense only as a set: a new one never stands beside an old one."""
    with contextlib.ExitStack() as folders:
        drafts = [folders.enter_context(drafting(path)) for path in paths]
        yield drafts
        targets = list(map(real_path, paths))
        for draft, target in zip(drafts, targets, strict=True):
            _finish(draft, target)
        with contextlib.ExitStack() as undo:
            for draft, target in zip(drafts, targets, strict=True):
                if target.exists():
                    previous = draft.with_name(f"{draft.name}.previous")
                    os.replace(target, previous)
                    undo.callback(os.replace, previous, target)
            for draft, target in zip(drafts, targets, strict=True):
                os.replace(draft, target)
                undo.callback(target.unlink)
            undo.pop_all()


@contextlib.contextmanager
def drafting(path: PathLike) -> Iterator[Path]:
    """Yield a path with the name of `path`, in a new folder that lasts as long as the block."""
    from filelock import FileLock  # only now, since the command's parser imports this module

    check_writable(path)
    folder, lock = (Path(f"{real_path(path)}{ending}") for ending in (DRAFT_FOLDER, DRAFT_LOCK))
    with FileLock(lock):
        try:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
            yield folder / Path(path).name
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with contextlib.suppress(PermissionError):  # on Windows, filelock removes it
                lock.unlink()  # a waiting writer notices, and locks a new file


def publish(draft: Path, path: PathLike) -> None:
    """Put a finished file in the place of `path`."""
    target = real_path(path)
    _finish(draft, target)
    try:
        os.replace(draft, target)
    except PermissionError:
        # Windows cannot replace a file that is open, as a NamedTemporaryFile is, but can write into it.
        shutil.copyfile(draft, target)


def _finish(draft: Path, target: Path) -> None:
    """Wait until the draft is on the disk, and give it the permissions of the file it will replace."""
    with open(draft, "rb+") as file:
        os.fsync(file.fileno())
    with contextlib.suppress(FileNotFoundError):
        shutil.copymode(target, draft)


@contextlib.contextmanager
def reporting_damage(problem: str, advice: str) -> Iterator[None]:
    """Turn whatever goes wrong while making sense of a file into a ValueError, unless the system refused to read it."""
    try:
        yield
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except MemoryError as error:  # a damaged length can ask for any amount
        raise MemoryError(f"{problem} (it asks for more memory than there is); {advice}") from error
    except Exception as error:  # zipfile, pickle and NumPy raise all sorts
        raise ValueError(f"{problem} ({error!s:.300}); {advice}") from error
