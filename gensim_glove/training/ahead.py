"""On a first run, a second process compiles training's kernels while this one reads and counts.

That shortens the run by a third. Nothing here may import Gensim, which would keep the process waiting.
"""

import gc
import os

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.compiling import compile_ahead
from .._runtime.rows import add_rows, product
from .._runtime.simd import LANES
from .backends.kernel import fit_groups, fit_in_scratch
from .cells import GROUP
from .dealing import Spares, choose, deal, filter_cells
from .layout import Layout


def start_compiling() -> None:
    """Unless it has been done."""
    compile_ahead(__name__, filter_cells, deal, fit_in_scratch, add_rows)


if __name__ == "__main__":  # call each with no cells, but with a real job's types
    gc.disable()
    rows, matrix, groups = np.arange(0), csr_matrix((0, 1), dtype=np.float32), np.empty(0, GROUP)
    columns, _, sizes = choose(rows, matrix, np.zeros(1, np.float32), 0, Layout(1, 1))
    cells, spares = (columns, np.empty(0, np.int16), np.empty(0, np.uint16)), Spares(sizes.astype(np.uint16), 0, 0)
    deal(rows, cells, sizes, sizes, spares, np.zeros((3, 1), np.int64), groups)
    table = np.zeros((1, 2 * LANES), np.float32)
    fit_groups(groups, table, table, np.zeros((1, LANES), np.uint16), 0, LANES, 0.0, 0.0)
    product(csr_matrix((1, 1), dtype=np.float32), table, threads=1)
    os._exit(0)  # the first process may be waiting, and Python's own clearing up takes half a second
