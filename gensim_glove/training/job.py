"""All that one `train` call has decided before its work begins."""

from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .._runtime.hashing import fingerprint
from ..counting import AnyText, Update
from ..settings import Settings
from ..weights import Weights
from .checkpoint import Identity, identify
from .pacing import Pace
from .schedule import Schedule


@dataclass(frozen=True)
class Job:
    """What to count, and how long to train."""

    update: Update
    schedule: Schedule
    pace: Pace
    settings: Settings
    epochs_before: int  # in the model's earlier calls
    identity: Identity = field(default_factory=dict)  # for a checkpoint

    def identified(self, weights: Weights, locks: np.ndarray, as_in_format_1: bool) -> "Job":
        """With the identity of a run that starts from these weights."""
        base = self.update.base
        corpus = fingerprint(_digests(self.update.texts), base and base.digest(as_in_format_1), self.update.words.keys)
        return replace(self, identity=identify(self.settings, corpus, self.schedule, weights, locks))


class Interruption(NamedTuple):
    """A job that was stopped under a checkpoint, and the weights that it left."""

    job: Job
    weights: Weights

    def is_continued_by(
        self, texts: Sequence[AnyText], schedule: Schedule | None, settings: Settings, weights: Weights
    ) -> bool:
        """Whether a call asks for nothing else, of a model that has not changed since."""
        job = self.job
        return (
            weights is self.weights
            and schedule in (None, job.schedule)
            and replace(settings, machine=job.settings.machine) == job.settings
            and (not texts or _digests(texts) == _digests(job.update.texts))
        )


def _digests(texts: Sequence[AnyText]) -> list[str]:
    return [text.digest for text in texts]
