"""Progress bars, for whoever is watching."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(*arguments: Any, quiet: bool = False, **options: Any) -> tqdm:
    """tqdm's, in a terminal or a notebook. One inside another vanishes when it is done."""
    is_watched = (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
    return tqdm(*arguments, disable=quiet or not is_watched, **{"leave": None} | options)
