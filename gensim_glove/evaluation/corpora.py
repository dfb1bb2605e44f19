"""What evaluation needs from a corpus: its counts, and its text as plain lines."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from gensim.models.word2vec import MAX_WORDS_IN_BATCH

from .._runtime.files import PathLike
from ..cooccurrence import Counts
from ..corpus import Text
from ..corpus.chunk import END
from ..model import Glove
from ..settings import COUNTING, PAPER

Sentences = Iterable[Iterable[str]]
CorpusFiles = PathLike | Sequence[PathLike | int]

#: The settings with which the paper counts: every token and every repeat.
PAPER_COUNTING = {name: value for name, value in PAPER.items() if name in COUNTING}


def count_cooccurrence(
    sentences: Sentences | None = None, corpus_file: CorpusFiles | None = None, **settings: Any
) -> Counts:
    """Count a corpus as `Glove(**settings)` would."""
    model = Glove(vector_size=1, **settings)
    model.build_vocab(sentences, corpus_file)
    return model.build_cooccurrence()


def write_plain_lines(sentences: Sentences | None, corpus_file: CorpusFiles | None, path: str, **settings: Any) -> None:
    """Write the plain file that Word2Vec's fast path needs, in lines short enough that it reads all of each."""
    reader = Glove(**settings)
    reader.build_vocab(sentences, corpus_file)
    _write_lines(cast(Text, reader._texts[0]), path)


def _write_lines(text: Text, path: str) -> None:
    with open(path, "w", encoding="utf-8") as file:
        length = 0
        for chunk in text.chunks():
            spelled = np.array([("_".join(word.split()) or "_") + " " for word in chunk.words] + ["\n"], dtype=object)
            tokens = spelled[chunk.ids]  # END is -1, the newline
            ends = np.concatenate([[-1 - length], np.flatnonzero(chunk.ids == END), [len(tokens)]])
            for n in np.flatnonzero(np.diff(ends) > MAX_WORDS_IN_BATCH):
                for cut in range(ends[n] + MAX_WORDS_IN_BATCH, ends[n + 1], MAX_WORDS_IN_BATCH):
                    tokens[cut] += "\n"
            length = (len(tokens) - ends[-2] - 1) % MAX_WORDS_IN_BATCH
            file.write("".join(tokens))
