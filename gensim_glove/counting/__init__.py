"""Stage 3: text and a vocabulary -> co-occurrence counts.

`plan` decides what to count, `encoding` turns text into rows, `segments`, `index` and `kernels` count them, and
`cluster` does the same on Dask's workers. `texts` is the way in, for a model's `history` and for the `standalone` call.
"""

from .history import Batch, History, Update
from .standalone import count_cooccurrence
from .texts import AnyText, read_text

__all__ = ["AnyText", "Batch", "History", "Update", "count_cooccurrence", "read_text"]
