"""Whether a `cooccurrence.bin` has lost its end. It has no length or checksum, so the counts must show it."""

import numpy as np
from scipy.sparse import csr_matrix

_MIN_EQUAL_MIRRORS = 16
_MIN_EQUAL_MIRRORS_IF_SCANT = 3
_NEIGHBOURING_ROWS = 1000
_NEGLIGIBLE_CHANCE = 1e-9
# Words that are always alone on their lines have no records, but only so many words are like that.
_MAX_LONE_SHARE_AT_THE_END = 0.1
_MAX_LONE_SHARE = 0.25
_FEW_WORDS = 50


def check_complete(matrix: csr_matrix, frequencies: np.ndarray, is_symmetric: bool) -> None:
    """Raise ValueError if records are evidently missing from the counts of words with these frequencies."""
    # The cells (i, j) for which there is a (j, i).
    mirrored = matrix if is_symmetric else matrix.multiply(matrix.T.astype(bool)).tocsr()
    unmirrored = matrix.nnz - mirrored.nnz
    totals = np.ravel(matrix.sum(axis=0)) + np.ravel(matrix.sum(axis=1))
    words, unrecorded = len(totals), np.count_nonzero(totals == 0)
    last_words = _unlikely_empty_rows(matrix)

    if last_words and _lack_counts(last_words, totals, frequencies):
        evidence = f"the last {last_words:,} of the vocabulary's {words:,} words have no row"
    elif unmirrored and _is_evidently_symmetric(mirrored, is_scant=matrix.sum() < frequencies.sum() / 2):
        evidence = f"the counts are symmetric, but {unmirrored:,} records lack their mirror image"
    elif unmirrored and unrecorded > max(_MAX_LONE_SHARE * words, _FEW_WORDS):
        evidence = f"{unrecorded:,} of the vocabulary's {words:,} words are in no record"
    else:
        return
    raise ValueError(f"it is cut short, or the vocabulary is not its own: {evidence}; copy or count it again")


def _is_evidently_symmetric(mirrored: csr_matrix, is_scant: bool) -> bool:
    """Whether cells equal their mirror images, in more cases than one-sided counts would by chance.

    Fewer cases will do if the counts are scant: fewer than even lines of two words would give.
    """
    mirrored.sort_indices()
    cells, mirrors = mirrored.data, mirrored.T.tocsr().data
    unequal = np.count_nonzero(~np.isclose(cells, mirrors, rtol=1e-4, atol=0))
    # Pairs seen once each way are equal in one-sided counts too, and the diagonal is its own mirror image.
    diagonal = mirrored.diagonal()
    telling = np.count_nonzero(cells != 1) - np.count_nonzero(diagonal[diagonal != 1])
    if is_scant and not unequal:
        return bool(telling >= 2 * _MIN_EQUAL_MIRRORS_IF_SCANT)
    return bool(unequal <= 2 and telling >= 2 * _MIN_EQUAL_MIRRORS)  # cooccur may double one record


def _unlikely_empty_rows(matrix: csr_matrix) -> int:
    """How many rows at the end are empty; but 0 if the rows before have enough gaps to explain that."""
    is_empty = np.diff(matrix.indptr) == 0
    run = int(is_empty[::-1].argmin())
    before = is_empty[: len(is_empty) - run][-_NEIGHBOURING_ROWS:]
    chance_of_a_gap = (np.count_nonzero(before) + 1) / (len(before) + 2)
    return run if chance_of_a_gap**run < _NEGLIGIBLE_CHANCE else 0


def _lack_counts(last_words: int, totals: np.ndarray, frequencies: np.ndarray) -> bool:
    """Whether the words without rows have too little for their frequency. In one-sided counts they may not."""
    last, others = slice(-last_words, None), slice(-last_words)
    if not totals[last].any():
        return last_words > _MAX_LONE_SHARE_AT_THE_END * len(totals)
    last_rate = totals[last].sum() / max(frequencies[last].sum(), 1)
    usual_rate = totals[others].sum() / max(frequencies[others].sum(), 1)
    return bool(last_rate < 0.75 * usual_rate)  # a lost row is at least half of a word's counts
