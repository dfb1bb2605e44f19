"""Check and time a graph that exported_graph.py saved. This file needs only NumPy and JAX.

    pip install 'jax[cuda12]==0.10.2'
    python run_exported_graph.py graph.npz

The figure is that of the graph on JAX's XLA with its cells already on the device, not of TensorFlow end to end.
"""

import argparse
import os
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

# Without it, this XLA adds floats by compare-and-swap loops, where TensorFlow's uses atomic additions.
NATIVE_ATOMICS = "--xla_backend_extra_options=-nvptx-allow-ftz-atomics"


def add_xla_flags(*flags: str) -> None:
    """They must be set before JAX starts a device."""
    os.environ["XLA_FLAGS"] = " ".join([os.environ.get("XLA_FLAGS", ""), *flags]).strip()


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graph", type=Path)
    parser.add_argument("--repeats", type=int, default=20, help="timed passes over the saved rounds")
    options = parser.parse_args(arguments)
    if find_spec("jax_cuda12_plugin") or find_spec("jax_cuda13_plugin"):
        add_xla_flags(NATIVE_ATOMICS)
    import jax
    from jax.extend.backend import get_backend

    saved, client = dict(np.load(options.graph)), get_backend()
    program = client.compile_and_load(str(saved["program"]), client.devices()[:1])
    with jax.enable_x64():
        rounds = jax.device_put(list(zip(*(saved[name] for name in saved["arguments"]), strict=True)))
    weights = [jax.numpy.array(saved[name]) for name in ("vectors", "scalars")]

    def fit(round_: tuple[Any, ...]) -> Any:
        loss, *weights[:] = program.execute([*weights, *round_])
        return loss

    results = {"loss": fit(rounds[0]), "vectors": weights[0], "scalars": weights[1]}
    for name, result in results.items():
        expected = saved[f"expected_{name}"]
        error = np.linalg.norm(np.array(result) - expected) / np.linalg.norm(expected - saved.get(name, 0))
        if not error <= saved["tolerance"]:
            raise SystemExit(f"wrong {name}: off by {error:.2%} of the change that a round should make")
    print("weights and loss agree with the NumPy reference")

    seconds = []
    for _ in range(options.repeats):
        started = time.perf_counter()
        jax.block_until_ready([fit(round_) for round_ in rounds])
        seconds.append(time.perf_counter() - started)
    print(f"{client.devices()[0].device_kind}: {saved['cells'] / np.median(seconds) / 1e6:,.1f} million cells a second")


if __name__ == "__main__":
    main()
