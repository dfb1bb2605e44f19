"""Stage 3: text and a vocabulary -> co-occurrence counts.

`plan` decides what to count, `baskets` shuffles what has no order, `encoding` turns text into rows, `segments` and
`kernels` count them, and `cluster` does the same on Dask's workers. `texts` is the way in, for `updating` a model's
counts and for the `standalone` call.
"""

from .standalone import count_cooccurrence
from .texts import AnyText, read_text
from .updating import Update, apply_update, lacks_pairs, plan_update

__all__ = ["AnyText", "Update", "apply_update", "count_cooccurrence", "lacks_pairs", "plan_update", "read_text"]
