"""A run's finished stages on disk, so that the same script can continue it."""

import contextlib
import json
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from .._runtime.files import PathLike, expand, replacing
from .._runtime.hashing import fingerprint
from ..cooccurrence import Counts
from ..counting import Update
from ..projection import Projection
from ..settings import ADDED_SINCE_FORMAT_1, SETTINGS, MachineSettings, Settings, names_of
from ..weights import Weights
from .schedule import Schedule

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2

# Other parts of a run's identity cover these, or they do not change its result.
_READING = ("encoding", "column", "lowercase", "tokenize")  # the corpus's hash is of the tokens that they give
_NOT_IN_IDENTITY = (*names_of(MachineSettings), *_READING, "epochs", "alpha", "min_alpha", "sorted_vocab")

#: All that decides a run's result, by the name that an error would give it.
type Identity = dict[str, Any]


class Progress(NamedTuple):
    """The state of a run after some epochs, including what its callbacks may have changed."""

    losses: list[float]
    weights: Weights
    locks: np.ndarray
    projection: Projection | None
    is_users_space: bool


def identify(settings: Settings, corpus: str, schedule: Schedule, weights: Weights, locks: np.ndarray) -> Identity:
    """The identity of a run on the corpus with this hash."""
    return settings.chosen(name for name in SETTINGS if name not in _NOT_IN_IDENTITY) | {
        "corpus": corpus,
        "epochs or alpha": fingerprint(schedule),
        "starting point": fingerprint(
            weights.vectors, weights.scalars, weights.anchors and weights.anchors.vectors, locks
        ),
    }


def is_format_1(folder: PathLike, call: int) -> bool:
    """Whether release 0.1.0 began this call's run."""
    recorded = _recorded_identity(folder, call)
    return bool(recorded) and "format" not in recorded


@contextlib.contextmanager
def open_checkpoint(folder: PathLike, call: int, identity: Identity, update: Update) -> Iterator["Checkpoint"]:
    """Hold the folder for one run; refuse it if it is in use, or if it has another run's work for this `call`."""
    own = _folder_of(folder, call)
    own.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(own.parent / "lock").acquire(blocking=False)
    except filelock.Timeout:
        raise RuntimeError(
            f"another run is using the checkpoint in {folder}; wait for it to end, or choose another checkpoint_dir"
        ) from None
    with lock:
        if any(own.glob("*.npz")):
            recorded = _recorded_identity(folder, call)
            if "format" not in recorded:
                recorded = dict(ADDED_SINCE_FORMAT_1) | recorded
                if recorded.get("corpus") != identity["corpus"] and _has_tally_of(update, own / "counts.npz"):
                    recorded["corpus"] = identity["corpus"]
            _check_identity(recorded, identity, folder)
        else:
            with replacing(own / "run.json") as draft:
                draft.write_text(json.dumps({"format": FORMAT_VERSION} | identity, indent=1))
        yield Checkpoint(own)


class Checkpoint:
    """The files of one `train` call."""

    def __init__(self, folder: Path) -> None:
        self._counts, self._weights = folder / "counts.npz", folder / "weights.npz"

    def counts(self, count: Callable[[], Counts]) -> Counts:
        """The counts that an earlier run finished; else call `count` and keep the result."""
        if self._counts.exists():
            logger.info("continuing from the counts in %s", self._counts)
            return Counts.load(self._counts)
        counts = count()
        counts.save(self._counts)
        return counts

    def save(self, progress: Progress) -> None:
        """Record the state before the first epoch, or after one."""
        losses, weights, locks, projection, is_users_space = progress
        arrays = {"vectors": weights.vectors, "scalars": weights.scalars, **(vars(projection) if projection else {})}
        with replacing(self._weights) as draft:
            np.savez(draft, losses=losses, locks=locks, is_users_space=is_users_space, **arrays)

    def restore(self, start: Progress) -> Progress:
        """The last state recorded. Without one, `start` is recorded."""
        if not self._weights.exists():
            self.save(start)
            return start
        with _reporting_damage(self._weights), np.load(self._weights) as file:
            saved = dict(file)
            if saved["vectors"].shape != start.weights.vectors.shape:
                raise ValueError("its vectors have another shape")
            weights = Weights.from_scalars(
                saved["vectors"], saved["scalars"], start.weights.evidence, start.weights.anchors
            )
            losses = list(map(float, saved["losses"]))
        logger.info("continuing from %s after %i epochs", self._weights, len(losses))
        projection = (
            Projection(saved["matrix"], saved["offset"], saved["extra"]) if "matrix" in saved else start.projection
        )
        # Format 1 has neither the locks nor the flag.
        is_users_space = bool(saved.get("is_users_space", start.is_users_space))
        return Progress(losses, weights, saved.get("locks", start.locks), projection, is_users_space)


def _folder_of(folder: PathLike, call: int) -> Path:
    return Path(expand(folder), f"train-{call}")


def _recorded_identity(folder: PathLike, call: int) -> Identity:
    path = _folder_of(folder, call) / "run.json"
    with _reporting_damage(path):
        return dict(json.loads(path.read_text())) if path.exists() else {}


def _has_tally_of(update: Update, path: Path) -> bool:
    """Format 1's hash of a corpus depends on the pieces it was read in, so its words' frequencies must stand in."""
    if not path.exists():
        return False
    counts, tokens = Counts.load(path), sum(text.tally.tokens for text in update.texts)
    return counts.words == update.words.word_counts() and counts.origin.tokens == tokens


def _check_identity(recorded: Identity, identity: Identity, folder: PathLike) -> None:
    if recorded.get("format", 1) > FORMAT_VERSION:
        raise ValueError(f"the checkpoint in {folder} has format {recorded['format']}; upgrade gensim_glove to use it")
    if different := [name for name, value in identity.items() if recorded.get(name) != value]:
        raise ValueError(
            f"the checkpoint in {folder} is from a run with a different {', '.join(different)}; "
            "delete that folder to start afresh, or choose another checkpoint_dir"
        )


@contextlib.contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ValueError(f"{path} is damaged ({error}); delete that file to do its part of the run again") from error
