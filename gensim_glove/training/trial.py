"""Running the trial that `fine_tuning` describes."""

import contextlib
import logging
from copy import replace

import numpy as np

from .. import fine_tuning
from ..settings import TrainingSettings
from ..weights import Weights
from .job import Job
from .loop import Trainer
from .problem import Problem
from .schedule import Schedule

logger = logging.getLogger(__name__)

_SCHEDULE = Schedule(epochs=4, start_alpha=TrainingSettings.alpha, end_alpha=0)


def with_holds_set(weights: Weights, problem: Problem, job: Job) -> Weights:
    """The weights after a trial, if the problem is a whole matrix with news of any pretrained word."""
    if problem.frozen is not None or not fine_tuning.words_to_try(weights, problem.row_sums).any():
        return weights
    logger.info("finding the pretrained words that this text uses differently")
    unhindered = problem._replace(passes=_SCHEDULE.epochs, step_scales=np.ones(weights.words))
    start = fine_tuning.for_trial(weights)
    trainer = Trainer(unhindered, replace(job, schedule=_SCHEDULE), weights.vector_size, quiet=True)
    with contextlib.closing(trainer):
        trainer.load(start, locks=np.ones(1))
        for epoch in range(_SCHEDULE.epochs):
            trainer.run_epoch(epoch)
        trial = trainer.unload(start)
    return fine_tuning.after_trial(weights, trial, problem.row_sums, job.settings.training.mu)
