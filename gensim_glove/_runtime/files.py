"""Paths, and writing files so that each is either whole or as it was before.

A file is drafted under its own name in a folder beside it, `<name>.partial-<tag>-<process>-<machine>`. The folder
goes when the writing ends. If the process is killed first, the next write to that name removes it.
"""

import contextlib
import glob
import os
import platform
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

import psutil

type PathLike = str | os.PathLike[str]

_MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"
_DRAFT_FOLDER = re.compile(r"\.partial-(?P<tag>[0-9a-f]{8})-(?P<process>\d{1,9})-(?P<machine>[0-9a-f]{8})$")
_ABANDONED_AFTER_SECONDS = 24 * 3600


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
    check_writable(path)
    target = real_path(path)
    for folder, owner in _draft_folders(target):
        if _is_abandoned(folder, owner):
            shutil.rmtree(folder, ignore_errors=True)
    folder = target.with_name(f"{target.name}.partial-{secrets.token_hex(4)}-{os.getpid()}-{_MACHINE}")
    folder.mkdir(mode=0o700)
    try:
        yield folder / Path(path).name
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_draft_folder(path: Path) -> bool:
    """Whether `drafting` made this."""
    return bool(_DRAFT_FOLDER.search(path.name))


def tag_of(draft: Path) -> str:
    """The random tag that tells this draft from others of the same file."""
    return draft.parent.name.split("-")[-3]


def tags_in_progress(path: PathLike) -> set[str]:
    """The tags of the drafts of `path` that some process may still be writing."""
    return {owner["tag"] for _, owner in _draft_folders(real_path(path))}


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


def _draft_folders(target: Path) -> Iterator[tuple[Path, re.Match[str]]]:
    for folder in target.parent.glob(glob.escape(target.name) + ".partial-*"):
        if owner := _DRAFT_FOLDER.match(folder.name, len(target.name)):
            yield folder, owner


def _is_abandoned(folder: Path, owner: re.Match[str]) -> bool:
    if owner["machine"] == _MACHINE and not psutil.pid_exists(int(owner["process"])):
        return True
    try:
        return time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_SECONDS
    except FileNotFoundError:  # its writer has just finished
        return False
