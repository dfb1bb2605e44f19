"""The finished stages of each `train` call, so that the same script or the same model can continue it."""

import contextlib
import json
import logging
from collections.abc import Callable, Iterator
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from .._runtime.files import expand, replacing, reporting_damage
from .._runtime.hashing import fingerprint
from ..cooccurrence import Counts
from ..corpus.signature import Signature
from ..counting import Batch, Update
from ..embeddings import Embeddings
from ..parameters import Anchors, Parameters, Projection, projected
from ..settings import ADDED_SINCE_FORMAT_1, FORMER_DEFAULTS, MACHINE, READING, SETTINGS, Settings

logger = logging.getLogger(__name__)

FORMAT_VERSION = 3

# Other parts of a run's identity cover these, or they do not change its result.
_NOT_IN_IDENTITY = (*MACHINE, *READING, "epochs", "alpha", "min_alpha", "sorted_vocab")

#: All that decides a run's result, by the name that an error would give it.
type Identity = dict[str, Any]


def _identify(update: Update, embeddings: Embeddings, settings: Settings) -> Identity:
    """The identity of a run that is about to begin."""
    start, end = float(settings.alpha), float(settings.alpha if settings.min_alpha is None else settings.min_alpha)
    parameters, locks = embeddings.parameters, embeddings.wv.vectors_lockf
    signatures = [text.signature.ordered for text in update.texts]
    return settings.chosen(name for name in SETTINGS if name not in _NOT_IN_IDENTITY) | {
        "corpus": fingerprint(signatures, update.base and update.base.digest(), update.words.keys),
        "epochs or alpha": fingerprint(
            _Verbatim(f"Schedule(epochs={settings.epochs}, start_alpha={start}, end_alpha={end})")
        ),
        "starting point": fingerprint(
            parameters.vectors, parameters.scalars, parameters.anchors and parameters.anchors.vectors, locks
        ),
    }


class _Verbatim(str):
    """Hashed as earlier formats hashed the object that it describes."""

    __repr__ = str.__str__


@dataclass(frozen=True)
class Checkpoint:
    """The files of one call. Without a folder, it keeps nothing."""

    folder: Path | None

    @classmethod
    def of(cls, settings: Settings, call: int) -> "Checkpoint":
        """For a model's call of this number."""
        return cls(Path(expand(settings.checkpoint_dir), f"train-{call}") if settings.checkpoint_dir else None)

    @property
    def format(self) -> int:
        """That of the release which began the call."""
        recorded = self._recorded()
        return int(recorded.get("format", 1)) if recorded else FORMAT_VERSION

    @property
    def is_old(self) -> bool:
        """Whether an earlier release began the call."""
        return self.format < FORMAT_VERSION

    def as_begun(self, settings: Settings, accumulate: bool | None) -> Settings:
        """A call that 0.1.0 began ends as it would have there, with nothing newer switched on."""
        then = {name: value for name, value in ADDED_SINCE_FORMAT_1.items() if name not in READING}
        then["accumulate"] = bool(accumulate)
        return replace(settings, **then) if self.format == 1 else settings

    def locked(self) -> contextlib.AbstractContextManager[object]:
        """Hold the folder for one run."""
        if self.folder is None:
            return contextlib.nullcontext()
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            return filelock.FileLock(self.folder.parent / "lock").acquire(blocking=False)
        except filelock.Timeout:
            raise RuntimeError(
                f"another run is using the checkpoint in {self.folder.parent}; wait for it to end, "
                "or choose another checkpoint_dir"
            ) from None

    def claim(self, update: Update, embeddings: Embeddings, settings: Settings) -> None:
        """Record which run this is. Raise ValueError if the folder has another's work."""
        if self.folder is None:
            return
        identity = _identify(update, embeddings, settings)
        if any(self.folder.glob("*.npz")):
            return self._check(identity, update)
        with replacing(self.folder / "run.json") as draft:
            draft.write_text(json.dumps({"format": FORMAT_VERSION} | identity, indent=1))

    def counts(self, count: Callable[[], Counts]) -> Counts:
        """The counts that an earlier run finished; else call `count`, and keep the result."""
        if self.folder is None:
            return count()
        if (path := self.folder / "counts.npz").exists():
            logger.info("continuing from the counts in %s", path)
            return Counts.load(path)
        counts = count()
        counts.save(path)
        return counts

    def save(self, embeddings: Embeddings, losses: list[float]) -> None:
        """Record the state before the first epoch, or after one."""
        if self.folder is not None:
            with replacing(self.folder / "weights.npz") as draft:
                np.savez(draft, allow_pickle=False, losses=losses, **embeddings.snapshot())

    def restore(self, embeddings: Embeddings) -> list[float]:
        """Go to the last state recorded, and return its losses. Without one, the present state is recorded."""
        if self.folder is None or not (path := self.folder / "weights.npz").exists():
            self.save(embeddings, [])
            return []
        with _reading(path), np.load(path) as file:
            saved = dict(file)
            if saved["vectors"].shape != embeddings.parameters.vectors.shape:
                raise ValueError("its vectors have another shape")
            if self.format == 1:
                _unscale_anchors(embeddings)
            embeddings.restore(saved if "shown" in saved else _upgraded(saved, embeddings))
        logger.info("continuing from %s after %i epochs", path, len(saved["losses"]))
        return list(map(float, saved["losses"]))

    def _recorded(self) -> Identity:
        if self.folder is None or not (path := self.folder / "run.json").exists():
            return {}
        with _reading(path):
            return dict(json.loads(path.read_text()))

    def _check(self, identity: Identity, update: Update) -> None:
        assert self.folder is not None
        recorded, place = self._recorded(), f"the checkpoint in {self.folder.parent}"
        if self.format > FORMAT_VERSION:
            raise ValueError(f"{place} has format {self.format}; upgrade gensim_glove to use it")
        if self.is_old:
            recorded = _in_todays_terms(recorded, identity, update, self.folder / "counts.npz")
        if different := [name for name, value in identity.items() if recorded.get(name) != value]:
            raise ValueError(
                f"{place} is from a run with a different {', '.join(different)}; "
                "delete that folder to start afresh, or choose another checkpoint_dir"
            )


def _in_todays_terms(recorded: Identity, identity: Identity, update: Update, counts_path: Path) -> Identity:
    """The identity that format 1 or 2 recorded. They hashed the corpus otherwise, so its word counts stand in."""
    recorded = dict(ADDED_SINCE_FORMAT_1) | recorded
    counts, tokens = (
        Counts.load(counts_path) if counts_path.exists() else None,
        sum(t.tally.tokens for t in update.texts),
    )
    if counts is None or (counts.words == update.words.word_counts() and counts.origin.tokens == tokens):
        recorded["corpus"] = identity["corpus"]
    for name, default in FORMER_DEFAULTS.items():
        if recorded.get(name) == default and identity[name] is None:
            recorded[name] = None
    recorded["accumulate"] = identity["accumulate"]  # they left out `train`'s argument of that name
    if "format" not in recorded:  # pretrained words started at their own length
        recorded["starting point"] = identity["starting point"]
    return recorded


def _unscale_anchors(embeddings: Embeddings) -> None:
    """Format 1 trained pretrained words at their own length, and gave them no trial."""
    parameters, scaling = embeddings.parameters, embeddings.projection
    if parameters.anchors is not None and scaling is not None:
        anchors = Anchors(parameters.anchors.vectors @ scaling.matrix, np.full(parameters.words, np.inf))
        embeddings.parameters = replace(parameters, anchors=anchors)


def _upgraded(saved: dict[str, np.ndarray], embeddings: Embeddings) -> dict[str, np.ndarray]:
    """A snapshot from the arrays of format 1 or 2."""
    parameters, start = embeddings.parameters.with_scalars(saved["vectors"], saved["scalars"]), embeddings.snapshot()
    projection = Projection(saved["matrix"], saved["offset"], saved["extra"]) if "matrix" in saved else None
    shown = projected(parameters, projection, embeddings.threads)
    is_unmoved = (saved["vectors"] == start["vectors"]).all(axis=(0, 2)) & embeddings.is_users
    shown[is_unmoved] = start["shown"][is_unmoved]
    is_users = np.full(len(shown), saved.get("is_users_space", False)) | embeddings.is_users
    return {"locks": start["locks"], "shown": shown, "is_users": is_users} | saved


def _reading(path: Path) -> contextlib.AbstractContextManager[None]:
    return reporting_damage(f"{path} is damaged", "delete that file to do its part of the run again")


@dataclass
class Run:
    """One call, from its beginning to its last epoch."""

    settings: Settings
    checkpoint: Checkpoint
    corpus: Signature | None  # if one was given
    epochs_before: int  # in the model's earlier calls
    is_counted: bool = False
    batch: Batch | None = None
    parameters: Parameters | None = None  # where it was interrupted

    def is_continued_by(self, later: "Run", parameters: Parameters) -> bool:
        """Whether a later call asks for nothing else, of a model that has not changed since."""
        free = MACHINE if later.corpus else (*MACHINE, "alpha", "min_alpha", "accumulate")  # which `train` may be given
        has_same_settings = replace(later.settings, **self.settings.chosen(free)) == self.settings
        return has_same_settings and later.corpus in (None, self.corpus) and parameters is self.parameters


class Runs:
    """What a model remembers of its calls within one process."""

    def __init__(self) -> None:
        self._interrupted: Run | None = None
        self._abandoned = 0  # were interrupted and not taken up, and so keep their folders

    def next_checkpoint(self, settings: Settings, finished: int) -> Checkpoint:
        """That of a new call, after so many have finished."""
        return Checkpoint.of(settings, finished + self._abandoned + (self._interrupted is not None))

    def new(
        self, settings: Settings, accumulate: bool | None, corpus: Signature | None, calls: int, epochs: int
    ) -> Run:
        """A call with this argument for `accumulate`, after so many calls and epochs have finished."""
        checkpoint = self.next_checkpoint(settings, calls)
        return Run(checkpoint.as_begun(settings, accumulate), checkpoint, corpus, epochs)

    @contextlib.contextmanager
    def running(self, run: Run, embeddings: Embeddings) -> Iterator[Run]:
        """Hold the checkpoint of `run`, or of the interrupted one that it continues."""
        earlier, self._interrupted = self._interrupted, None
        if earlier and earlier.is_continued_by(run, embeddings.parameters):
            run = replace(earlier, settings=replace(earlier.settings, **run.settings.chosen(MACHINE)))
        elif earlier:
            self._abandoned += 1
        with run.checkpoint.locked():
            try:
                yield run
            except BaseException:
                if run.is_counted and run.checkpoint.folder:
                    self._interrupted = replace(run, parameters=embeddings.parameters)
                raise
