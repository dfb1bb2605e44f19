"""What each command of `gensim-glove` does, given its parsed options and the settings among them."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import smart_open
from gensim.models import KeyedVectors
from gensim.utils import SaveLoad, tokenize

from .._runtime.files import check_writable, replacing
from ..cooccurrence import Counts
from ..corpus import sample_corpus
from ..corpus.files import STANDARD_INPUT, list_files, read_blocks
from ..evaluation import comparison
from ..evaluation.tables import check_table_path
from ..formats import stanford
from ..formats.vectors import load_vectors, save_vectors
from ..model import Glove

_FORMAT_BY_EXTENSION = {".txt": "glove", ".vec": "word2vec", ".bin": "word2vec-binary"}


def train(options: Namespace, settings: dict[str, Any]) -> None:
    """Train, write the result, and print neighbours."""
    kind = options.format or _FORMAT_BY_EXTENSION.get(_extension(options.output or ""), "gensim")
    if options.format and not options.output:
        raise ValueError("--format needs --output")
    if kind == "stanford" and not options.vocab:
        raise ValueError("--format stanford needs --vocab, the file that gives the rows their words")
    if kind == "glove" and options.output.endswith((".bin", ".zip")):
        raise ValueError("GloVe text under that name would not be read as text; end it with .txt or .txt.gz")
    writes_vocab = kind == "stanford" and not options.counts
    _check_outputs(
        [options.output, options.vocab if writes_vocab else None],
        [*options.corpus, options.counts, None if writes_vocab else options.vocab],
    )
    if options.pretrained:
        settings["pretrained"] = _open_vectors(options.pretrained)

    if not options.counts:
        model = Glove(**settings)
        model.build_vocab(*_corpus(options, settings))
        stanford.check_words(model.wv.index_to_key if writes_vocab else [])
        model.train()
    elif options.corpus:
        raise ValueError("give a corpus or --counts, not both")
    else:
        counts = (
            stanford.read_cooccurrence(options.counts, options.vocab) if options.vocab else Counts.load(options.counts)
        )
        model = Glove.from_cooccurrence(counts, **settings)

    if not options.output:
        print("Not saved: pass --output to keep the vectors.", file=sys.stderr)
    elif kind == "gensim":
        model.save(options.output, ignore=[] if options.keep_counts else ["cooccurrence"])
    elif kind == "glove":
        save_vectors(model.wv, options.output)
    elif writes_vocab:
        stanford.save_model(model, options.output, options.vocab)
    elif kind == "stanford":
        stanford.write_parameters(model, options.output)
    else:
        if spaced := [key for key in model.wv.index_to_key if " " in key or "\n" in key]:
            raise ValueError(f"word2vec's formats cannot hold the key {spaced[0]!r}; use --format gensim")
        with replacing(options.output) as draft:
            model.wv.save_word2vec_format(str(draft), binary=kind == "word2vec-binary")
    # Words of middling frequency: the commonest are dull and the rarest are noise.
    for row in np.unique(np.geomspace(0.02, 0.1, 8) * len(model.wv) // 1).astype(int):
        word = model.wv.index_to_key[row]
        print(f"{word}:", *(near for near, _ in model.wv.most_similar(word, topn=6)))


def count(options: Namespace, settings: dict[str, Any]) -> None:
    """Count a corpus into our format or Stanford's."""
    _check_outputs([options.output, options.vocab], options.corpus)
    model = Glove(vector_size=1, **settings)
    model.build_vocab(*_corpus(options, settings))
    stanford.check_words(model.wv.index_to_key if options.vocab else [])
    counts = model.build_cooccurrence()
    if not counts.has_at_least(1):
        raise ValueError("no two words co-occur; each line needs at least two words that pass --min-count")
    if options.vocab:
        stanford.write_vocab(counts.words, options.vocab)
        stanford.write_cooccurrence(counts, options.output)
    else:
        counts.save(options.output)


def similar(options: Namespace, settings: dict[str, Any]) -> None:
    """Print neighbours and their cosines."""
    if options.topn < 1:
        raise ValueError(f"--topn must be at least 1, got {options.topn}")
    wv = _open_vectors(options.vectors, options.vocab, options.member, options.limit)
    if missing := [word for word in options.words + options.minus if word not in wv]:
        raise ValueError(f"not in the vocabulary: {', '.join(missing)}")
    for word, cosine in wv.most_similar(options.words, options.minus, topn=options.topn):
        print(f"{word}\t{cosine:.4f}")


def compare(options: Namespace, settings: dict[str, Any]) -> None:
    """Print the comparison, and save it if asked."""
    if options.output:
        check_table_path(options.output)
        _check_outputs([options.output], [*options.corpus, *(options.pairs or []), *(options.analogies or [])])
    sentences, files = _corpus(options, settings)
    systems = {path: _open_vectors(path) for path in options.vectors}
    table = comparison.compare(
        sentences, corpus_file=files, analogies=options.analogies, pairs=options.pairs, systems=systems, **settings
    )
    if options.output:
        table.save(options.output)
    print(table)


def _corpus(options: Namespace, settings: dict[str, Any]) -> tuple[Iterable[list[str]] | None, list[Any] | None]:
    """Glove's first two arguments."""
    files = list_files([STANDARD_INPUT if name == "-" else name for name in options.corpus])
    if not options.corpus:
        print("No corpus given, so using a sample that Gensim ships. Pass - to read standard input.", file=sys.stderr)
        return sample_corpus(), None
    if not (options.lowercase or options.tokenize):
        return None, files

    def documents() -> Iterator[list[str]]:
        document: list[str] = []
        for block in (block for file in files for block in read_blocks(file, settings.get("encoding", "utf-8"))):
            text = block.decode().lower() if options.lowercase else block.decode()
            for number, line in enumerate(text.split("\n")):
                if number and document:
                    yield document
                    document = []
                document += tokenize(line) if options.tokenize else line.split()

    return documents(), None


def _check_outputs(outputs: list[str | None], inputs: list[str | None]) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    taken = {os.path.realpath(file) for file in list_files([name for name in inputs if name and name != "-"])}
    for output in filter(None, outputs):
        check_writable(output)
        if os.path.realpath(output) in taken:
            raise ValueError(f"{output} is also an input or another output; choose another name")
        taken.add(os.path.realpath(output))


def _extension(path: str) -> str:
    """The extension under any compression's."""
    name = Path(path.lower())
    return Path(name.stem).suffix if name.suffix in smart_open.compression.get_supported_extensions() else name.suffix


def _open_vectors(
    path: str, vocab: str | None = None, member: str | None = None, limit: int | None = None
) -> KeyedVectors:
    """Vectors from any file that `train` writes or `load_vectors` reads."""
    with smart_open.open(path, "rb") as file:
        start = file.read(4096)
    # A pickle can run code, so a file named as vectors is never opened as one.
    if start.startswith(b"\x80") and not vocab and _extension(path) not in _FORMAT_BY_EXTENSION:
        saved = SaveLoad.load(os.path.realpath(path))
        return getattr(saved, "wv", saved)
    if not vocab and start.partition(b"\n")[0].replace(b" ", b"").isdigit() and _extension(path) == ".bin":
        return KeyedVectors.load_word2vec_format(path, binary=True, limit=limit)
    return load_vectors(path, vocab, member, limit)
