"""Vectors, biases and AdaGrad's sums: create, grow, expose, and lay out for the backends."""

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import SaveLoad

from ._runtime.simd import LANES
from .cooccurrence import CLASSES
from .settings import Settings
from .training.objective import class_size

# A row of a table is a vector, zeros up to a multiple of LANES, and then these.
BIAS, VECTOR_SUM, BIAS_SUM, LOCK = range(4)

# AdaGrad keeps one sum a vector, of squared gradient norms times this. At 100 dimensions that is the mean of
# Stanford's per-component sums; being constant, it makes steps equally long at any dimension.
NORM_SCALE = 0.01

# No step goes further than this share of the way to zero error (Polyak's step), whatever the rate or the counts.
MAX_GAIN = 0.5
TINY = 1e-30

# A pretrained word starts as one that has already taken many steps.
PRETRAINED_SUM = 4000

_CACHE_LINE = 16  # floats


def padded(vector_size: int) -> int:
    """Where a table row's scalars start."""
    return -(-vector_size // LANES) * LANES


def row_width(vector_size: int) -> int:
    """Floats in a table row."""
    return -(-(padded(vector_size) + LOCK + 1) // _CACHE_LINE) * _CACHE_LINE


def weight_bytes(words: int, vector_size: int, tied: bool, anchored: bool) -> int:
    """Memory that training needs for the weights, their table, and a working copy of `wv.vectors`."""
    return words * 4 * row_width(vector_size) * ((2 if tied else 4) + 1 + 2 * anchored)


def by_class(values: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Write one row a word into `table`, whose axes are class, row in the class, and value."""
    for k in range(CLASSES):
        table[k, : len(values[k::CLASSES])] = values[k::CLASSES]
    return table


class Weights(SaveLoad):
    """All that training changes. Axis 0 is the side: word, then context; tied weights have only one.

    Attributes
    ----------
    vectors : float32 array of shape (sides, words, vector_size)
    scalars : float32 array of shape (sides, words, 3), holding BIAS, VECTOR_SUM and BIAS_SUM
    evidence : array of shape (words,)
        The largest row sum that each word has been trained on.
    anchors : float32 array of shape (words, vector_size), or None
        Pretrained vectors; zero for words that have none.
    lens : float32 array of shape (vector_size + 1, vector_size), or None
        A matrix, and in the last row an offset, that map w + c to `wv.vectors`.
    seeded : bool
        Whether the user supplied any vector. Such a space is theirs, and gets no lens.
    """

    def __init__(self, vector_size: int, tied: bool) -> None:
        self.vectors = np.empty((1 if tied else 2, 0, vector_size), np.float32)
        self.scalars = np.empty((len(self.vectors), 0, 3), np.float32)
        self.evidence = np.empty(0)
        self.anchors: np.ndarray | None = None
        self.lens: np.ndarray | None = None
        self.seeded = False

    @property
    def tied(self) -> bool:
        """Whether a word's vector is also its context vector."""
        return len(self.vectors) == 1

    def grow(self, words: list[str], settings: Settings, pretrained: KeyedVectors | None = None) -> None:
        """Add a row for each word: its pretrained vector or, as Stanford starts, uniform in +-0.5 / vector_size."""
        sides, known, size = self.vectors.shape
        vectors = np.random.default_rng([settings.seed, known]).random((sides, len(words), size), np.float32)
        vectors -= 0.5
        vectors /= size
        scalars = np.tile(np.array([0, settings.initial_accumulator, 1], np.float32), (sides, len(words), 1))
        if pretrained is not None or self.anchors is not None:
            anchors = _look_up(words, pretrained, size, must_find=not known)
            found = anchors.any(axis=1)
            vectors[:, found], scalars[:, found, VECTOR_SUM] = anchors[found] / 2, PRETRAINED_SUM
            self.anchors = anchors if self.anchors is None else np.concatenate([self.anchors, anchors])
            self.seeded = True
        self.evidence = np.pad(self.evidence, (0, len(words)))
        self.vectors = np.concatenate([self.vectors, vectors], axis=1)
        self.scalars = np.concatenate([self.scalars, scalars], axis=1)

    def caution(self, row_sums: np.ndarray) -> np.ndarray:
        """A factor for each word's steps: under 1 where a matrix says less about it than an earlier one did."""
        return np.asarray((row_sums + TINY) / (np.maximum(self.evidence, row_sums) + TINY))

    def flatten(self, power: float, wv: KeyedVectors) -> None:
        """Fix the lens: it shrinks each principal direction by (its variance / the median variance) ** power.

        Otherwise a few broad directions, such as register and topic, drown the rest in a cosine.
        """
        vectors = self.vectors[0] + self.vectors[-1]
        mean = vectors.mean(axis=0, dtype=np.float64)
        vectors -= mean
        variances, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
        matrix = axes * np.clip(variances / (np.median(variances) + TINY), 1, 20) ** -power @ axes.T
        self.lens = np.vstack([matrix, mean - mean @ matrix]).astype(np.float32)
        del vectors
        self.expose(wv, np.arange(len(wv)))

    def shown(self, rows: slice) -> np.ndarray:
        """What `wv` shows for these rows: word plus context vector, through the lens if there is one."""
        sums = self.vectors[0, rows] + self.vectors[-1, rows]
        return np.asarray(sums if self.lens is None else sums @ self.lens[:-1] + self.lens[-1])

    def expose(self, wv: KeyedVectors, rows: np.ndarray) -> None:
        """Renew these rows of `wv.vectors`, which may be new ones. All others stay the same to the last bit."""
        vectors = np.empty(self.vectors.shape[1:], np.float32)
        vectors[: len(wv.vectors)] = wv.vectors
        renew = np.zeros((len(vectors), 1), bool)
        renew[rows] = True
        for block in _blocks(len(vectors)):
            np.copyto(vectors[block], self.shown(block), where=renew[block])
        wv.vectors, wv.norms = vectors, None

    def absorb(self, wv: KeyedVectors) -> bool:
        """Adopt the rows of `wv.vectors` that were edited since `expose`, and say whether any were."""
        if wv.vectors.shape != self.vectors.shape[1:]:
            raise ValueError(
                f"wv.vectors has shape {wv.vectors.shape} but the model's weights have {self.vectors.shape[1:]}; "
                "add words with build_vocab(update=True), and start from other vectors with pretrained="
            )
        found = False
        for block in _blocks(len(wv.vectors)):
            expected = self.shown(block)
            # Matrix products round differently from one machine to the next.
            same = abs(wv.vectors[block] - expected).max(axis=1) <= 1e-5 * abs(expected).max(axis=1)
            edited = block.start + np.flatnonzero(~same)
            if not np.isfinite(sums := wv.vectors[edited]).all():
                raise ValueError("wv.vectors was given NaN or infinite values; replace them before training")
            if len(edited):
                if self.lens is not None:
                    sums = np.linalg.solve(self.lens[:-1].T.astype(np.float64), (sums - self.lens[-1]).T).T
                self.vectors = np.require(self.vectors, requirements="W")  # a memory-mapped model is read-only
                self.vectors[:, edited] = sums / 2
                found = self.seeded = True
        return found

    def assign(self, rows: slice, vectors: np.ndarray, scalars: np.ndarray) -> np.ndarray:
        """Overwrite some rows, and return the numbers of those whose vectors differ."""
        self.vectors, self.scalars = (np.require(array, requirements="W") for array in (self.vectors, self.scalars))
        changed = (self.vectors[:, rows] != vectors).any(axis=(0, 2))
        self.vectors[:, rows], self.scalars[:, rows] = vectors, scalars
        return np.asarray(np.arange(self.vectors.shape[1])[rows][changed])

    def to_table(self, locks: np.ndarray) -> np.ndarray:
        """Lay out as (side, class, row, value), each row on cache lines of its own. `locks` scale the steps."""
        sides, words, size = self.vectors.shape
        shape, start = (sides, CLASSES, class_size(words), row_width(size)), padded(size)
        memory = np.zeros(np.prod(shape) + _CACHE_LINE, np.float32)
        table = memory[-memory.ctypes.data // 4 % _CACHE_LINE :][: np.prod(shape)].reshape(shape)
        table[..., [start + VECTOR_SUM, start + BIAS_SUM]] = 1  # blank rows too must not divide by zero
        for side in range(sides):
            by_class(self.vectors[side], table[side, ..., :size])
            by_class(self.scalars[side], table[side, ..., start : start + LOCK])
            by_class(np.resize(locks, words), table[side, ..., start + LOCK])
        return table

    def from_table(self, table: np.ndarray) -> np.ndarray:
        """Take the values of a table that `to_table` made, and return the rows that changed."""
        (_, words, size), changed = self.vectors.shape, []
        for k in range(CLASSES):
            rows = table[:, k, : len(range(k, words, CLASSES))]
            scalars = rows[..., padded(size) : padded(size) + LOCK]
            changed.append(self.assign(slice(k, None, CLASSES), rows[..., :size], scalars))
        return np.concatenate(changed)

    def anchor_table(self) -> np.ndarray | None:
        """The anchors as (class, row, value), or None."""
        if self.anchors is None:
            return None
        words, size = self.anchors.shape
        table = np.zeros((CLASSES, class_size(words), padded(size)), np.float32)
        by_class(self.anchors, table[..., :size])
        return table


def _look_up(words: list[str], pretrained: KeyedVectors | None, size: int, must_find: bool) -> np.ndarray:
    """Each word's pretrained vector, or zeros."""
    vectors = np.zeros((len(words), size), np.float32)
    if pretrained is not None:
        rows = np.array([pretrained.key_to_index.get(word, -1) for word in words], np.int64)
        if must_find and (rows < 0).all():
            raise ValueError(f"pretrained has none of the corpus's words, such as {words[0]!r}; check their case")
        vectors[rows >= 0] = pretrained.vectors[rows[rows >= 0]]
    if not np.isfinite(vectors).all():
        raise ValueError("pretrained has NaN or infinite values; remove those words from it")
    return vectors


def _blocks(rows: int) -> list[slice]:
    """Pieces that are cheap to copy, and always the same, since a row's place in a product affects its rounding."""
    return [slice(start, start + 4096) for start in range(0, rows, 4096)]
