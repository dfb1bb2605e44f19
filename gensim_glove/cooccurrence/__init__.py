"""The co-occurrence matrix: `Counts`, its stripes, its file, and the checks on a matrix that a user supplies."""

from .counts import Counts, Matrix
from .origin import Origin

__all__ = ["Counts", "Matrix", "Origin"]
