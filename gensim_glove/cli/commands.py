"""What each command does, given its parsed options and the settings among them."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from .._runtime.files import PathLike, real_path
from .._runtime.resources import Resources
from ..corpus import Corpus
from ..corpus.aligned import read_aligned
from ..corpus.sample import sample_corpus
from ..corpus.sources import STANDARD_INPUT, list_files
from ..counting import count_cooccurrence
from ..evaluation import comparison
from ..evaluation.lookup import require_vectors
from ..evaluation.tables import check_table_path
from ..formats.streams import check_distinct, side_files
from ..model import Glove
from ..pooling import Pooling
from ..settings import FOLDER_SETTINGS, READING, Settings
from ..studies import compare_groups
from .gpu import check_gpu
from .paths import CountsOutput, ModelOutput, RowsOutput, open_counts, open_model, open_vectors
from .warm_up import compile_all

type Keywords = dict[str, Any]


def train(options: Namespace, settings: Keywords) -> None:
    """Train, write the result, and print neighbours."""
    _check_train_flags(options)
    output = _model_output(options, settings)
    if options.pretrained is not None:
        settings["pretrained"] = _vectors(options.pretrained, options)

    if options.counts is None:
        model = Glove(**settings)
        model.build_vocab(*_corpus(options))
        if output:
            output.check_words(model.wv.index_to_key)
        model.train()
    else:
        counts = open_counts(options.counts, options.vocab, settings.get("symmetric", True))
        if output:
            output.check_words(list(counts.words))
        model = Glove.from_cooccurrence(counts, **settings)

    if output:
        output.write(model)
    else:
        print("Not saved: pass --output to keep the vectors.", file=sys.stderr)
    _print_neighbours(model.wv)


def count(options: Namespace, settings: Keywords) -> None:
    """Count a corpus into our format or Stanford's."""
    output = CountsOutput(options.output, options.vocab)
    _protect_inputs(output.replaced_files(), [], options, settings)
    counts = count_cooccurrence(*_corpus(options), **settings)
    if not counts.has_at_least(1):
        raise ValueError("no two words co-occur; each line needs at least two words that pass --min-count")
    output.write(counts)


def similar(options: Namespace, settings: Keywords) -> None:
    """Print neighbours and their cosines."""
    if options.topn < 1:
        raise ValueError(f"--topn must be at least 1, got {options.topn}")
    wv = open_vectors(options.vectors, options.vocab, options.member, options.limit, options.unicode_errors)
    are_known = all(word in wv.key_to_index for word in options.words + options.minus)
    integers = {} if are_known else {str(key): key for key in wv.index_to_key if str(key) not in wv.key_to_index}
    words, minus = ([integers.get(word, word) for word in typed] for typed in (options.words, options.minus))
    require_vectors(words + minus, wv)
    for word, cosine in wv.most_similar(words, minus, topn=options.topn):
        print(f"{word}\t{cosine:.4f}")


def embed(options: Namespace, settings: Keywords) -> None:
    """Write the vectors of a file's texts."""
    output = RowsOutput(options.output)
    _protect_inputs([options.output], [options.model], options, settings)
    model, files = open_model(options.model, None, options.member, None, options.unicode_errors), _corpus(options)[1]
    own = {name: getattr(model, name) for name in READING if isinstance(model, Glove)}
    chosen = Settings.of(own | settings | ({"column": None} if settings.get("column") == "" else {}))
    resources = Resources().configure(chosen.threads, None, None)
    corpus = read_aligned(None, files, chosen, resources)
    output.write(Pooling.of(getattr(model, "wv", model)).embed(corpus.chunks, resources))


def compare(options: Namespace, settings: Keywords) -> None:
    """Print the comparison, and save it if asked."""
    if options.output is not None:
        check_table_path(options.output)
        inputs = [*(options.pairs or []), *(options.analogies or []), *options.vectors]
        inputs += [*(options.texts or []), *(options.words or [])]
        _protect_inputs([options.output], inputs, options, settings)
    sentences, files = _corpus(options)
    table = comparison.compare(
        sentences,
        corpus_file=files,
        analogies=options.analogies,
        pairs=options.pairs,
        rating_column=options.rating_column,
        texts=options.texts,
        words=options.words,
        label_column=options.label_column,
        text_column=options.text_column,
        unseen=options.unseen,
        systems={path: _vectors(path, options) for path in options.vectors},
        **settings,
    )
    if options.output is not None:
        table.save(options.output)
    print(table)


def groups(options: Namespace, settings: Keywords) -> None:
    """Print the words that groups use most differently, and save them all if asked."""
    if options.output is not None:
        check_table_path(options.output)
        _protect_inputs([options.output], [options.model] if options.model else [], options, settings)
    model = options.model and open_model(options.model, None, options.member, None, options.unicode_errors)
    table = compare_groups(
        None, options.by, options.words, corpus_file=options.corpus, model=model, min_uses=options.min_uses, **settings
    )
    if options.output is not None:
        table.save(options.output)
    print(table if options.words else table[: options.topn])


COMMANDS: dict[str, Callable[[Namespace, Keywords], None]] = {
    "train": train,
    "count": count,
    "similar": similar,
    "embed": embed,
    "compare": compare,
    "groups": groups,
    "compile": compile_all,
    "check-gpu": check_gpu,
}


def _check_train_flags(options: Namespace) -> None:
    has_counts, has_vocab = options.counts is not None, options.vocab is not None
    writes_stanfords = options.format == "stanford"
    if options.corpus and has_counts:
        raise ValueError("give a corpus or --counts, not both")
    if options.format and options.output is None:
        raise ValueError("--format needs --output")
    if writes_stanfords and not has_vocab:
        raise ValueError("--format stanford needs --vocab, the file that gives the rows their words")
    if has_vocab and not has_counts and not writes_stanfords:
        raise ValueError("--vocab is read with --counts or written with --format stanford; add one, or leave it out")


def _model_output(options: Namespace, settings: Keywords) -> ModelOutput | None:
    if options.output is None:
        return None
    vocab_is_input = options.counts is not None
    output = ModelOutput(options.output, options.format, None if vocab_is_input else options.vocab, options.keep_counts)
    inputs = [options.pretrained, options.counts, options.vocab if vocab_is_input else None]
    _protect_inputs(output.replaced_files(), [path for path in inputs if path is not None], options, settings)
    return output


def _protect_inputs(outputs: Sequence[PathLike], inputs: Sequence[str], options: Namespace, settings: Keywords) -> None:
    """Refuse outputs that would replace the corpus, one of `inputs` or its side files, or a folder of the run's."""
    files: list[Any] = [*list_files(_corpus_sources(options)), *inputs]
    for path in inputs:
        files += side_files(path)
    for folder in (real_path(settings[name]) for name in FOLDER_SETTINGS if name in settings):
        files += [folder, *folder.parents]
    check_distinct(outputs, files)


def _corpus_sources(options: Namespace) -> list[str | int]:
    return [STANDARD_INPUT if name == "-" else name for name in options.corpus]


def _corpus(options: Namespace) -> tuple[Corpus | None, list[str | int] | None]:
    """Glove's first two arguments."""
    if not options.corpus and hasattr(options, "column"):
        raise ValueError("--column needs a table to read; name its file, or - for standard input")
    if not options.corpus:
        print("No corpus given, so using a sample that Gensim ships. Pass - to read standard input.", file=sys.stderr)
        return sample_corpus(), None
    return None, _corpus_sources(options)


def _vectors(path: str, options: Namespace) -> KeyedVectors:
    return open_vectors(path, member=options.member, unicode_errors=options.unicode_errors)


def _print_neighbours(wv: KeyedVectors) -> None:
    """For words of middling frequency: the commonest are dull and the rarest are noise."""
    ranks = np.geomspace(0.02, 0.1, 8) * len(wv)
    for row in np.unique(ranks.astype(int)):
        word = wv.index_to_key[row]
        print(f"{word}:", *(near for near, _ in wv.most_similar(word, topn=6)))
