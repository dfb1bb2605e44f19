"""The co-occurrence matrix, held in stripes so that it never has to be in memory whole."""

import functools
import hashlib
import itertools
import json
import math
import weakref
import zipfile
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse

from ._runtime.files import PathLike, replacing
from ._runtime.resources import Resources, Shelf
from .vocabulary import check_keys, keep_chances

FORMAT_VERSION = 1
CLASSES = 16  # word i belongs to class i % CLASSES; threads train on different classes
STRIPE_CELLS = 6 * 10**6
_MAX_STRIPES = 4096
_ARRAYS = ("data", "indices", "indptr")


def stripes_for(cells: int) -> int:
    """How many stripes to use for about so many cells: a power of two, at least CLASSES."""
    return int(min(2 ** math.ceil(math.log2(max(cells / STRIPE_CELLS, CLASSES))), _MAX_STRIPES))


class Counts:
    """Co-occurrence counts with their vocabulary. Of n stripes, stripe s holds rows s, s + n, s + 2n, ...

    Attributes
    ----------
    words : dict
        Each row's word and how often it occurs.
    symmetric : bool
        Whether the matrix equals its transpose.
    settings : dict
        The settings it was counted with, where known.
    tokens : tuple
        How many tokens were counted, and how many there were before rare and subsampled ones were dropped.
    """

    def __init__(
        self,
        words: dict[str, int],
        stripes: Sequence[Callable[[], csr_matrix]],
        symmetric: bool,
        settings: dict[str, Any],
        tokens: Sequence[int],
    ) -> None:
        self.words, self.stripes, self.symmetric = words, stripes, symmetric
        self.settings, self.tokens = settings, tuple(tokens)

    @property
    def is_raw(self) -> bool:
        """Whether every token was counted, as far as is known."""
        return bool((keep_chances(np.array(list(self.words.values())), self.settings.get("sample")) == 1).all())

    def stripe(self, number: int, of: int | None = None) -> csr_matrix:
        """One stripe, as if there were `of` (a multiple of how many there are)."""
        held, size = len(self.stripes), len(self.words)
        stripe = self.stripes[number % held]()
        shape = (len(range(number % held, size, held)), size)
        if stripe.shape != shape:  # words were added after counting
            indptr = np.pad(stripe.indptr, (0, shape[0] - stripe.shape[0]), mode="edge")
            stripe = csr_matrix((stripe.data, stripe.indices, indptr), shape=shape)
        return stripe if of in (None, held) else stripe[number // held :: of // held]

    def row(self, number: int) -> csr_matrix:
        """One row, without building the matrix."""
        return self.stripe(number % len(self.stripes))[number // len(self.stripes)]

    @functools.cached_property
    def matrix(self) -> csr_matrix:
        """The whole matrix, in memory."""
        step, size = len(self.stripes), len(self.words)
        indptr = np.zeros(size + 1, np.int64)
        for number in range(step):
            indptr[1 + number :: step] = np.diff(self.stripe(number).indptr)
        indptr = indptr.cumsum()
        data, indices = np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32)
        for number in range(step):
            stripe = self.stripe(number)
            shifts = indptr[number:size:step] - stripe.indptr[:-1]
            places = np.arange(stripe.nnz) + shifts.repeat(np.diff(stripe.indptr))
            data[places], indices[places] = stripe.data, stripe.indices
        return csr_matrix((data, indices, indptr), shape=(size, size))

    def typical_count(self) -> float:
        """The median nonzero cell of the first stripe that has any; infinite if none has."""
        return next((float(np.median(data)) for stripe in self.stripes if len(data := stripe().data)), math.inf)

    def has_at_least(self, cells: int) -> bool:
        """Whether so many cells are nonzero."""
        return any(seen >= cells for seen in itertools.accumulate(stripe().nnz for stripe in self.stripes))

    def with_words(self, words: dict[str, int]) -> "Counts":
        """The same counts under a vocabulary that has grown at its end."""
        return Counts(words, self.stripes, self.symmetric, self.settings, self.tokens)

    def plus(self, other: "Counts", resources: Resources) -> "Counts":
        """The sum of two matrices over the same words."""
        stripes, shelf = max(len(self.stripes), len(other.stripes)), Shelf(resources)
        sums = resources.map(lambda n: shelf.put(self.stripe(n, stripes) + other.stripe(n, stripes)), range(stripes))
        tokens = [mine + theirs for mine, theirs in zip(self.tokens, other.tokens, strict=True)]
        return Counts(other.words, list(sums), self.symmetric and other.symmetric, other.settings, tokens)

    def digest(self) -> str:
        """A hash of the content."""
        digest = hashlib.sha256()
        for stripe in map(self.stripe, range(len(self.stripes))):
            for name in _ARRAYS:
                digest.update(getattr(stripe, name).data)
        return digest.hexdigest()

    @classmethod
    def from_matrix(cls, matrix: Any, keys: Iterable[str], frequencies: Iterable[int] | None = None) -> "Counts":
        """Check and copy a sparse or dense matrix. Without `frequencies`, row sums stand in for word counts."""
        keys = list(keys)
        check_keys(keys)
        matrix = matrix if issparse(matrix) else np.asarray(matrix)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"the matrix must be square, with a row and a column a word; got shape {matrix.shape}")
        if len(keys) != matrix.shape[0]:
            raise ValueError(f"the matrix has {matrix.shape[0]} rows but there are {len(keys)} keys; give one a row")
        if matrix.dtype.kind not in "biuf":
            raise TypeError(f"the matrix must hold real numbers, got {matrix.dtype}")
        with np.errstate(over="ignore"):
            matrix = csr_matrix(matrix.astype(np.float32))
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if len(bad := np.flatnonzero(~np.isfinite(matrix.data) | (matrix.data < 0))):
            row, column = np.searchsorted(matrix.indptr, bad[0], side="right") - 1, matrix.indices[bad[0]]
            raise ValueError(
                f"counts must be non-negative and finite (under 3e38), got {matrix.data[bad[0]]} for "
                f"{keys[row]!r} and {keys[column]!r}; pass raw counts, not their logarithms or PMI"
            )
        if frequencies is None:
            frequencies = np.ceil(matrix @ np.ones(len(keys))).clip(1, 2.0**62).astype(np.int64).tolist()
        step = stripes_for(matrix.nnz)
        stripes = [_held(matrix[number::step]) for number in range(step)]
        symmetric = (matrix != matrix.T).nnz == 0
        words = dict(zip(map(str, keys), map(int, frequencies), strict=True))
        return cls(words, stripes, symmetric, {}, [sum(words.values())] * 2)

    def save(self, path: PathLike) -> None:
        """Write the counts and vocabulary to one file, which is a NumPy `.npz` archive."""
        header = {"format": FORMAT_VERSION, "stripes": len(self.stripes), "words": self.words}
        header |= {"symmetric": self.symmetric, "settings": self.settings, "tokens": self.tokens}
        with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            archive.writestr("counts.json", json.dumps(header))
            for number in range(len(self.stripes)):
                stripe = self.stripe(number)
                for name in _ARRAYS:
                    with archive.open(f"{number}.{name}.npy", "w", force_zip64=True) as member:
                        np.save(member, getattr(stripe, name))

    @classmethod
    def load(cls, path: PathLike) -> "Counts":
        """Open a file written by `save`. Stripes are read when they are needed."""
        try:
            archive = zipfile.ZipFile(path)
            header = json.loads(archive.read("counts.json"))
        except (zipfile.BadZipFile, KeyError):
            raise ValueError(f"{path} is not a whole file of counts from Counts.save or `gensim-glove count`") from None
        if header["format"] > FORMAT_VERSION:
            raise ValueError(f"{path} has format {header['format']}; upgrade gensim_glove to read it")

        def read(number: int) -> csr_matrix:
            data, indices, indptr = (np.lib.format.read_array(archive.open(f"{number}.{name}.npy")) for name in _ARRAYS)
            return csr_matrix((data, indices, indptr), shape=(len(indptr) - 1, len(header["words"])))

        weakref.finalize(read, archive.close)
        stripes = [functools.partial(read, number) for number in range(header["stripes"])]
        return cls(header["words"], stripes, header["symmetric"], header["settings"], header["tokens"])

    def __getstate__(self) -> dict[str, Any]:
        stripes = [(s.data, s.indices, s.indptr, s.shape) for s in (stripe() for stripe in self.stripes)]
        return {name: value for name, value in vars(self).items() if name != "matrix"} | {"stripes": stripes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        stripes = [_held(csr_matrix(tuple(arrays), shape=shape)) for *arrays, shape in state["stripes"]]
        vars(self).update(state, stripes=stripes)


def _held(stripe: csr_matrix) -> Callable[[], csr_matrix]:
    return lambda: stripe
