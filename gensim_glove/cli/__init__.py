"""The `gensim-glove` command. Heavy modules are imported only after the arguments parse."""

import argparse
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import __version__
from .._runtime.files import check_writable
from ..settings import COUNTING, PAPER, SETTINGS

_FORMATS = ("gensim", "glove", "word2vec", "word2vec-binary", "stanford")
_READING = ("seed", "workers", "encoding", "memory_limit", "scratch_dir", "sorted_vocab")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def build_parser() -> argparse.ArgumentParser:
    """The commands and their flags."""
    parser = _Parser(prog="gensim-glove", description="Train, inspect and compare GloVe word vectors.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name: str, summary: str) -> Any:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.add_argument("-v", "--verbose", action="store_true", help="log every stage")
        return command

    train = add("train", "Train vectors, and print some nearest neighbours.")
    _add_corpus(train, "*")
    train.add_argument("-o", "--output", help="file to write the result to")
    train.add_argument(
        "--format",
        choices=_FORMATS,
        help="default: glove for .txt, word2vec for .vec, word2vec-binary for .bin, else gensim",
    )
    train.add_argument("--counts", help="train on these counts: from the count command, or Stanford's with --vocab")
    train.add_argument("--vocab", help="Stanford's vocab.txt: read with --counts, else written with --format stanford")
    train.add_argument("--pretrained", help="start known words from the vectors in this file")
    train.add_argument(
        "--keep-counts", action="store_true", help="put the matrix in a Gensim model, for train() to reuse"
    )
    _add_settings(train, tuple(SETTINGS), paper=True)

    count = add("count", "Count co-occurrences, to train on many times.")
    _add_corpus(count, "+")
    count.add_argument("-o", "--output", required=True, help="file to write the counts to")
    count.add_argument("--vocab", help="write Stanford's formats: vocab.txt here, cooccurrence.bin to --output")
    _add_settings(count, COUNTING + _READING, paper=True)

    similar = add("similar", "Print the words nearest to a sum of words: king woman --minus man.")
    similar.add_argument("vectors", help="a saved model, GloVe or word2vec text, a zip, or a .bin file")
    similar.add_argument("words", nargs="+")
    similar.add_argument("--minus", nargs="+", default=[], metavar="WORD", help="words to subtract")
    similar.add_argument("-n", "--topn", type=int, default=10, help="how many to print (default: 10)")
    similar.add_argument("--vocab", help="the vocab.txt of Stanford's vectors.bin")
    similar.add_argument("--member", help="the file to read from a zip")
    similar.add_argument("--limit", type=int, help="read only so many vectors from a vector file")

    compare = add("compare", "Train GloVe, CBOW, skip-gram and an SVD, and print their times and scores.")
    _add_corpus(compare, "*")
    compare.add_argument("--pairs", action="append", metavar="FILE", help="word pairs with ratings; may be repeated")
    compare.add_argument("--analogies", action="append", metavar="FILE", help="four words a line; may be repeated")
    compare.add_argument("--vectors", action="append", default=[], metavar="FILE", help="score these vectors too")
    compare.add_argument("-o", "--output", help="save the table as .csv or .json")
    _add_settings(compare, ("vector_size", "min_count", "workers", "seed", "encoding"))
    return parser


def _add_corpus(command: Any, how_many: str) -> None:
    default = " (default: a sample from Gensim)" * (how_many == "*")
    command.add_argument(
        "corpus", nargs=how_many, help=f"files or folders, a document a line; - for standard input{default}"
    )
    command.add_argument("--lowercase", action="store_true", help="lower-case the text")
    command.add_argument("--tokenize", action="store_true", help="split raw text with Gensim's tokeniser")


def _add_settings(command: Any, names: Sequence[str], paper: bool = False) -> None:
    group = command.add_argument_group("settings", argument_default=argparse.SUPPRESS)
    if paper:
        group.add_argument("--paper", action="store_true", default=False, help="default to the paper's method")
    for name in names:
        default, rule = SETTINGS[name].default, SETTINGS[name].metadata
        shown = "all cores" if name == "workers" else default
        meaning = (rule["meaning"] + f" (default: {shown})" * (default is not None)).replace("%", "%%")
        kind = (
            {"action": argparse.BooleanOptionalAction}
            if rule["kind"] is bool
            else {"type": rule["kind"], "metavar": rule["kind"].__name__.upper()}
        )
        group.add_argument("--" + name.replace("_", "-"), help=meaning, **kind)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Results go to standard output; progress and one-line errors to standard error."""
    options = build_parser().parse_args(arguments)
    logging.basicConfig(format="%(message)s", level=logging.INFO if options.verbose else logging.WARNING)
    if not sys.stderr.isatty():  # no bar there, so log instead
        logging.getLogger("gensim_glove").setLevel(logging.INFO)
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
    settings = {"workers": os.cpu_count() or 1, **(PAPER if getattr(options, "paper", False) else {})}
    settings |= {name: value for name, value in vars(options).items() if name in SETTINGS}
    try:
        if getattr(options, "output", None):
            check_writable(options.output)
        from . import commands

        getattr(commands, options.command)(options, settings)
    except KeyboardInterrupt:
        print("gensim-glove: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if options.verbose:
            raise
        message = error.args[0] if isinstance(error, KeyError) else error
        print("gensim-glove: error:", *str(message).split(), file=sys.stderr)
        return 1
    return 0
