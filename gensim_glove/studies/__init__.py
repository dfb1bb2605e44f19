"""How sure a finding is, and whether groups use a word differently.

`resampling` refits on halves of the documents. `groups` compares the `contexts` of a word by a `permutation` test.
"""

from .groups import GroupComparison, WordComparison, compare_groups
from .resampling import Interval, Neighbours, Resampling, resample

__all__ = ["GroupComparison", "Interval", "Neighbours", "Resampling", "WordComparison", "compare_groups", "resample"]
