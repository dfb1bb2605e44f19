"""What becomes of a user's `tokenize` function when a model is saved, pickled or copied.

A file holds only the function's name: pickle cannot write a lambda, and for other functions it would take whichever has
that name when the file is opened. The model works without it, except to read text.
"""

import contextlib
import pickle
from dataclasses import dataclass
from typing import Any, Self

from ..settings import AbsentTokenizer, Tokenizer


@dataclass(frozen=True)
class SavedTokenizer:
    """A function among a model's fields. A deep copy keeps it, and a pickle turns it into plain data."""

    function: Tokenizer
    may_be_named: bool  # whether pickle may refer to it, as a copy for another process needs

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        function, pickled = self.function, None
        if self.may_be_named and getattr(function, "__module__", None) != "__main__":  # each script has its own
            with contextlib.suppress(Exception):
                pickled = pickle.dumps(function)
        return dict, ({"name": AbsentTokenizer.of(function).name, "pickled": pickled},)


def restored(saved: Any) -> Any:
    """The setting `tokenize`, from its field."""
    if isinstance(saved, SavedTokenizer):
        return saved.function
    if not isinstance(saved, dict):
        return saved
    if saved["pickled"] is not None:
        with contextlib.suppress(Exception):  # its module may be absent here
            return pickle.loads(saved["pickled"])
    return AbsentTokenizer(saved["name"])
