"""A vector for each use of a word, from the words around it: à la carte embedding (Khodak et al., 2018)."""

from collections.abc import Sequence

import numpy as np
from gensim.models import KeyedVectors

from .._runtime.compiling import compiled
from .._runtime.rows import blocks, gram, unit_rows
from ..corpus.chunk import END, Chunk
from ..corpus.tokens import Token
from ..pooling import Pooling

WINDOW = 6  # on each side, as in conText

_MOST_CANDIDATES, _LEAST_USES = 10_000, 10  # of the words that teach the transform, and that may be called nearest
_ENOUGH_USES = 500  # of a word, to teach the transform
_BLOCK = 128  # words at a time
_RIDGE = 1e-3  # of the mean variance


class Contexts:
    """Where each word of a corpus is used, and among which others. A word needs no vector of its own."""

    def __init__(self, chunks: Sequence[Chunk], wv: KeyedVectors) -> None:
        self.number_of: dict[Token, int] = {}
        pieces = [np.array([END], np.int32)]
        for chunk in chunks:
            numbers = [self.number_of.setdefault(word, len(self.number_of)) for word in chunk.words.tolist()]
            pieces.append(np.array([*numbers, END], np.int32)[chunk.ids])
        self.words, self._ids = list(self.number_of), np.concatenate([*pieces, pieces[0]])
        self._documents = np.cumsum(self._ids == END, dtype=np.int32) - 1  # of each token
        self._places = np.argsort(self._ids, kind="stable")
        self._starts = np.bincount(self._ids + 1).cumsum()
        self.counts = np.diff(self._starts)

        pooling = Pooling.of(wv)
        table, rows = pooling.table(self.words), pooling.rows_of(self.words)
        has_vector = table.any(axis=1)
        self._table = np.column_stack([table, has_vector]).astype(np.float32)  # the last column sums the weights
        known = np.flatnonzero((rows >= 0) & has_vector)
        if len(known) < 2:
            raise ValueError("the model has no vectors for these words; check lowercase and tokenize")
        known = known[np.argsort(-self.counts[known], kind="stable")[:_MOST_CANDIDATES]]
        self._candidates = known[: max(np.count_nonzero(self.counts[known] >= _LEAST_USES), 2 * wv.vector_size)]
        self.centre, self._vectors = pooling.mean, unit_rows(wv.vectors[rows[self._candidates]] - pooling.mean)
        self.transform = self._fit_transform()

    def documents_of(self, number: int) -> np.ndarray:
        """The document of each use of a word, in order."""
        return np.asarray(self._documents[self._places_of(number)])

    def by_document(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The documents that have a word among known ones, and the mean context of its uses in each."""
        return self._means(places := self._places_of(number), self._documents[places])

    def nearest(self, contexts: np.ndarray, number: int, topn: int) -> list[list[Token]]:
        """For each mean context of a word, the other words whose vectors are nearest to what it suggests."""
        cosines = (contexts @ self.transform) @ self._vectors.T
        cosines[:, self._candidates == number] = -np.inf
        ranked = np.empty((len(contexts), min(topn, len(self._candidates) - 1)), int)
        for places in ranked.T:  # for so few, this is quicker than a partition
            places[:] = cosines.argmax(axis=1)
            cosines[np.arange(len(contexts)), places] = -np.inf
        return [[self.words[word] for word in row] for row in self._candidates[ranked].tolist()]

    def _places_of(self, number: int) -> np.ndarray:
        return self._places[self._starts[number] : self._starts[number + 1]]

    def _means(self, places: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `owners` of these uses that have any context, in order, and the mean context of each."""
        owners, rows = np.unique(owners, return_inverse=True)
        sums = np.zeros((len(owners), self._table.shape[1]), np.float32)
        _add_contexts(self._ids, places, rows, self._table, sums)
        owners, sums = owners[has_any := sums[:, -1] > 0], sums[has_any]
        return owners, sums[:, :-1] / sums[:, -1:]

    def _fit_transform(self) -> np.ndarray:
        """The regression of words' vectors on their mean contexts. Frequent words weigh more, as in conText."""
        means = np.zeros(self._vectors.shape, np.float32)
        for block in blocks(len(means), _BLOCK):
            places = [self._places_of(n)[:: self.counts[n] // _ENOUGH_USES + 1] for n in self._candidates[block]]
            owners, found = self._means(np.concatenate(places), np.arange(len(places)).repeat(list(map(len, places))))
            means[block][owners] = unit_rows(found)
        weights = np.log1p(self.counts[self._candidates])
        moments = gram(means, weights=weights)
        moments += (_RIDGE * moments.diagonal().mean() + 1e-9) * np.eye(len(moments))
        return np.asarray(np.linalg.solve(moments, gram(means, self._vectors, weights)), np.float32)


@compiled
def _add_contexts(ids: np.ndarray, places: np.ndarray, rows: np.ndarray, table: np.ndarray, sums: np.ndarray) -> None:
    """Add the words around each place to its row of `sums`. A word is no part of its own context.

    As in GloVe's counts, a neighbour weighs 1/distance. That finds more planted changes than equal weights do.
    """
    for use in range(len(places)):
        place, row = places[use], rows[use]
        for side in -1, 1:
            for distance in range(1, WINDOW + 1):
                word, weight = ids[place + side * distance], np.float32(1 / distance)
                if word == END:
                    break
                if word != ids[place]:
                    for k in range(sums.shape[1]):
                        sums[row, k] += weight * table[word, k]
