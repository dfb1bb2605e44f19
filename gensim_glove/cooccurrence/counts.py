"""`Counts`: a co-occurrence matrix with the keys of its rows and columns, and a record of how it was made."""

import functools
import hashlib
import io
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix, sparray, spmatrix

from .._runtime.files import PathLike, real_path, replacing
from .._runtime.resources import Resources
from .._runtime.spilling import Held
from ..corpus.tokens import Token
from ..vocabulary import Keys, Vocabulary, keys_in_order
from .archive import Archive, Contents, read_contents, unpickled_from_format_1, write_contents
from .bigrams import bigram_keys
from .compact import keep_stripe
from .origin import Origin
from .stripes import (
    Stripe,
    Triples,
    cut_into_stripes,
    interleave,
    padded_to,
    share_of_rows,
    stripe_shape,
    stripes_for,
    unfolded,
    with_cells,
)
from .supplied import checked_matrix

type Matrix = ArrayLike | spmatrix | sparray


class Counts:
    """Co-occurrence counts with their vocabulary, held in pieces that can wait on disk.

    They come from `count_cooccurrence`, `Glove.counts`, `Counts.from_matrix` or `Counts.load`, and never change.

    Attributes
    ----------
    words : dict
        Each row's word and how often it occurs, in row order.
    symmetric : bool
        Whether the matrix equals its transpose.

    Examples
    --------
    >>> counts = Counts.from_matrix([[0, 2], [2, 1]], ["tea", "milk"])
    >>> counts
    Counts(2 x 2, symmetric)
    """

    def __init__(
        self,
        words: dict[Token, int],
        stripes: Sequence[Stripe],
        symmetric: bool,
        origin: Origin,
        contexts: Sequence[Token] | None = None,
        bigrams: Sequence[Stripe] | None = None,
    ) -> None:
        self.words, self.stripes, self.symmetric, self.origin = words, stripes, symmetric, origin
        self._contexts, self._bigrams = contexts, bigrams
        self._source: PathLike | None = None  # the file that the stripes are read from

    @classmethod
    def from_matrix(
        cls, matrix: Matrix, keys: Keys, frequencies: Iterable[int] | None = None, *, contexts: Keys | None = None
    ) -> Self:
        """Check and copy a matrix.

        Parameters
        ----------
        matrix : sparse or dense matrix
            Finite, non-negative counts, in any unit.
        keys : list of str or int, or mapping
            The word of each row; or a mapping between words and row numbers, such as scikit-learn's `vocabulary_`.
        frequencies : iterable of int, optional
            How often each row's word occurs. By default the row sums stand in.
        contexts : list of str or int, or mapping, optional
            The keys of the columns, if they are not those of the rows.

        Examples
        --------
        >>> Counts.from_matrix([[0, 2], [2, 1]], {"milk": 1, "tea": 0}).words
        {'tea': 2, 'milk': 3}
        """
        rows = keys_in_order(keys)
        columns = rows if contexts is None else keys_in_order(contexts)
        checked = checked_matrix(matrix, rows, columns)
        if frequencies is None:
            frequencies = np.ceil(checked @ np.ones(len(columns))).clip(1, 2.0**62).astype(np.int64).tolist()
        words = dict(zip(rows, map(int, frequencies), strict=True))
        tokens = sum(words.values())
        origin = Origin(counted_tokens=tokens, tokens=tokens, frequencies=np.array(list(words.values()), np.int64))
        symmetric = columns == rows and (checked != checked.T).nnz == 0
        return cls(words, cut_into_stripes(checked, symmetric), symmetric, origin, None if columns == rows else columns)

    @property
    def contexts(self) -> Sequence[Token]:
        """The key of each column. In counts of text these are the words."""
        return list(self.words) if self._contexts is None else self._contexts

    @property
    def neighbours(self) -> "Counts | None":
        """If counted for `word_order`: how often common words come directly before (`the _`) and after (`_ the`)."""
        if self._bigrams is None:
            return None
        return Counts(
            self.words,
            self._bigrams,
            False,
            Origin(counted_tokens=self.origin.counted_tokens),
            bigram_keys(list(self.words)),
        )

    @property
    def shape(self) -> tuple[int, int]:
        """How many rows and columns there are."""
        return len(self.words), len(self.words if self._contexts is None else self._contexts)

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that it was counted with, where known."""
        return self.origin.settings

    @property
    def is_raw(self) -> bool:
        """Whether no token was subsampled, as far as is known."""
        return self.origin.is_raw

    @functools.cached_property
    def matrix(self) -> csr_matrix:
        """The whole matrix, built in memory when first read."""
        return self._whole_matrix()

    def row(self, number: int) -> csr_matrix:
        """The row of the word at this place in `words`, of shape (1, columns), without building the matrix.

        Examples
        --------
        >>> Counts.from_matrix([[0, 2], [2, 1]], ["tea", "milk"]).row(1).toarray().tolist()
        [[2.0, 1.0]]
        """
        return self.rows(np.array([range(len(self.words))[number]]))

    def save(self, path: PathLike) -> None:
        """Write the counts and their vocabulary to one file, which is a NumPy `.npz` archive."""
        with replacing(path) as draft, open(draft, "wb") as file:
            self.write(file)
        if self._source == real_path(path):  # Windows has just written over the file that is open
            vars(self).update(vars(self.load(path)))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a file that `save` wrote. It stays open, and its pieces are read and checked when they are needed.

        Examples
        --------
        >>> Counts.from_matrix([[0, 2], [2, 1]], ["tea", "milk"]).save("drinks.counts")
        >>> list(Counts.load("drinks.counts").words)
        ['tea', 'milk']
        """
        counts = cls(*read_contents(Archive.from_path(path), at_once=False))
        counts._source = real_path(path)
        return counts

    def __repr__(self) -> str:
        return f"Counts({self.shape[0]} x {self.shape[1]}, {'symmetric' if self.symmetric else 'not symmetric'})"

    # The rest is for the other stages.

    def stripe(self, number: int, of: int | None = None) -> csr_matrix:
        """One stripe, as if there were `of` (a multiple of how many there are)."""
        held = len(self.stripes)
        stripe = padded_to(self.stripes[number % held](), stripe_shape(self.shape, number % held, held))
        return stripe if of is None or of == held else stripe[number // held :: of // held]

    def rows(self, wanted: np.ndarray, map_: Callable[..., Iterable[Any]] = map) -> csr_matrix:
        """A few whole rows, by their distinct numbers."""
        stripes = len(self.stripes)

        def share(number: int) -> Triples:
            return share_of_rows(self.stripe(number), number, stripes, wanted, self.symmetric)

        values, rows, columns = map(np.concatenate, zip(*map_(share, range(stripes)), strict=True))
        return csr_matrix((values, (rows, columns)), (len(wanted), self.shape[1]))

    def has_at_least(self, cells: int) -> bool:
        """Whether so many cells are stored."""
        return any(seen >= cells for seen in itertools.accumulate(stripe().nnz for stripe in self.stripes))

    def under(self, words: Vocabulary) -> "Counts | None":
        """The same counts, for a vocabulary that has since grown or been renamed. None if it was reordered."""
        own = list(self.words)
        if own != words.keys[: len(own)]:
            has_moved = (new != old and new in self.words for old, new in zip(own, words.keys, strict=False))
            if len(own) > len(words) or any(has_moved):
                return None
        return self if own == words.keys else self.with_words(words.word_counts())

    def settings_to_train(self, asked: dict[str, Any]) -> dict[str, Any]:
        """The `asked` settings of a model, and those that these counts fix. ValueError if they disagree."""
        if self._contexts is not None:
            raise ValueError("a model needs counts whose columns are the words of the rows; leave out contexts=")
        for name, value in self.settings.items():
            if asked.get(name, value) != value:
                raise ValueError(f"these counts were made with {name}={value}; count again to use {asked[name]}")
        return self.origin.splitting | asked | self.settings | {"symmetric": self.symmetric}

    def with_words(self, words: dict[Token, int]) -> "Counts":
        """The same counts under these words, of which there may be more."""
        return Counts(words, self.stripes, self.symmetric, self.origin, self._contexts, self._bigrams)

    def plus(self, later: "Counts", resources: Resources) -> "Counts":
        """The sum of two matrices over the same keys."""
        symmetric, store = self.symmetric and later.symmetric, resources.new_store()
        first, second = (self, later) if symmetric else (self._unfolded(), later._unfolded())
        origin = self.origin.followed_by(later.origin)
        stripes = max(len(first.stripes), len(second.stripes), stripes_for(origin.counted_tokens))

        def add(number: int) -> Stripe:
            return keep_stripe(first.stripe(number, stripes) + second.stripe(number, stripes), store, is_growing=True)

        sums = list(resources.map(add, range(stripes)))
        bigrams = self._bigrams  # those of the later text alone would pass for those of it all
        if (own := self.neighbours) and (other := later.neighbours):
            bigrams = own.plus(other, resources).stripes
        return Counts(later.words, sums, symmetric, origin, later._contexts, bigrams)

    def without_corner(self, rows: int, columns: int) -> "Counts":
        """Without the cells that are both in the first so many rows and in the first so many columns."""

        def rest_of(number: int) -> Stripe:
            stripe, own_rows = self.stripe(number), np.arange(number, len(self.words), len(self.stripes))
            is_outside = (own_rows >= rows).repeat(np.diff(stripe.indptr)) | (stripe.indices >= columns)
            return Held(with_cells(stripe, is_outside))

        stripes = list(map(rest_of, range(len(self.stripes))))
        bigrams = self.neighbours.without_corner(rows, 2 * columns).stripes if self.neighbours else None
        return Counts(self.words, stripes, self.symmetric, self.origin, self._contexts, bigrams)

    def digest(self) -> str:
        """A hash of the cells. Checkpoints store it."""
        digest = hashlib.sha256()
        for stripe in map(self.stripe, range(len(self.stripes))):
            for name in "data", "indices", "indptr":
                digest.update(getattr(stripe, name).data)
        return digest.hexdigest()

    def write(self, file: IO[bytes]) -> None:
        """Write what `save` does to an open file."""
        bigrams = None if self.neighbours is None else self.neighbours._full_stripes()
        stripes = self._full_stripes()
        write_contents(file, Contents(self.words, stripes, self.symmetric, self.origin, self._contexts, bigrams))

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Read what `write` wrote into memory."""
        return cls(*read_contents(Archive.from_bytes(content), at_once=True))

    def _whole_matrix(self) -> csr_matrix:
        stored = interleave(self._full_stripes(), self.shape)
        return unfolded(stored) if self.symmetric else stored

    def _unfolded(self) -> "Counts":
        """With both triangles in its stripes, which are then in memory."""
        if not self.symmetric:
            return self
        matrix, step = self._whole_matrix(), len(self.stripes)
        return Counts(self.words, [Held(matrix[number::step]) for number in range(step)], False, self.origin)

    def _full_stripes(self) -> list[Stripe]:
        return [functools.partial(self.stripe, number) for number in range(len(self.stripes))]

    def __deepcopy__(self, memo: dict[int, Any]) -> "Counts":
        return self.with_words(dict(self.words))

    def __getstate__(self) -> dict[str, Any]:
        self.write(file := io.BytesIO())
        return {"archive": file.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        counts = self.from_bytes(state["archive"]) if "archive" in state else Counts(*unpickled_from_format_1(state))
        vars(self).update(vars(counts))
