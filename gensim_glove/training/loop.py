"""Stage 5: the one epoch loop, with its schedule, callbacks, progress and divergence check."""

import contextlib
import logging
import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from ..cooccurrence import CLASSES
from ..settings import Settings, check_setting
from ..weights import Weights
from .backends import Backend, open_backend
from .checkpoint import Checkpoint
from .objective import Cells

if TYPE_CHECKING:
    from ..model import Glove

logger = logging.getLogger(__name__)

# AdaGrad's rate is alpha times this, so that Word2Vec's usual 0.025 is a good value and the paper's 0.05 is Stanford's.
RATE_PER_ALPHA = 20
MAX_ALPHA = 0.1
_FLATTEN_CELLS = 10**6  # in smaller matrices the weak directions are noise
_DIVERGED = 100  # times the first epoch's loss
_BAR = "{l_bar}{bar}| epoch {n:.1f}/{total} [{elapsed}<{remaining}{postfix}]"


@dataclass(frozen=True)
class Schedule:
    """The epochs of one `train` call, over which the learning rate moves in a straight line."""

    epochs: int
    start_alpha: float
    end_alpha: float

    @classmethod
    def of(cls, settings: Settings, epochs: int | None, start: float | None, end: float | None) -> "Schedule":
        """The schedule for `train`'s arguments, where None means the model's setting."""
        settings.check_settings()
        epochs = settings.epochs if epochs is None else epochs
        start = settings.alpha if start is None else start
        end = settings.min_alpha if end is None else end
        check_setting("epochs", epochs)
        check_setting("alpha", start, "start_alpha")
        check_setting("min_alpha", end, "end_alpha")
        return cls(int(epochs), float(start), float(start if end is None else end))

    def rate(self, epochs_done: float) -> float:
        """AdaGrad's rate at a point of the call."""
        start, end = min(self.start_alpha, MAX_ALPHA), min(self.end_alpha, MAX_ALPHA)
        return RATE_PER_ALPHA * (start + (end - start) * epochs_done / self.epochs)


class Training:
    """One `train` call. The weights live in the backend, and reach the model only when someone may read them."""

    def __init__(
        self, model: "Glove", weights: Weights, cells: Cells, schedule: Schedule, callbacks: Sequence[Any]
    ) -> None:
        self._model, self._weights, self._cells = model, weights, cells
        self._schedule, self._callbacks = schedule, callbacks
        self._backend: Backend = open_backend(cells, model, schedule.epochs)
        self._unpublished = False

    def run(self, checkpoint: Checkpoint | None) -> None:
        """Train, continuing from `checkpoint` if it has finished epochs."""
        model, epochs = self._model, self._schedule.epochs
        if self._schedule.start_alpha > MAX_ALPHA:
            logger.warning("alpha=%g would overshoot, so training uses %g", self._schedule.start_alpha, MAX_ALPHA)
        losses = checkpoint.restore(self._weights, model.wv) if checkpoint else []
        model.losses += losses
        model.running_training_loss = sum(losses, 0.0)
        hidden = not (sys.stderr and sys.stderr.isatty() or "ipykernel" in sys.modules)
        bar = tqdm(desc="GloVe", total=epochs, initial=len(losses), disable=hidden, bar_format=_BAR)
        with contextlib.closing(self._backend), bar:
            self._load()
            self._weights.evidence = np.maximum(self._weights.evidence, self._cells.row_sums)
            try:
                self._flatten_if_done(losses)
                self._notify("on_train_begin")
                while len(losses) < epochs:
                    self._notify("on_epoch_begin")
                    losses.append(self._epoch(losses, bar))
                    model.losses.append(losses[-1])
                    model.running_training_loss += losses[-1]
                    self._flatten_if_done(losses)
                    self._notify("on_epoch_end")
                    if checkpoint:
                        self._publish()
                        checkpoint.save(self._weights, losses)
                self._notify("on_train_end")
            finally:
                self._publish()  # Ctrl-C keeps what was learned

    def _epoch(self, losses: list[float], bar: "tqdm[Any]") -> float:
        model, rounds, started = self._model, self._cells.rounds, time.perf_counter()
        random = np.random.default_rng([model.seed, len(model.losses), 1])
        order = random.permutation(rounds).tolist()
        self._unpublished, total = True, 0.0
        for done, (number, following) in enumerate(zip(order, [*order[1:], None], strict=True)):
            rate = self._schedule.rate(len(losses) + done / rounds)
            total += self._backend.fit(number, following, rate, int(random.integers(2**31)))
            if self._weights.anchors is not None and model.mu and (done + 1) % (rounds // CLASSES) == 0:
                self._backend.pull(2 * model.mu * rate / CLASSES)
            bar.update(len(losses) + (done + 1) / rounds - bar.n)
        loss, seconds = float(total) / 2 / self._cells.size, time.perf_counter() - started
        if not math.isfinite(loss) or (losses and loss > _DIVERGED * max(losses[0], 1)):
            self._unpublished = False
            raise FloatingPointError(
                f"training diverged in epoch {len(losses)}, with loss {loss:g}; the model keeps its last good "
                "weights. Lower alpha, and check the size of any vectors or vectors_lockf you supplied"
            )
        bar.set_postfix_str(f"loss {loss:.4f}")
        logger.info("EPOCH %i: loss %.5f, %.1fs, %.0f cells/s", len(losses), loss, seconds, self._cells.size / seconds)
        return loss

    def _flatten_if_done(self, losses: list[float]) -> None:
        """A model's first training fixes its lens. Later ones keep it, so that untouched words stay as they are."""
        model, weights = self._model, self._weights
        enough = self._cells.size >= _FLATTEN_CELLS and len(model.wv) >= 4 * model.vector_size
        free = not (model.train_count or weights.seeded or (self._locks != 1).any())
        if len(losses) == self._schedule.epochs and model.flattening and enough and free:
            self._publish()
            weights.flatten(model.flattening, model.wv)

    def _notify(self, hook: str) -> None:
        """Show the callbacks current vectors, and adopt what they change."""
        if self._callbacks:
            self._publish()
            for callback in self._callbacks:
                getattr(callback, hook)(self._model)
            if self._weights.absorb(self._model.wv) or not np.array_equal(self._locks, self._model.wv.vectors_lockf):
                self._load()

    def _load(self) -> None:
        self._locks = np.array(self._model.wv.vectors_lockf, np.float32)
        paces = np.resize(self._locks, len(self._model.wv)) * self._weights.caution(self._cells.row_sums)
        self._backend.load(self._weights.to_table(paces), self._weights.anchor_table())

    def _publish(self) -> None:
        if self._unpublished:
            self._weights.expose(self._model.wv, self._weights.from_table(self._backend.table()))
            self._unpublished = False
