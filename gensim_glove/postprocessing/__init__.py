"""Stage 6: fitted parameters -> the projection through which `wv` shows them.

The fit knows only which words come near each other. `flattening` evens out its directions, `spelling` and `inflections`
add what words that are spelt alike suggest, and `word_order` what the words directly before and after do. Each measures
how much the data support it, and where they do not, changes no bit.
"""

from copy import replace
from typing import NamedTuple

import numpy as np

from .._runtime.machine import release_memory
from .._runtime.rows import by_rows, gram, lengths, mean_row, threads_for, unit_rows
from .._runtime.threads import in_background, one_blas_thread
from ..cooccurrence import Counts
from ..corpus.tokens import Token
from ..parameters import Parameters, Projection, projected
from ..settings import Settings
from . import flattening, inflections, spelling, word_order
from .letters import Letters, letters_of


class Evidence(NamedTuple):
    """What the counts behind a fit say."""

    frequencies: np.ndarray  # of the words; for a supplied matrix, of words that would give such counts in a text
    is_covered: np.ndarray  # whether the counts have a word, and not much less of it than an earlier fit had
    cells: float
    is_exact: bool  # whether they have far less noise than those of text
    copies: int  # how many times over they hold their text


def bytes_needed(words: int, vector_size: int, settings: Settings) -> int:
    """Memory for post-processing."""
    return 4 * words * vector_size * 4 if settings.spelling or settings.word_order else 0


@one_blas_thread()
def postprocess(
    parameters: Parameters,
    is_used: np.ndarray,
    keys: list[Token],
    bigrams: Counts | None,
    evidence: Evidence,
    settings: Settings,
    threads: int,
) -> Projection | None:
    """None if the parameters are best shown as they are. Only the marked words are looked at, and moved."""
    release_memory(int(8 * evidence.cells))  # of the cells
    rows, threads = slice(None) if is_used.all() else np.flatnonzero(is_used), threads_for(len(keys), threads)
    vectors, power = parameters.sums(rows), settings.flattening
    if power is None:
        power = (
            0.0 if evidence.is_exact else flattening.usual_power(len(vectors), parameters.vector_size, evidence.cells)
        )
    linear = flattening.flattening(vectors, power, threads) if power else None
    if not (settings.spelling or settings.word_order):
        return linear

    del vectors
    plain = projected(parameters, linear, threads)
    moved = _moved(plain[rows], np.array(keys, object)[rows].tolist(), rows, bigrams, evidence, settings, threads)
    if moved is None:
        return linear
    moved *= lengths(plain)[rows, None]
    moved -= plain[rows]
    extra = plain  # whose memory is free now
    extra[~is_used], extra[rows] = 0, moved
    return replace(linear or Projection.linear(np.eye(parameters.vector_size)), extra=extra)


@one_blas_thread()
def aligned(new: Projection, parameters: Parameters, before: np.ndarray, rows: np.ndarray, threads: int) -> Projection:
    """`new`, rotated so that it changes the marked rows least. Word order may have gone into other directions."""
    left, _, right = np.linalg.svd(gram(projected(parameters, new, threads), before, rows, threads))
    rotation = (left @ right).astype(np.float32)
    return Projection(new.matrix @ rotation, new.offset @ rotation, new.extra @ rotation)


def _moved(
    plain: np.ndarray,
    keys: list[Token],
    rows: np.ndarray | slice,
    bigrams: Counts | None,
    evidence: Evidence,
    settings: Settings,
    threads: int,
) -> np.ndarray | None:
    """The unit vectors of some rows, after spelling and word order; None if neither says anything."""
    frequencies, letters = evidence.frequencies[rows], letters_of(keys if settings.spelling else [])

    def find_syntax() -> word_order.Syntax | None:
        if not (settings.word_order and bigrams):
            return None
        if syntax := word_order.find_syntax(bigrams, evidence.frequencies, evidence.copies, plain.shape[1], threads):
            own = syntax.vectors[rows]
            endings = spelling.find_sharing(letters, frequencies, spelling.FOR_SYNTAX, threads)
            moves = spelling.moves_by_ngrams(own - mean_row(own), endings, frequencies, threads)
            return syntax._replace(vectors=unit_rows(own if moves is None else own + settings.spelling * moves))
        return None

    with in_background(find_syntax, threads) as found_syntax:
        vectors = by_rows(unit_rows, plain, threads=threads)
        is_spelt = _add_spelling(vectors, letters, frequencies, settings.spelling, threads)
        if syntax := found_syntax():
            strength = settings.word_order * syntax.share
            return word_order.with_syntax(vectors, syntax.vectors, frequencies, strength, threads)
    return vectors if is_spelt else None


def _add_spelling(unit: np.ndarray, letters: Letters, frequencies: np.ndarray, strength: float, threads: int) -> bool:
    """Move unit vectors in place. False if spelling says nothing."""
    unit -= (mean := mean_row(unit, threads))
    ngrams = spelling.find_sharing(letters, frequencies, spelling.FOR_MEANING, threads)
    by_ngrams = spelling.moves_by_ngrams(unit, ngrams, frequencies, threads)
    by_inflections = inflections.moves_to_inflections(unit, inflections.find_links(letters), frequencies, threads)
    moves = [each for each in (by_ngrams, by_inflections) if each is not None]
    by_rows(lambda own, *moves: unit_rows(own + mean + strength * sum(moves)), unit, *moves, threads=threads, out=unit)
    return bool(moves)
