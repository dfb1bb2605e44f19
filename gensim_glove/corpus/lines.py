"""A corpus that has been read -> a plain file, for other trainers."""

import numpy as np

from .._runtime.files import PathLike
from .chunk import END
from .passages import cut_documents
from .text import Text
from .tokens import Token


def write_lines(text: Text, path: PathLike, line_tokens: int) -> None:
    """Write a document a line, or several lines if it has over `line_tokens`. Spaces in tokens become underscores."""

    def spell(words: list[Token], ids: np.ndarray) -> np.ndarray:
        spellings = np.array(["_".join(str(word).split()) or "_" for word in words] + [END], dtype=object)
        return np.asarray(spellings[ids])  # END is -1, so it picks itself

    pieces = (spell(chunk.words.tolist(), chunk.ids) for chunk in text.chunks())
    with open(path, "w", encoding="utf-8") as file:
        for tokens in cut_documents(pieces, line_tokens):
            file.write(" ".join(np.where(tokens == END, "\n", tokens)) + " ")
