"""Compile the graph for NVIDIA GPUs on a machine that needs none, and fail if it has become wasteful.

    tox -e gpu-compile
    tox -e gpu-compile -- --gpus h100 --kernels

The compiler is that of JAX's CUDA plugin, since TensorFlow's cannot work without a GPU. Nothing is run.
"""

import argparse
import os
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import hlo
import numpy as np
from run_exported_graph import NATIVE_ATOMICS, add_xla_flags
from tabulate import tabulate

# The shapes that 17 million tokens of Wikipedia give.
PARTITIONS, PARTITION_ROWS, VECTOR_SIZE, BATCHES = 16, 4445, 100, 43
TABLE = f"f32[{PARTITIONS * PARTITION_ROWS},{VECTOR_SIZE}]"

_LIMITS = {"kernels a batch": 13, "bytes a cell": 2200, "temporary MB": 10}
LIMITS = {"h100": _LIMITS, "a100": _LIMITS, "t4": _LIMITS | {"kernels a batch": 23, "bytes a cell": 2250}}


class Gpu(NamedTuple):
    """What the compiler needs to know of a card, from NVIDIA's specifications."""

    capability: tuple[int, int]
    processors: int
    lanes_each: int
    threads_each: int
    shared_kb_each: int
    gigahertz: float
    cache_mb: int
    memory_gb: int
    bytes_a_second: float

    def target(self) -> str:
        """As XLA's GpuTargetConfigProto."""
        device = {
            "core_count": self.processors,
            "fpus_per_core": self.lanes_each,
            "threads_per_core_limit": self.threads_each,
            "shared_memory_per_core": self.shared_kb_each * 2**10,
            "shared_memory_per_block_optin": (self.shared_kb_each - 1) * 2**10,
            "clock_rate_ghz": self.gigahertz,
            "l2_cache_size": self.cache_mb * 2**20,
            "device_memory_size": self.memory_gb * 2**30,
            "memory_bandwidth": int(self.bytes_a_second),
            "cuda_compute_capability": "{{ major: {} minor: {} }}".format(*self.capability),
        }
        fields = " ".join(f"{name}: {value}" for name, value in (device | _ALL_GPUS).items())
        return f'gpu_device_info {{ {fields} }} platform_name: "CUDA" {_VERSIONS} device_description_str: "GPU"'


_VERSIONS = "dnn_version_info { major: 9 minor: 10 } runtime_version { major: 12 minor: 9 }"
_ALL_GPUS = {
    "threads_per_warp": 32,
    "threads_per_block_limit": 1024,
    "shared_memory_per_block": 48 * 2**10,
    "registers_per_core_limit": 2**16,
    "registers_per_block_limit": 2**16,
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 2**16 - 1,
    "block_dim_limit_z": 2**16 - 1,
}
GPUS = {
    "h100": Gpu((9, 0), 132, 128, 2048, 228, 1.98, 50, 80, 3352e9),
    "a100": Gpu((8, 0), 108, 64, 2048, 164, 1.41, 40, 40, 1555e9),
    "t4": Gpu((7, 5), 40, 64, 1024, 64, 1.59, 4, 15, 320e9),
}


class Compiled(NamedTuple):
    """A program for one GPU."""

    kernels: list[hlo.Kernel]
    ptx: str
    temporary_bytes: int

    def figures(self, cells: int) -> dict[str, float]:
        """Those in LIMITS, if a call fits so many cells."""
        return {
            "kernels a batch": sum(kernel.launches > 1 for kernel in self.kernels),
            "bytes a cell": sum(kernel.traffic * kernel.launches for kernel in self.kernels) / cells,
            "temporary MB": self.temporary_bytes / 1e6,
        }

    def faults(self, cells: int, limits: dict[str, int]) -> list[str]:
        """What is wrong with it."""
        figures = self.figures(cells)
        faults = [f"{name}: {figures[name]:g} is over {most}" for name, most in limits.items() if figures[name] > most]
        for (name, shape, *_), operations, _, launches in self.kernels:
            is_needless = launches > 1 or operations == {"copy"}  # once a round, the scales are multiplied in
            if TABLE in shape and "scatter" not in operations and is_needless:
                faults.append(f"{name} copies the table")
            if "sort" in operations:
                faults.append(f"{name} sorts the updates")
        scatters = [kernel.instruction.name for kernel in self.kernels if "scatter" in kernel.operations]
        faults += [f"{name} is not a native atomic addition" for name in scatters if not self._is_atomic(name)]
        return faults if scatters else [*faults, "there is no scatter"]

    def _is_atomic(self, kernel: str) -> bool:
        entry = re.search(rf"\.entry {kernel.replace('.', '_')}\(.*?^\}}", self.ptx, re.M | re.S)
        atomics = [set(found.split(".")) for found in re.findall(r"\b(?:atom|red)\.\S+", entry[0] if entry else "")]
        return bool(atomics) and all({"add", "f32"} <= parts for parts in atomics)


def export() -> tuple[str, int]:
    """The graph as StableHLO, and how many cells a call fits."""
    from exported_graph import stablehlo

    from gensim_glove._runtime.simd import LANES
    from gensim_glove.training.backends.batches import MAX_BATCH
    from gensim_glove.training.backends.graph import Round
    from gensim_glove.training.cells import GROUP

    weights = [np.zeros((PARTITIONS * PARTITION_ROWS, width), np.float32) for width in (VECTOR_SIZE, 4)]
    round_ = Round(
        groups=np.zeros((BATCHES * MAX_BATCH, 1), GROUP).view(np.uint16),
        draws=np.zeros((PARTITIONS, PARTITION_ROWS, LANES), np.uint16),
        tiles=np.zeros((4, PARTITIONS), np.uint32),
        shuffle=np.zeros(2, np.int64),
        step=np.zeros(2, np.float32),
    )
    return stablehlo(weights, round_, MAX_BATCH), BATCHES * MAX_BATCH * LANES


def compile_for(gpu: Gpu, program: str, dumps: Path) -> Compiled:
    """`dumps` is the folder that XLA has been told to write to."""
    from jax._src.interpreters.mlir import make_ir_context
    from jax.experimental.topologies import get_topology_desc
    from jaxlib import xla_client
    from jaxlib.mlir import ir

    for old in dumps.glob("*.ptx"):
        old.unlink()
    devices = get_topology_desc(platform="cuda", target_config=gpu.target(), topology="1x1x1").devices
    with make_ir_context():
        module, device_list = ir.Module.parse(program), xla_client.DeviceList(tuple(devices))
        executable = devices[0].client.compile(module, device_list, xla_client.CompileOptions())
    return Compiled(
        hlo.kernels(executable.hlo_modules()[0].to_string()),
        "\n".join(path.read_text() for path in dumps.glob("*.ptx")),
        executable.get_compiled_memory_stats().temp_size_in_bytes,
    )


def print_kernels(compiled: Compiled, cells: int) -> None:
    rows = [(name, n, traffic * n / cells, shape[:60]) for (name, shape, *_), _, traffic, n in compiled.kernels]
    print(tabulate(rows, ["kernel", "launches", "bytes a cell", "result"], floatfmt=".1f"), end="\n\n")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gpus", nargs="+", choices=GPUS, default=list(GPUS))
    parser.add_argument("--kernels", action="store_true", help="list them")
    options = parser.parse_args(arguments)
    os.environ["JAX_PLATFORMS"] = "cpu"  # so that the plugin does not look for CUDA's libraries
    program, cells = export()  # first, because TensorFlow's XLA would read the flags too
    rows: list[dict[str, Any]] = []
    faults: list[str] = []
    with tempfile.TemporaryDirectory() as dumps:
        add_xla_flags(NATIVE_ATOMICS, f"--xla_dump_to={dumps}", "--xla_dump_emitter_re=ptx")
        for name in options.gpus:
            compiled = compile_for(GPUS[name], program, Path(dumps))
            if options.kernels:
                print_kernels(compiled, cells)
            figures = compiled.figures(cells)
            ceiling = GPUS[name].bytes_a_second / figures["bytes a cell"] / 1e6
            rows.append({"GPU": name} | figures | {"estimated ceiling, M cells/s": ceiling})
            faults += [f"{name}: {fault}" for fault in compiled.faults(cells, LIMITS[name])]
    print(tabulate(rows, "keys", "github", floatfmt=".1f"), flush=True)
    if faults:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()
