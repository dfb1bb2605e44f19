"""`Embeddings`: the one object that keeps `wv` and the parameters in step.

- `wv` and the parameters share their rows. Rows that a script appends to `wv` are given parameters.
- `wv.vectors` is the projection of w + c. A row that is not was edited, and the parameters follow it.
- A row that the user supplied, edited or locked is theirs: training may move it, but post-processing never does.
"""

from copy import replace
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors

from . import fine_tuning, postprocessing, subwords
from ._runtime.rows import lengths
from .cooccurrence import Counts
from .integer_keys import guarding_integers
from .parameters import Parameters, Projection, projected
from .settings import Settings
from .vocabulary import NoWordsError, Vocabulary

_ROUNDING = 1e-5  # of a vector's length; matrix products round differently from one machine to the next


@dataclass(eq=False)
class Embeddings:
    """Arrays are replaced and never written to, since a copy of the model or a mapped file may share them."""

    wv: KeyedVectors
    parameters: Parameters
    pretrained: KeyedVectors | None = None
    projection: Projection | None = None
    is_users: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    threads: int = 1

    @classmethod
    def empty(cls, settings: Settings, pretrained: KeyedVectors | None) -> Self:
        """With no words."""
        fine_tuning.check_pretrained(pretrained, settings.vector_size)
        wv = subwords.empty_vectors(settings) if settings.subwords else KeyedVectors(settings.vector_size)
        wv.vectors_lockf = np.ones(1, np.float32)
        tied = settings.tied and (settings.symmetric or not settings.ordered)
        return cls(wv, Parameters.empty(settings.vector_size, tied), pretrained, threads=settings.threads)

    @property
    def locks(self) -> np.ndarray:
        """What each word's steps are multiplied by. A short array of locks repeats, as in Gensim."""
        locks = np.ones(self.parameters.words, np.float32)
        for name in "vectors_lockf", "vectors_vocab_lockf":  # FastText's scripts set the latter
            own = np.asarray(getattr(self.wv, name, [1]), np.float32)
            if not (own.size and np.isfinite(own).all() and (own >= 0).all()):
                raise ValueError(f"wv.{name} must hold finite numbers that are not negative: 0 to freeze, 1 to train")
            locks *= own.ravel()[np.arange(len(locks)) % own.size]
        return locks

    def require_words(self) -> Parameters:
        """The parameters, or an error if there are none."""
        if self.parameters.words:
            return self.parameters
        if len(self.wv):
            raise ValueError("wv was replaced by vectors that this model did not make; pass them as pretrained=")
        raise NoWordsError(
            "you must first build vocabulary before training the model: call build_vocab, and without update=True, "
            "which needs an earlier vocabulary"
        )

    def add_words(self, words: Vocabulary, settings: Settings) -> None:
        """Take a vocabulary that has grown at its end. New words start from any pretrained vectors, or at random."""
        subwords.check_spelling(words.keys, settings)
        known, found = self.parameters.words, None
        if self.pretrained is not None and len(words) > known:
            found = fine_tuning.look_up(words.keys[known:], self.pretrained)
            self.projection = self.projection if known else fine_tuning.scaling_for(found, words.keys)
        self._grow(words, settings)
        self._show(is_new := np.arange(len(words)) >= known)
        if found is not None:
            self.parameters = fine_tuning.anchored(self.parameters, found, self.projection, settings.mu)
            np.copyto(self.wv.vectors[known:], found, where=found.any(axis=1, keepdims=True))
            self._note_changed(is_new)

    def take_words(self, settings: Settings) -> None:
        """Give parameters to any words that a script has appended to `wv`. Their vectors then count as edits."""
        wv, size, known = self.wv, self.require_words().vector_size, self.parameters.words
        is_own = hasattr(wv, "vectors_lockf")  # unlike vectors from a file
        if is_own and len(wv) > known and wv.vectors.shape == (len(wv), size):
            self._grow(Vocabulary.of(wv), settings)
            self._note_changed(np.arange(len(wv)) >= known)
        if wv.vectors.shape != (len(wv), size) or len(wv) != self.parameters.words:
            raise ValueError(
                f"wv has {len(wv)} words and vectors of shape {wv.vectors.shape}, but the model's weights have "
                f"{self.parameters.vectors.shape[1:]}; add words with build_vocab(update=True), and start from other "
                "vectors with pretrained="
            )

    def take_edits(self, settings: Settings) -> None:
        """Make the parameters follow whatever a script has written into `wv` or appended to it."""
        self.take_words(settings)
        wv, expected = self.wv, projected(self.parameters, self.projection, self.threads)
        sizes = lengths(expected)
        expected -= wv.vectors
        is_edited = ~(lengths(expected) <= _ROUNDING * np.maximum(sizes, sizes.mean()))
        if not is_edited.any():
            return
        edits = wv.vectors[is_edited]
        if not np.isfinite(edits).all():
            raise ValueError("wv.vectors was given NaN or infinite values; replace them before training")
        sums = edits if self.projection is None else self.projection.invert(edits, np.flatnonzero(is_edited))
        halves = np.array(self.parameters.vectors)
        halves[:, is_edited] = sums / 2
        self.parameters, self.is_users = replace(self.parameters, vectors=halves), self.is_users | is_edited
        self._note_changed(is_edited)

    def take_parameters(self, parameters: Parameters) -> None:
        """Show new parameters. No bit changes in the rows that are as before."""
        before, self.parameters = self.parameters, parameters
        if parameters.vectors is not before.vectors:
            self._show(parameters.rows_unlike(before, self.threads))

    def postprocess(self, evidence: postprocessing.Evidence, counts: Counts, settings: Settings) -> None:
        """Derive anew all that `wv` has beyond the parameters.

        Words that the counts say little or nothing of stay as they are, like the user's. If most of the trained words
        stay, or the model is fine-tuned, the space is theirs and the others are not moved out of it.
        """
        is_free = evidence.is_covered & ~self.is_users & (self.locks >= 1)
        if self.parameters.anchors is None and 2 * is_free.sum() > np.count_nonzero(self.parameters.fitted_sums):
            keys, shown, bigrams = self.wv.index_to_key, self.wv.vectors, counts.neighbours
            is_used = (self.parameters.fitted_sums > 0) & ~self.is_users
            new = postprocessing.postprocess(self.parameters, is_used, keys, bigrams, evidence, settings, self.threads)
            if new is not None and self.projection is not None and len(self.projection.extra):
                new = postprocessing.aligned(new, self.parameters, shown, is_free, self.threads)
            if new is not None or self.projection is not None:
                self.projection = _keeping(new, self.parameters, shown, ~is_free)
                self._show(is_free)
        self.fit_ngrams(evidence.frequencies)

    def fit_ngrams(self, frequencies: np.ndarray) -> None:
        """With subwords, fit the n-grams' vectors to the words'."""
        if isinstance(self.wv, FastTextKeyedVectors):
            subwords.fit_ngrams(self.wv, frequencies, self.threads)

    def snapshot(self) -> dict[str, np.ndarray]:
        """All that epochs and their callbacks can change."""
        arrays = {"vectors": self.parameters.vectors, "scalars": self.parameters.scalars, "shown": self.wv.vectors}
        arrays |= {"locks": np.asarray(self.wv.vectors_lockf, np.float32), "is_users": self.is_users}
        return arrays | (vars(self.projection) if self.projection else {})

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        """Go to a `snapshot`."""
        self.parameters = self.parameters.with_scalars(arrays["vectors"], arrays["scalars"])
        self.projection = (
            Projection(arrays["matrix"], arrays["offset"], arrays["extra"]) if "matrix" in arrays else None
        )
        self.wv.vectors, self.wv.vectors_lockf, self.is_users = arrays["shown"], arrays["locks"], arrays["is_users"]
        self._note_changed(np.ones(len(self.wv), bool))

    def _grow(self, words: Vocabulary, settings: Settings) -> None:
        """Give the new words all but their rows of `wv.vectors`."""
        wv, known = self.wv, self.parameters.words
        wv.index_to_key, wv.key_to_index, wv.expandos["count"] = words.keys, words.rows, words.counts
        wv.allocate_vecattrs()
        guarding_integers(wv)
        for name in "vectors_lockf", "vectors_vocab_lockf":
            if 1 < len(getattr(wv, name, ())) == known:  # new words must not inherit the locks of the first rows
                setattr(wv, name, np.pad(getattr(wv, name), (0, len(words) - known), constant_values=1))
        if isinstance(wv, FastTextKeyedVectors):
            wv.buckets_word = wv.buckets_word[:known] + subwords.ngrams_of(words.keys[known:], wv)
        self.parameters = self.parameters.grown(len(words), settings, self.threads)
        self.is_users = np.pad(self.is_users, (0, len(words) - known))

    def _show(self, rows: np.ndarray) -> None:
        """Renew the marked rows of `wv`, which may be new."""
        if rows.any():
            vectors = renewed = projected(self.parameters, self.projection, self.threads, rows)
            if not rows.all():
                vectors = np.empty((len(rows), renewed.shape[1]), np.float32)
                vectors[: len(self.wv.vectors)], vectors[rows] = self.wv.vectors, renewed
            self.wv.vectors = vectors
            self._note_changed(rows)

    def _note_changed(self, rows: np.ndarray) -> None:
        """Renew what Gensim derives from the marked rows of `wv.vectors`, or derives them from."""
        self.wv.norms = None
        if isinstance(self.wv, FastTextKeyedVectors):
            subwords.renew_own_vectors(self.wv, rows, self.threads)


def _keeping(projection: Projection | None, parameters: Parameters, shown: np.ndarray, rows: np.ndarray) -> Projection:
    """The projection, but such that the marked rows still show as they do."""
    projection = projection or Projection.linear(np.eye(parameters.vector_size))
    if not rows.any():
        return projection
    extra = np.pad(projection.extra, ((0, len(rows) - len(projection.extra)), (0, 0)))
    extra[rows] += shown[rows] - projected(parameters, projection, 1, rows)
    return replace(projection, extra=extra)
