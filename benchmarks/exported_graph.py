"""Time the TensorFlow graph on a machine that has JAX and a GPU but no TensorFlow.

    python benchmarks/exported_graph.py export corpus.txt.xz graph.mlir    # where TensorFlow is
    python benchmarks/exported_graph.py run corpus.txt.xz graph.mlir       # where JAX is

The text is the product's own compiled function as StableHLO. Its shapes are those of the corpus, so both
commands need the same corpus and flags. The figure is "the exported graph on XLA's compiler" for that device,
not TensorFlow end to end.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from gensim_glove import PAPER, count_cooccurrence
from gensim_glove._runtime.resources import Resources
from gensim_glove.settings import PAPER_COUNTING, Settings
from gensim_glove.training.backends.batches import Batches
from gensim_glove.training.cells import GROUP, Cells
from gensim_glove.training.layout import padded
from gensim_glove.training.pacing import full_pace
from gensim_glove.training.problem import pose_problem
from gensim_glove.training.schedule import Schedule
from gensim_glove.weights import Weights

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import reference  # noqa: E402

_CHECKED_BATCHES = 2


def export(settings: Settings, cells: Cells, table: np.ndarray, path: Path) -> None:
    from gensim_glove.training.backends.tensorflow import TensorFlowBackend, tf

    backend = TensorFlowBackend(cells, settings.weights.vector_size)
    backend.load(table, None)
    example = backend.batches.round(0), backend.batches.draws, np.float32(1), backend.batches.shuffle(0)
    path.write_text(backend.fit_round.experimental_get_compiler_ir(*map(tf.constant, example))(stage="stablehlo"))
    backend.close()


def run(settings: Settings, cells: Cells, table: np.ndarray, path: Path) -> None:
    import jax
    from jax.extend.backend import get_backend

    jax.config.update("jax_enable_x64", True)
    client, batches = get_backend(), Batches(cells, table.shape)
    program, draws = client.compile_and_load(path.read_text(), client.devices()[:1]), jax.device_put(batches.draws)

    def fit(groups: Any, weights: Any, rate: float, salt: int) -> Any:
        """The variable has become the last argument and the last result."""
        return program.execute([groups, draws, *jax.device_put([np.float32(rate), batches.shuffle(salt)]), weights])

    rounds = [jax.device_put(batches.round(number)) for number in range(cells.rounds)]
    weights, schedule = (
        jax.device_put(table.reshape(-1, table.shape[-1])),
        Schedule.of(settings.training, None, None, None),
    )
    random, seconds = np.random.default_rng(0), []
    for epoch in range(schedule.epochs):
        started, losses = time.perf_counter(), []
        for done, number in enumerate(random.permutation(cells.rounds)):
            rate = schedule.rate(epoch + done / cells.rounds, schedule.epochs)
            loss, weights = fit(rounds[number], weights, rate, int(random.integers(2**31)))
            losses.append(loss)
        loss = sum(map(float, losses)) / 2 / cells.size
        seconds.append(time.perf_counter() - started)
        print(f"epoch {epoch}: loss {loss:.5f}, {seconds[-1]:.3f} s")
    lanes = 8 * sum(map(cells.groups_in, range(cells.rounds)))
    print(f"{client.devices()[0].device_kind}: {lanes / np.median(seconds) / 1e6:.0f}M trained cells/s")
    check(lambda groups: fit(jax.device_put(groups), weights, 0.2, 0), np.array(weights), batches, cells, settings)


def check(fit: Any, table: np.ndarray, batches: Batches, cells: Cells, settings: Settings) -> None:
    """Compare the first batches of a round with the NumPy reference. The others lose their weight."""
    lines, span = batches.round(1), padded(settings.weights.vector_size)
    groups = lines.view(GROUP)[:, 0]
    order = np.arange(len(groups)) * batches.shuffle(0)[0] % len(groups)
    groups["weights"][order[_CHECKED_BATCHES * batches.size :]] = 0
    rows = [reference.Row(row[:span], *row[span : span + 4]) for row in table]

    def resolve(visit: int) -> Any:
        group, drawn = groups[order[visit]], batches.draws[:, visit % batches.draws.shape[1]]
        contexts = [
            rows[drawn[-1 - column, lane] if column < 0 else column] for lane, column in enumerate(group["columns"])
        ]
        return rows[group["row"]], list(
            zip(contexts, group["targets"].tolist(), group["weights"].tolist(), strict=True)
        )

    visits = np.arange(_CHECKED_BATCHES * batches.size).reshape(_CHECKED_BATCHES, -1)
    expected = sum(reference.step(list(map(resolve, batch)), 0.2, cells.shrinkage) for batch in visits)
    loss, after = fit(lines)
    np.testing.assert_allclose(float(loss), expected, rtol=1e-3)
    np.testing.assert_allclose(np.array(after)[:, : span + 1], [[*row.vector, row.bias] for row in rows], atol=1e-4)
    print("weights and loss agree with the NumPy reference")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["export", "run"])
    parser.add_argument("corpus")
    parser.add_argument("graph", type=Path)
    parser.add_argument("--paper", action="store_true")
    parser.add_argument("--vector-size", type=int, default=100)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args(arguments)
    chosen = {name: getattr(options, name) for name in ("vector_size", "epochs", "workers")}
    settings = Settings.of(({**PAPER, "x_max": 10} if options.paper else {}) | chosen)
    counts = count_cooccurrence(corpus_file=options.corpus, **(PAPER_COUNTING if options.paper else {}))
    weights = Weights.empty(options.vector_size, settings.weights.tied).grown(len(counts.words), settings.weights)

    started, resources = time.perf_counter(), Resources().configure(options.workers, None, None)
    cells = pose_problem(counts, weights, full_pace(options.epochs, 0), settings.objective, resources).cells
    print(f"{time.perf_counter() - started:.1f} s on the host for the cells")
    table = cells.layout.to_table(weights, np.ones(weights.words))
    (export if options.action == "export" else run)(settings, cells, table, options.graph)


if __name__ == "__main__":
    main()
