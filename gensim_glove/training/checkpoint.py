"""A run's finished stages on disk, so that the same script can continue it."""

import hashlib
import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from .._runtime.files import PathLike, replacing
from ..cooccurrence import Counts
from ..weights import Weights

logger = logging.getLogger(__name__)


def fingerprint(*values: Any) -> str:
    """A hash of arrays and plain values."""
    digest = hashlib.sha256()
    for value in values:
        digest.update(np.ascontiguousarray(value).data if isinstance(value, np.ndarray) else ascii(value).encode())
    return digest.hexdigest()


class Checkpoint:
    """The files of one `train` call, in a subfolder numbered by the calls before it."""

    def __init__(self, folder: PathLike, call: int, identity: dict[str, Any]) -> None:
        """Claim the subfolder for the run that `identity` describes; refuse it if it belongs to another."""
        self._folder = Path(folder) / f"train-{call}"
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._folder / "run.json"
        if not path.exists():
            with replacing(path) as draft:
                draft.write_text(json.dumps(identity, indent=1))
        found = json.loads(path.read_text())
        if different := [name for name, value in identity.items() if found.get(name) != value]:
            raise ValueError(
                f"the checkpoint in {folder} is from a run with a different {', '.join(different)}; "
                "delete that folder to start afresh, or choose another checkpoint_dir"
            )
        for draft in self._folder.glob(".draft-*"):  # left by a run that was killed while writing
            draft.unlink()

    def counts(self, count: Callable[[], Counts]) -> Counts:
        """The counts that an earlier run finished; else call `count` and keep the result."""
        path = self._folder / "counts.npz"
        if path.exists():
            logger.info("continuing from the counts in %s", path)
            return Counts.load(path)
        counts = count()
        counts.save(path)
        return counts

    def save(self, weights: Weights, losses: list[float]) -> None:
        """Record the state after an epoch."""
        with replacing(self._folder / "weights.npz") as draft:
            np.savez(draft, vectors=weights.vectors, scalars=weights.scalars, losses=losses)

    def restore(self, weights: Weights, wv: KeyedVectors) -> list[float]:
        """Set `weights` to the last state recorded, and return the losses of the epochs that led to it."""
        if not (path := self._folder / "weights.npz").exists():
            return []
        with np.load(path) as saved:
            weights.expose(wv, weights.assign(slice(None), saved["vectors"], saved["scalars"]))
            logger.info("continuing from %s after %i epochs", path, len(saved["losses"]))
            return list(map(float, saved["losses"]))
