"""Where a model or counts will be written, and in which format. Making an output checks all that can be known."""

import re
from collections.abc import Sequence

from .._runtime.files import PathLike, expand, replacing
from ..cooccurrence import Counts
from ..corpus.tokens import Token, spelled_out
from ..model import Glove
from . import stanford, text
from .names import FORMAT_BY_EXTENSION, extension_of
from .targets import check_not_zip, check_target, side_files
from .vectors import check_text_target, save_vectors, with_string_keys


class ModelOutput:
    """A file for a model, in one of `names.FORMATS`; by default, the one that its name suggests.

    `vocab` is where Stanford's format puts the words, if they are to be written. `keep_counts` is for Gensim's.
    """

    def __init__(
        self, path: PathLike, format: str | None = None, vocab: PathLike | None = None, keep_counts: bool = False
    ) -> None:
        self.path, self.vocab, self.keep_counts = path, vocab, keep_counts
        self.format = format or FORMAT_BY_EXTENSION.get(extension_of(path), "gensim")
        if self.format == "stanford":
            stanford.check_targets(path, vocab)
        elif self.format == "glove":
            check_text_target(path)
        else:
            check_not_zip(path)
            check_target(path)

    def replaced_files(self) -> list[PathLike]:
        """All that writing may replace or remove."""
        if self.format == "gensim":
            return [self.path, *side_files(self.path)]
        return [self.path] if self.vocab is None else [self.path, self.vocab]

    def check_words(self, words: Sequence[Token]) -> None:
        """Raise ValueError for words that the format cannot hold."""
        if self.format == "glove":
            text.check_keys(words)
        elif self.format.startswith("word2vec"):
            _check_word2vec_keys(spelled_out(words))
        elif self.vocab is not None:
            stanford.check_words(words)

    def write(self, model: Glove) -> None:
        """Write the model, whose words have passed `check_words`."""
        if self.format == "gensim":
            model.save(expand(self.path), ignore=[] if self.keep_counts else ["cooccurrence", "pretrained"])
        elif self.format == "glove":
            save_vectors(model.wv, self.path)
        elif self.format.startswith("word2vec"):
            # Gensim writes leading rows twice if their keys equal their numbers, and the last words are then lost.
            with replacing(self.path) as draft:
                with_string_keys(model.wv).save_word2vec_format(str(draft), binary=self.format == "word2vec-binary")
        elif self.vocab is None:
            stanford.write_parameters(model, self.path)
        else:
            stanford.save_model(model, self.path, self.vocab)


class CountsOutput:
    """A file for counts: ours or, with a `vocab`, Stanford's."""

    def __init__(self, path: PathLike, vocab: PathLike | None = None) -> None:
        self.path, self.vocab = path, vocab
        if vocab is None:
            check_target(path, can_compress=False)
        else:
            stanford.check_targets(path, vocab)

    def replaced_files(self) -> list[PathLike]:
        """All that writing may replace."""
        return [self.path] if self.vocab is None else [self.path, self.vocab]

    def write(self, counts: Counts) -> None:
        """Write the counts."""
        if self.vocab is None:
            counts.save(expand(self.path))
        else:
            stanford.save_counts(counts, self.path, self.vocab)


def _check_word2vec_keys(keys: Sequence[str]) -> None:
    for key in keys:
        if re.search(r"[ \t\n\0]", key):
            raise ValueError(f"word2vec's formats cannot hold the key {key!r}; use Gensim's format")
