"""All that a finish can work out without the weights, and so while they are being fitted."""

from typing import NamedTuple

import numpy as np

from .._runtime.blas import one_blas_thread
from .._runtime.threads import in_background
from ..cooccurrence import Counts
from ..corpus.tokens import Token
from ..settings import FinishingSettings
from . import relatives, spelling, word_order
from .letters import letters_of

_MANY_CELLS = 10**7


class Clues(NamedTuple):
    """What the spelling and the order of words say."""

    frequencies: np.ndarray
    pieces: spelling.Sharing | None
    links: relatives.Links | None
    roles: word_order.Roles | None


def are_best_found_early(cells: float, threads: int) -> bool:
    """Beside many cells the clues raise the peak of memory, which is not worth what two threads would gain."""
    return threads > (2 if cells >= _MANY_CELLS else 1)


def find_clues(
    keys: list[Token],
    frequencies: np.ndarray,
    neighbours: Counts | None,
    vector_size: int,
    settings: FinishingSettings,
    threads: int,
) -> Clues:
    """Those that the settings ask for."""

    def find_roles() -> word_order.Roles | None:
        if not settings.word_order or neighbours is None:
            return None
        return word_order.find_roles(neighbours, frequencies, vector_size, threads)

    with one_blas_thread():
        if not settings.spelling:
            return Clues(frequencies, None, None, find_roles())
        with in_background(find_roles, threads) as found_roles:
            letters = letters_of(keys)
            with in_background(lambda: relatives.find_links(letters, len(keys)), threads) as links:
                pieces = spelling.find_sharing(letters, frequencies, spelling.FOR_MEANING, threads)
                if roles := found_roles():
                    endings = spelling.find_sharing(letters, frequencies, spelling.FOR_ROLES, threads)
                    moves = spelling.moves_by_pieces(roles.vectors, endings, threads)
                    spelling.move(roles.vectors, [moves], settings.spelling, threads)
                return Clues(frequencies, pieces, links(), roles)
