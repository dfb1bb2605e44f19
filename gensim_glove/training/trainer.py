"""`Trainer`: the epochs of one `train` call, between a model's embeddings and its checkpoint."""

import contextlib
import logging
from collections.abc import Iterator
from copy import replace
from typing import Any, Self

import numpy as np

from .. import fine_tuning
from ..embeddings import Embeddings
from ..parameters import Parameters
from ..settings import Settings
from .checkpoint import Run
from .optimiser import Optimiser
from .problem import Problem

logger = logging.getLogger(__name__)

_TRIAL: dict[str, Any] = {"epochs": 4, "alpha": Settings.alpha, "min_alpha": 0.0}  # see `fine_tuning`


class Trainer:
    """Use it in a `with` block. The parameters reach the embeddings when someone may read them, and on Ctrl-C."""

    def __init__(self, problem: Problem, embeddings: Embeddings, run: Run) -> None:
        self._problem, self._embeddings, self._checkpoint = problem, embeddings, run.checkpoint
        self._settings = settings = replace(run.settings, vector_size=embeddings.parameters.vector_size)
        self.losses: list[float] = []
        embeddings.take_parameters(_after_trial(problem.with_biases(embeddings.parameters), problem, settings))
        self._optimiser = Optimiser(problem, settings, run.epochs_before)
        self._loaded: tuple[Parameters, np.ndarray] | None = None  # what the optimiser started from, with its locks

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.closing(self._optimiser):
            self._publish()

    @property
    def is_done(self) -> bool:
        """Whether all epochs have run."""
        return len(self.losses) == self._settings.epochs

    def resume(self) -> list[float]:
        """Go to the last epoch that the checkpoint has, if any, and return the losses up to there."""
        self.losses, self._loaded = self._checkpoint.restore(self._embeddings), None
        if self.is_done:
            self._publish()
            self._embeddings.fit_ngrams(self._problem.evidence.frequencies)  # too large to be worth saving
        return list(self.losses)

    def run_epoch(self) -> float:
        """Run the next epoch, and return its loss."""
        if self._loaded is None:
            self._loaded = self._embeddings.parameters, self._embeddings.locks
            self._optimiser.load(*self._loaded)
        self.losses.append(self._optimiser.run_epoch(len(self.losses)))
        if self.is_done:
            self._publish()
        return self.losses[-1]

    def save(self) -> None:
        """Record the epochs so far in the checkpoint."""
        if self._checkpoint.folder:
            self._publish()
            self._checkpoint.save(self._embeddings, self.losses)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For callbacks: `wv` is current, and training goes on from whatever they do to it."""
        self._publish()
        parameters = self._embeddings.parameters
        yield
        self._embeddings.take_edits(self._settings)
        is_same = self._embeddings.parameters is parameters
        if self._loaded and not (is_same and np.array_equal(self._embeddings.locks, self._loaded[1])):
            self._loaded = None

    def _publish(self) -> None:
        parameters = self._optimiser.unload(self._embeddings.parameters, is_last=self.is_done)
        self._embeddings.take_parameters(self._problem.as_fitted(parameters) if self.is_done else parameters)


def _after_trial(parameters: Parameters, problem: Problem, settings: Settings) -> Parameters:
    """With holds set for the pretrained words of which the problem has much news, if there are any."""
    if not (problem.is_whole and fine_tuning.words_to_try(parameters, problem.row_sums).any()):
        return parameters
    logger.info("finding the pretrained words that this text uses differently")
    unhindered, start = (
        problem._replace(repeats=1, step_scales=np.ones(parameters.words)),
        fine_tuning.for_trial(parameters),
    )
    with contextlib.closing(Optimiser(unhindered, trial := replace(settings, **_TRIAL), 0, quiet=True)) as optimiser:
        optimiser.load(start, locks=np.ones(1))
        for epoch in range(trial.epochs):
            optimiser.run_epoch(epoch)
        return fine_tuning.after_trial(parameters, optimiser.unload(start), problem.row_sums, settings.mu)
