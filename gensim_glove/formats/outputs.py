"""Where a model or counts will be written, and in which format. Making an output checks all that can be known."""

from collections.abc import Sequence

from .._runtime.files import PathLike, expand
from ..cooccurrence import Counts
from ..corpus.tokens import Token
from ..model import Glove
from . import stanford
from .names import extension_of, format_for
from .targets import check_not_zip, check_target, side_files
from .vectors import check_keys, write_vectors


class ModelOutput:
    """A file for a model, in one of `names.FORMATS`; by default, the one that its name suggests.

    `vocab` is where Stanford's format puts the words, if they are to be written. `keep_counts` is for Gensim's.
    """

    def __init__(
        self, path: PathLike, format: str | None = None, vocab: PathLike | None = None, keep_counts: bool = False
    ) -> None:
        self.path, self.vocab, self.keep_counts = path, vocab, keep_counts
        self.format = format or format_for(path, default="gensim")
        if self.format == "stanford":
            stanford.check_targets(path, vocab)
        elif self.format == "glove" and extension_of(path) == ".bin":
            raise ValueError(f"cannot write {path}: GloVe text is not binary; end the name with .txt or .txt.gz")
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
        if self.format not in ("gensim", "stanford"):
            check_keys(words, self.format)
        elif self.vocab is not None:
            stanford.check_words(words)

    def write(self, model: Glove) -> None:
        """Write the model, whose words have passed `check_words`."""
        if self.format == "gensim":
            model.save(expand(self.path), ignore=[] if self.keep_counts else ["cooccurrence", "pretrained"])
        elif self.format != "stanford":
            write_vectors(model.wv, self.path, self.format)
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
