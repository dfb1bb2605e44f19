"""Save the TensorFlow graph with cells to run it on, for a machine that has a GPU and JAX but no TensorFlow.

    python benchmarks/exported_graph.py graph.npz [corpus.txt]    # where this package is
    python run_exported_graph.py graph.npz                        # where JAX is

The file holds the product's own compiled function as StableHLO, some rounds, weights, and the right result of a round.
"""

import argparse
import re
from pathlib import Path

import numpy as np

from gensim_glove._runtime.simd import LANES
from gensim_glove.cli.gpu import rehearsal_on
from gensim_glove.training.backends import graph
from gensim_glove.training.backends.batches import Batches
from gensim_glove.training.backends.devices import tf
from gensim_glove.training.backends.rehearsal import RATE, TOLERANCE


def stablehlo(weights: list[np.ndarray], round_: graph.Round, batch_size: int) -> str:
    """`graph.fit_round` for arrays of these shapes. It returns the loss and then the new weights."""
    arguments = graph.Variables(*map(tf.Variable, weights)), graph.Round(*map(tf.constant, round_)), batch_size
    text = graph.fit_round.experimental_get_compiler_ir(*arguments)(stage="stablehlo")
    # TensorFlow leaves an mhlo.copy, which JAX's plugins refuse. A reshape to the same shape does as well.
    return re.sub(r"mhlo\.copy (%\S+) : (tensor<\S+>)", r"stablehlo.reshape \1 : (\2) -> \2", text)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", type=Path)
    parser.add_argument("corpus", nargs="*", help="default: made-up text")
    parser.add_argument("--vector-size", type=int, default=100)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2, help="how many to save")
    options = parser.parse_args(arguments)
    rehearsal = rehearsal_on(options.corpus, {"vector_size": options.vector_size, "workers": options.workers})
    cells, batches = rehearsal.cells, Batches(rehearsal.cells, len(rehearsal.table))
    numbers = range(min(options.rounds, cells.rounds))
    rounds = [graph.Round(batches.groups(n), cells.draws, *batches.directions(n, RATE, 0)) for n in numbers]
    vectors, scalars = weights = [array.astype(np.float32) for array in rehearsal.arrays(rehearsal.table)]
    loss, (expected_vectors, expected_scalars) = rehearsal.expected()
    np.savez_compressed(
        options.output,
        program=stablehlo(weights, rounds[0], batches.size),
        arguments=graph.Round._fields,
        **dict(zip(graph.Round._fields, zip(*rounds, strict=True), strict=True)),
        cells=LANES * sum(map(cells.groups_in, numbers)),
        vectors=vectors,
        scalars=scalars,
        expected_loss=loss,
        expected_vectors=expected_vectors.astype(np.float32),
        expected_scalars=expected_scalars.astype(np.float32),
        tolerance=TOLERANCE,
    )


if __name__ == "__main__":
    main()
