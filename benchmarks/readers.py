"""Seconds from each kind of input to vectors, beside the clean file, in Python and on the command line.

python benchmarks/readers.py corpus.txt

The corpus is a file of lower-case tokens. It is written again as tables, and as raw text with capitals, punctuation and
numbers. Each run has a process of its own; "ratio" is to the clean file, and "words" shows that the same text was read.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import common
import pandas as pd
import pyarrow.parquet as pq
from gensim.utils import simple_tokenize

from gensim_glove import Glove

RAW = {"lowercase": True, "tokenize": True}
TEXT, TOKENS = {"column": "text"}, {"column": "tokens"}

#: Each file, and the settings that read it.
FILES: dict[str, dict[str, Any]] = {
    "clean.txt": {},
    "raw.txt": RAW,
    "text.csv": TEXT,
    "raw.csv": TEXT | RAW,
    "text.tsv": TEXT,
    "text.csv.gz": TEXT,
    "text.jsonl": TEXT,
    "tokens.jsonl": TOKENS,
    "text.parquet": TEXT,
    "tokens.parquet": TOKENS,
    "integers.parquet": TOKENS,
}


def lines_of(name: str) -> list[str]:
    return Path(name).read_text(encoding="utf-8").split("\n")[:-1]


#: What only Python can pass. Building it is not timed.
IN_PYTHON: dict[str, Callable[[], dict[str, Any]]] = {
    "raw.txt, a function": lambda: {"corpus_file": "raw.txt", "lowercase": True, "tokenize": simple_tokenize},
    "token lists": lambda: {"sentences": [line.split() for line in lines_of("clean.txt")]},
    "raw strings": lambda: {"sentences": lines_of("raw.txt")} | RAW,
    "pandas": lambda: {"sentences": pd.read_parquet("text.parquet")} | TEXT,
    "Arrow, token lists": lambda: {"sentences": pq.read_table("tokens.parquet")} | TOKENS,
    "rows of dicts": lambda: {"sentences": [{"text": line} for line in lines_of("clean.txt")]} | TEXT,
}


def as_raw(tokens: list[str]) -> str:
    """Sentences of twelve words."""
    sentences = (tokens[start : start + 12] for start in range(0, len(tokens), 12))
    return " ".join(f'{" ".join(words[:5]).title()}, "{" ".join(words[5:])}" (12).' for words in sentences)


def write_inputs(corpus: Path) -> None:
    with open(corpus, encoding="utf-8") as file:
        lists = list(filter(None, map(str.split, file)))
    clean, raw, numbers = list(map(" ".join, lists)), list(map(as_raw, lists)), {}
    for name, lines in ("clean.txt", clean), ("raw.txt", raw):
        Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    text, tokens = pd.DataFrame({"label": 1, "text": clean}), pd.DataFrame({"label": 1, "tokens": lists})
    text.to_csv("text.csv")
    text.to_csv("text.tsv", sep="\t")
    text.to_csv("text.csv.gz", compression={"method": "gzip", "compresslevel": 1})
    text.assign(text=raw).to_csv("raw.csv")
    for name, table in ("text", text), ("tokens", tokens):
        table.to_json(f"{name}.jsonl", orient="records", lines=True, force_ascii=False)
        table.to_parquet(f"{name}.parquet")
    integers = [[numbers.setdefault(token, len(numbers)) for token in document] for document in lists]
    tokens.assign(tokens=integers).to_parquet("integers.parquet")


def in_python(folder: str, name: str, options: argparse.Namespace) -> dict[str, Any]:
    os.chdir(folder)
    arguments = IN_PYTHON[name]() if name in IN_PYTHON else {"corpus_file": name} | FILES[name]
    corpus = arguments.pop("sentences", None), arguments.pop("corpus_file", None)
    common.warm_up()
    model, started, cpu = Glove(workers=options.workers, **arguments), time.perf_counter(), time.process_time()
    model.build_vocab(*corpus)
    cpu = time.process_time() - cpu
    if not options.read_only:
        model.train()
    seconds = time.perf_counter() - started
    return {
        "words": len(model.wv),
        "read": model.timings["read"],
        "read, CPU": cpu,
        "GB": common.peak_gigabytes(),
        "Python": seconds,
    }


def on_the_command_line(name: str, workers: int) -> float:
    flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in FILES[name].items()]
    line = [sys.executable, "-m", "gensim_glove", "train", name, f"--workers={workers}", *flags]
    started = time.perf_counter()
    subprocess.run(line, check=True, capture_output=True)
    return time.perf_counter() - started


def main(arguments: Sequence[str] | None = None) -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=lambda path: Path(path).resolve())
    parser.add_argument("--inputs", nargs="+", choices=[*FILES, *IN_PYTHON], default=[*FILES, *IN_PYTHON])
    parser.add_argument("--repeats", type=int, default=2, help="the fastest counts; the first may compile")
    parser.add_argument("--read-only", action="store_true", help="stop before counting, and run no command")
    options, rows, origin = parser.parse_args(arguments), [], os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs(options.corpus)
        for name in dict.fromkeys(["clean.txt", *options.inputs]):
            runs = [common.isolated(in_python, folder, name, options) for _ in range(options.repeats)]
            rows.append(row := {"input": name} | min(runs, key=lambda run: run["Python"]))
            row["ratio"] = row["Python"] / rows[0]["Python"]
            if name in FILES and not options.read_only:
                row["command"] = min(on_the_command_line(name, options.workers) for _ in range(options.repeats))
                row["command's ratio"] = row["command"] / rows[0]["command"]
        os.chdir(origin)
    common.report(rows)


if __name__ == "__main__":
    main()
