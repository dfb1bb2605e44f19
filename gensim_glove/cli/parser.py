"""The commands' flags. Nothing heavy is imported here."""

import argparse
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any, NoReturn

from .. import __version__
from .._runtime.files import expand
from ..formats.names import FORMAT_BY_EXTENSION, FORMATS
from ..settings import COUNTING, FOLDER_SETTINGS, PAPER, READING, SETTINGS

_SETTINGS_OF = {
    "train": tuple(SETTINGS),
    "count": (
        *COUNTING,
        "adaptive",
        "word_order",
        "seed",
        "workers",
        *READING,
        "memory_limit",
        "scratch_dir",
        "sorted_vocab",
    ),
    "similar": (),
    "embed": (*READING, "workers"),
    "compare": ("vector_size", "min_count", "workers", "seed", *READING, "ordered"),
    "groups": ("vector_size", "min_count", "workers", "seed", *READING, "ordered"),
    "compile": (),
    "check-gpu": ("vector_size", "min_count", "workers"),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def build_parser() -> ArgumentParser:
    """The commands and their flags."""
    parser = _Parser(prog="gensim-glove", description="Train, inspect and compare GloVe word vectors.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, add_flags, summary in (
        ("train", _add_train, "Train vectors, and print some nearest neighbours."),
        ("count", _add_count, "Count co-occurrences, to train on many times."),
        ("similar", _add_similar, "Print the words nearest to a sum of words: king woman --minus man."),
        ("embed", _add_embed, "Write a vector for each line or row of a file, as .npy or .parquet."),
        ("compare", _add_compare, "Train GloVe, CBOW, skip-gram, fastText and an SVD; print their times and scores."),
        ("groups", _add_groups, "Test which words the groups of a table's documents use differently."),
        ("compile", lambda command: None, "Compile everything now, as when building a container image."),
        ("check-gpu", _add_check_gpu, "Check that the GPU trains correctly, and print its speed beside the CPU's."),
    ):
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.add_argument("-v", "--verbose", action="store_true", help="log every stage")
        add_flags(command)
        _add_settings(command, _SETTINGS_OF[name])
    return parser


def chosen_settings(options: Namespace) -> dict[str, Any]:
    """The command's settings that differ from the library's defaults."""
    settings: dict[str, Any] = {}
    if getattr(options, "paper", False):
        settings.update(PAPER)
    settings.update(vars(options))
    return {name: value for name, value in settings.items() if name in _SETTINGS_OF[options.command]}


def _add_train(command: ArgumentParser) -> None:
    by_extension = ", ".join(f"{name} for {extension}" for extension, name in FORMAT_BY_EXTENSION.items())
    _add_corpus(command, required=False)
    command.add_argument("-o", "--output", help="file to write the result to")
    command.add_argument("--format", choices=FORMATS, help=f"default: {by_extension}, else gensim")
    command.add_argument("--counts", help="train on these counts: from the count command, or Stanford's with --vocab")
    command.add_argument(
        "--vocab", help="Stanford's vocab.txt: read with --counts, else written with --format stanford"
    )
    command.add_argument("--pretrained", help="start known words from the vectors in this file")
    _add_vector_reading(command)
    command.add_argument("--keep-counts", action="store_true", help="put the matrix in a Gensim model, for train()")
    _add_paper(command)


def _add_count(command: ArgumentParser) -> None:
    _add_corpus(command, required=True)
    command.add_argument("-o", "--output", required=True, help="file to write the counts to")
    command.add_argument("--vocab", help="write Stanford's formats: vocab.txt here, cooccurrence.bin to --output")
    _add_paper(command)


def _add_similar(command: ArgumentParser) -> None:
    command.add_argument("vectors", help="a saved model, or GloVe's, word2vec's or Stanford's vectors")
    command.add_argument("words", nargs="+")
    command.add_argument("--minus", nargs="+", default=[], metavar="WORD", help="words to subtract")
    command.add_argument("-n", "--topn", type=int, default=10, help="how many to print (default: 10)")
    command.add_argument("--vocab", help="the vocab.txt of Stanford's vectors.bin")
    command.add_argument("--limit", type=int, help="read only so many vectors from a vector file")
    _add_vector_reading(command)


def _add_embed(command: ArgumentParser) -> None:
    command.add_argument("model", help="a saved model, whose settings for reading are the defaults; or any vectors")
    _add_corpus(command, required=True)
    command.add_argument("-o", "--output", required=True, help="a .npy array, or .parquet with the column 'embedding'")
    _add_vector_reading(command)


def _add_compare(command: ArgumentParser) -> None:
    _add_corpus(command, required=False)
    command.add_argument("--pairs", action="append", metavar="FILE", help="word pairs with ratings; may be repeated")
    command.add_argument("--rating-column", metavar="NAME", help="or its number, if pairs have several numeric columns")
    command.add_argument("--analogies", action="append", metavar="FILE", help="four words a line; may be repeated")
    command.add_argument("--texts", action="append", metavar="FILE", help="texts with labels; may be repeated")
    command.add_argument("--words", action="append", metavar="FILE", help="words with labels; may be repeated")
    command.add_argument("--label-column", metavar="NAME", help="or its number, if several could hold the labels")
    command.add_argument("--text-column", metavar="NAME", help="or its number, if several could hold texts or words")
    command.add_argument("--unseen", action="store_true", help="score unknown words too, by n-grams or as zeros")
    command.add_argument("--vectors", action="append", default=[], metavar="FILE", help="score these vectors too")
    _add_vector_reading(command)
    command.add_argument("-o", "--output", help="save the table as .csv or .json")


def _add_groups(command: ArgumentParser) -> None:
    command.add_argument("corpus", nargs="+", help="tables, or folders of them, with the text in --column")
    command.add_argument("--by", required=True, metavar="COLUMN", help="the column with each document's group")
    command.add_argument("--words", nargs="+", metavar="WORD", help="default: all that are frequent enough")
    command.add_argument("--min-uses", type=int, default=20, help="in each of two groups, for a scan (default: 20)")
    command.add_argument("--model", help="use this model or these vectors, rather than train")
    _add_vector_reading(command)
    command.add_argument("-n", "--topn", type=int, default=20, help="how many words of a scan to print (default: 20)")
    command.add_argument("-o", "--output", help="save the whole table as .csv or .json")


def _add_check_gpu(command: ArgumentParser) -> None:
    command.add_argument("corpus", nargs="*", help="files with a document a line (default: made-up text)")
    command.add_argument("--device", default="", help="such as GPU:1, or CPU:0 to try without a GPU")


def _add_corpus(command: ArgumentParser, required: bool) -> None:
    meaning = "files or folders, with a document a line or in a table's --column; - for standard input"
    if required:
        command.add_argument("corpus", nargs="+", help=meaning)
    else:
        command.add_argument("corpus", nargs="*", help=f"{meaning} (default: a sample from Gensim)")


def _add_vector_reading(command: ArgumentParser) -> None:
    command.add_argument("--member", help="the file to read from a zip of vectors")
    command.add_argument(
        "--unicode-errors",
        choices=("strict", "replace", "ignore", "backslashreplace"),
        default="strict",
        help="what to do with a vector's key that is not UTF-8 (default: strict)",
    )


def _add_paper(command: ArgumentParser) -> None:
    command.add_argument("--paper", action="store_true", help="default to the paper's method")


def _add_settings(command: ArgumentParser, names: Iterable[str]) -> None:
    group = command.add_argument_group("settings", argument_default=argparse.SUPPRESS)
    for name in names:
        kind, meaning, default = SETTINGS[name].kind, SETTINGS[name].meaning, SETTINGS[name].default
        if default is not None:
            meaning += f" (default: {default})"
        flag, meaning = "--" + name.replace("_", "-"), meaning.replace("%", "%%")
        if kind is bool:
            group.add_argument(flag, help=meaning, action=argparse.BooleanOptionalAction)
        elif name in FOLDER_SETTINGS:
            group.add_argument(flag, help=meaning, type=expand, metavar="FOLDER")
        else:
            group.add_argument(flag, help=meaning, type=kind, metavar=kind.__name__.upper())
