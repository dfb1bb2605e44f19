"""The learning rate over one `train` call."""

from dataclasses import dataclass
from typing import Self

from ..settings import SETTINGS, TrainingSettings

# AdaGrad's rate is alpha times this, so that Word2Vec's usual 0.025 is a good value and the paper's 0.05 is Stanford's.
RATE_PER_ALPHA = 20
MAX_ALPHA = 0.1


@dataclass(frozen=True)
class Schedule:
    """Epochs, over which the learning rate moves in a straight line. Checkpoints store a hash of the `repr`."""

    epochs: int
    start_alpha: float
    end_alpha: float

    @classmethod
    def of(cls, settings: TrainingSettings, epochs: int | None, start: float | None, end: float | None) -> Self:
        """The schedule for `train`'s arguments, where None means the model's setting."""
        epochs = settings.epochs if epochs is None else SETTINGS["epochs"].checked(epochs, "epochs")
        start = settings.alpha if start is None else SETTINGS["alpha"].checked(start, "start_alpha")
        end = settings.min_alpha if end is None else SETTINGS["min_alpha"].checked(end, "end_alpha")
        return cls(epochs, float(start), float(start if end is None else end))

    def rate(self, done: float, total: float) -> float:
        """AdaGrad's rate when so much of the call's work is done."""
        start, end = min(self.start_alpha, MAX_ALPHA), min(self.end_alpha, MAX_ALPHA)
        return RATE_PER_ALPHA * (start + (end - start) * done / total)
