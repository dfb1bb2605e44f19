"""A model's `train` calls. After Ctrl-C under a checkpoint, a call that asks for the same takes up the last one."""

import contextlib
from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass

from ..corpus.signature import Signature
from ..counting import Batch
from ..embeddings import Embeddings
from ..parameters import Parameters
from ..settings import MACHINE, Settings
from .checkpoint import Checkpoint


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
