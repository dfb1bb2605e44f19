"""How fast one thread puts rounds together for a GPU, from memory and from the scratch folder.

python benchmarks/uploads.py corpus.txt

The copies that follow, into the driver's buffer and over the bus, cannot be timed without a GPU.
"""

import time
from pathlib import Path

import common

from gensim_glove.cli.gpu import rehearsal_on
from gensim_glove.training.backends.batches import Batches


def main(arguments: list[str] | None = None) -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args(arguments)
    rehearsal = rehearsal_on([options.corpus], {"vector_size": 8, "workers": options.workers})
    cells, batches = rehearsal.cells, Batches(rehearsal.cells, sides=1)

    def measure(place: str) -> dict[str, str | float]:
        started = time.thread_time()
        for number in range(cells.rounds):
            batches.groups(number), batches.directions(number, 0, number)
        speed = rehearsal.cells_a_round * cells.rounds / (time.thread_time() - started)
        return {"cells in": place, "MB a round": batches.round_bytes / 1e6, "M cells/s on one thread": speed / 1e6}

    rows = [measure("memory")]
    for stripe in cells.tiles:
        for tile in stripe:
            tile.spill()
    common.report([*rows, measure("the scratch folder")])


if __name__ == "__main__":
    main()
