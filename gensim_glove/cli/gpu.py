"""The check-gpu command."""

import contextlib
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..counting import count_cooccurrence
from ..settings import Settings
from ..training.backends.cpu import CpuBackend
from ..training.backends.interface import require_tensorflow
from ..training.backends.rehearsal import TOLERANCE, Rehearsal

_WORDS, _DOCUMENTS, _LENGTH = 50_000, 8000, 1000  # of made-up text: enough for batches of the full size


def check_gpu(options: Namespace, chosen: dict[str, Any]) -> None:
    """Compare a round on the device with NumPy's, and time the device and the CPU on the same cells."""
    require_tensorflow()
    from ..training.backends import devices
    from ..training.backends.tensorflow import TensorFlowBackend

    device = devices.proven_device(options.device)
    if not devices.is_gpu(device) and "CPU" not in options.device.upper():
        if sys.platform != "linux":
            raise RuntimeError("TensorFlow uses NVIDIA GPUs on Linux only; on Windows, install it under WSL 2")
        raise RuntimeError(
            f"TensorFlow cannot use {options.device or 'a GPU'}; check that nvidia-smi lists it and that "
            "CUDA_VISIBLE_DEVICES does not hide it, and install the gpu extra: pip install '.[gpu]'"
        )
    print(f"device: {devices.describe(device)}", flush=True)
    rehearsal, threads = rehearsal_on(options.corpus, chosen), Settings.of(chosen).threads
    arguments = rehearsal.cells, rehearsal.vector_size, threads
    with contextlib.closing(TensorFlowBackend(*arguments, device)) as graph:
        if not (error := rehearsal.error_of(graph)) <= TOLERANCE:
            raise RuntimeError(
                f"the device's results are off by {error:.2%}; train with backend='cpu', and report this"
            )
        print(f"results: correct, within {error:.0e} of the reference", flush=True)
        print(f"TensorFlow: {rehearsal.cells_a_second(graph) / 1e6:,.1f} million cells a second", flush=True)
    with contextlib.closing(CpuBackend(*arguments)) as cpu:
        print(f"CPU, workers={threads}: {rehearsal.cells_a_second(cpu) / 1e6:,.1f} million cells a second")


def rehearsal_on(files: Sequence[str], chosen: dict[str, Any]) -> Rehearsal:
    """For a corpus or, without one, for random text whose words follow Zipf's law."""
    counting = {name: chosen[name] for name in ("min_count", "workers") if name in chosen}
    if files:
        counts = count_cooccurrence(corpus_file=files, **counting)
    else:
        ranks = _WORDS ** np.random.default_rng(0).random((_DOCUMENTS, _LENGTH))
        counts = count_cooccurrence(list(ranks.astype(int)), **counting)
    if not counts.has_at_least(1):
        raise ValueError("no two words co-occur; name a larger corpus, or none")
    return Rehearsal.of(counts, Settings.of(chosen))
