"""The `gensim-glove` command: `parser` has its flags, and `commands` what it does with them."""

import io
import logging
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence

from .parser import build_parser, chosen_settings

_INTERRUPTED = 130  # what a shell reports for Ctrl-C


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default this process's, and return its exit status.

    Results go to standard output; progress and one-line errors to standard error.

    Examples
    --------
    >>> from gensim.test.utils import datapath
    >>> main(["count", datapath("lee_background.cor"), "-o", "lee.counts"])
    0
    """
    _escape_what_the_console_lacks()
    options = build_parser().parse_args(arguments)
    _set_up_logging(options.verbose)
    try:
        _run(options)
    except KeyboardInterrupt:
        print("gensim-glove: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if options.verbose:
            raise
        print(f"gensim-glove: error: {_one_line(error)}", file=sys.stderr)
        return 1
    return 0


def _run(options: Namespace) -> None:
    from .commands import COMMANDS  # only now, so that --help does not wait for Gensim and Numba

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
        COMMANDS[options.command](options, chosen_settings(options))
    sys.stdout.flush()  # so that a closed pipe shows here, and not as Python exits


def _escape_what_the_console_lacks() -> None:
    """Standard error already does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _set_up_logging(verbose: bool) -> None:
    logging.basicConfig(format="%(message)s", level=logging.INFO if verbose else logging.WARNING)
    if not sys.stderr.isatty():  # no bar there, so log instead
        logging.getLogger("gensim_glove").setLevel(logging.INFO)


def _one_line(error: Exception) -> str:
    is_quoted_by_str = isinstance(error, KeyError) and len(error.args) == 1
    message = str(error.args[0] if is_quoted_by_str else error)
    return " ".join(message.split()) or type(error).__name__
