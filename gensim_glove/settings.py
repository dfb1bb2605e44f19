"""Every setting: its default, its meaning and the values it may take.

A model's settings are plain attributes, which scripts may change. Each call takes one frozen, checked snapshot of them.
The command line's flags, `help(Glove)` and the manual's reference are made from the fields below.
"""

import codecs
import inspect
import math
import numbers
import os
import re
import secrets
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from types import MappingProxyType
from typing import Any, Literal, NoReturn, Self, TypedDict, get_args

from ._runtime.machine import available_cores

BackendName = Literal["auto", "cpu", "tensorflow"]
type Tokenizer = Callable[[str], Iterable[str]]

#: The settings that switch off every departure from Pennington, Socher and Manning (2014).
PAPER: Mapping[str, Any] = MappingProxyType(
    {
        "alpha": 0.05,
        "min_alpha": None,
        "initial_accumulator": 400.0,
        "epochs": 50,
        "x_max": 100.0,
        "sample": 0.0,
        "repeat_weight": 1.0,
        "unseen": 0.0,
        "shrinkage": 0.0,
        "tied": False,
        "thinning": False,
        "flattening": 0.0,
        "adaptive": False,
        "spelling": 0.0,
        "word_order": 0.0,
    }
)

#: The settings that release 0.1.0 lacked, with the values that do what it did.
ADDED_SINCE_FORMAT_1: Mapping[str, Any] = MappingProxyType(
    {
        "accumulate": False,
        "adaptive": False,
        "spelling": 0.0,
        "word_order": 0.0,
        "subwords": False,
        "min_n": 3,
        "max_n": 6,
        "bucket": 2_000_000,
        "column": None,
        "lowercase": False,
        "tokenize": False,
        "ordered": True,
    }
)


#: What releases up to 0.2.0 saved for the settings whose default is now None.
FORMER_DEFAULTS: Mapping[str, float] = MappingProxyType({"x_max": 10.0, "flattening": 0.2})


class Reading(TypedDict, total=False):
    """The settings that turn a corpus into tokens."""

    encoding: str
    column: str | int | None
    lowercase: bool
    tokenize: bool | Tokenizer


class FormerDefault(float):
    """One of `FORMER_DEFAULTS`, from a saved model. It reads as it did, and means what None does."""


@dataclass(frozen=True)
class AbsentTokenizer:
    """Stands in for a `tokenize` function that was not saved, so that no text is ever split by another rule."""

    name: str

    @classmethod
    def of(cls, function: Tokenizer) -> "AbsentTokenizer":
        """The stand-in for a function."""
        return (
            function if isinstance(function, cls) else cls(getattr(function, "__qualname__", type(function).__name__))
        )

    def __call__(self, text: str) -> NoReturn:
        raise RuntimeError(
            f"this model splits text with the function {self.name}, which is not saved with it; "
            "set model.tokenize to that function again, or pass token lists"
        )


@dataclass(frozen=True)
class Setting:
    """What one keyword means and allows."""

    default: Any
    kind: type  # as the command line reads it
    meaning: str
    least: float = 0
    most: float = math.inf
    positive: bool = False  # whether zero is refused
    optional: bool = False  # whether None is allowed, though it is not the default
    threshold: bool = False  # scripts write a mere threshold as 2e7, so it need not be an integer
    function: bool = False  # whether a function of the user's is allowed too

    def checked(self, value: Any, name: str) -> Any:
        """`value` as a plain Python value. TypeError or ValueError, speaking of `name`, if it makes no sense."""
        if isinstance(value, FormerDefault):
            return None
        if self.kind is str or (value is None and (self.optional or self.default is None)):
            return value
        if self.function and callable(value):
            return value
        if self.kind is bool:
            if value not in (True, False):
                raise TypeError(f"{name} must be True or False, got {value!r}")
            return bool(value)

        whole = self.kind is int and not self.threshold
        problem = f"{name} ({self.meaning}) must be {'an integer' if whole else 'a finite number'}"
        problem += " above 0" if self.positive else f" of at least {self.least}"
        if self.most < math.inf:
            problem += f" and at most {self.most}"
        problem += f", got {value!r}"
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(problem)
        number = int(value) if isinstance(value, numbers.Integral) else float(value)
        if whole and isinstance(number, float):  # a search over settings gives 5.0 for 5
            if not number.is_integer():
                raise TypeError(problem)
            number = int(number)
        if not (math.isfinite(number) and self.least <= number <= self.most) or (self.positive and not number):
            raise ValueError(problem)
        return number


def _setting(default: Any, kind: type, meaning: str, **limits: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(default, kind, meaning, **limits)})


@dataclass(frozen=True)
class Settings:
    """The checked values of all settings, as they were when a call began."""

    # Reading
    encoding: str = _setting("utf-8", str, "encoding of corpus files")
    column: str | int | None = _setting(None, str, "the column of a table that holds the text or the tokens")
    lowercase: bool = _setting(False, bool, "put the text in lower case")
    tokenize: bool | Tokenizer = _setting(False, bool, "split text into runs of letters, not at spaces", function=True)
    ordered: bool = _setting(True, bool, "whether the order in a document means anything; in baskets it does not")

    # Vocabulary
    min_count: int = _setting(5, int, "drop words rarer than this", threshold=True)
    max_vocab_size: int | None = _setting(
        None, int, "prune rare words while reading once there are this many", least=1, threshold=True
    )
    max_final_vocab: int | None = _setting(None, int, "keep at most this many words", least=1)
    sorted_vocab: bool = _setting(True, bool, "order words by descending count")

    # Counting
    window: int = _setting(10, int, "words counted on each side", least=1)
    symmetric: bool = _setting(True, bool, "count both sides of a word, not only its left context")
    distance_weighting: bool = _setting(True, bool, "count a pair as 1/distance, not as 1")
    sample: float | None = _setting(1.5e-4, float, "subsample words above this share of the text", optional=True)
    repeat_weight: float = _setting(0.2, float, "worth of a pair's repeats in a passage, if subsampling", most=1)

    # The objective
    x_max: float | None = _setting(None, float, "count at which a cell reaches full weight", positive=True, most=1e38)
    exponent: float = _setting(0.75, float, "power of the weighting function (the paper's alpha)")
    unseen: float = _setting(0.7, float, "weight of random pairs, relative to all counted ones", most=100)
    shrinkage: float = _setting(0.04, float, "pull of vectors towards zero", most=1)
    thinning: bool = _setting(True, bool, "train on a weighted sample of the lightest cells")
    adaptive: bool = _setting(True, bool, "suit the recipe to the size and the noise of the counts")

    # Vectors
    vector_size: int = _setting(100, int, "dimensions of a vector", least=1, most=10_000)
    tied: bool = _setting(True, bool, "use one vector as word and as context when counts are symmetric")
    initial_accumulator: float = _setting(1.0, float, "AdaGrad's starting sum for vectors", least=1e-6, most=1e30)
    subwords: bool = _setting(False, bool, "give unseen words vectors too, in a FastTextKeyedVectors")
    min_n: int = _setting(3, int, "with subwords, the shortest character n-gram", least=1, most=100)
    max_n: int = _setting(6, int, "with subwords, the longest character n-gram", most=100)
    bucket: int = _setting(2_000_000, int, "with subwords, how many vectors the n-grams share", most=2**31 - 1)

    # Training
    epochs: int = _setting(10, int, "stretches of training, each with its loss and its callbacks", least=1)
    alpha: float = _setting(0.025, float, "learning rate at the start; start_alpha in train", positive=True)
    min_alpha: float | None = _setting(1e-4, float, "learning rate at the end; end_alpha in train", optional=True)
    mu: float = _setting(0.1, float, "how firmly known words keep their pretrained vectors; 0 frees them", most=1e12)
    accumulate: bool = _setting(True, bool, "add further text to the counts so far, rather than forget them")
    seed: int = _setting(1, int, "seed of every random choice", most=2**63 - 1)

    # Post-processing
    flattening: float | None = _setting(None, float, "damping of the strongest directions in wv", most=0.5)
    spelling: float = _setting(1.0, float, "how much words of like spelling shape a word's vector", most=10)
    word_order: float = _setting(
        1.0, float, "how much the words directly before and after a word shape its vector", most=10
    )

    # The machine
    workers: int | None = _setting(None, int, "threads (default: a thread for each core that may be used)", least=1)
    backend: BackendName = _setting("auto", str, "auto, cpu or tensorflow")
    memory_limit: int | str | None = _setting(None, str, "memory to work in, such as 4GB (default: 60% of what exists)")
    scratch_dir: str | os.PathLike[str] | None = _setting(
        None, str, "folder for what exceeds the memory limit (default: the system's)"
    )
    checkpoint_dir: str | os.PathLike[str] | None = _setting(
        None, str, "folder from which an interrupted run continues"
    )

    def __post_init__(self) -> None:
        for name, setting in SETTINGS.items():
            object.__setattr__(self, name, setting.checked(getattr(self, name), name))
        try:
            codecs.lookup(self.encoding)
        except (LookupError, TypeError):
            raise ValueError(f"encoding must be a codec such as 'utf-8' or 'cp1252', got {self.encoding!r}") from None
        if self.backend not in get_args(BackendName):
            raise ValueError(f"backend must be one of {', '.join(get_args(BackendName))}, got {self.backend!r}")
        for name in FOLDER_SETTINGS:
            if not isinstance(getattr(self, name), str | os.PathLike | None):
                raise TypeError(f"{name} must be the path of a folder, got {getattr(self, name)!r}")
        parse_size(self.memory_limit)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """The settings among `values`, with defaults for the rest."""
        return cls(**{name: values[name] for name in SETTINGS if name in values})

    def chosen(self, names: Iterable[str]) -> dict[str, Any]:
        """The values of the named settings."""
        return {name: getattr(self, name) for name in names}

    def reading_with(self, reading: Reading) -> Self:
        """With other ways to read text."""
        if unknown := reading.keys() - set(READING):
            raise TypeError(f"unexpected keyword {min(unknown)!r}; those for reading are {', '.join(READING)}")
        return replace(self, **reading) if reading else self

    @property
    def threads(self) -> int:
        """`workers` as a number."""
        return self.workers or available_cores()

    @property
    def memory_bytes(self) -> int | None:
        """`memory_limit` as a number."""
        return parse_size(self.memory_limit)


SETTINGS: dict[str, Setting] = {each.name: each.metadata["setting"] for each in fields(Settings)}

READING = tuple(Reading.__annotations__)

#: The settings that decide what a matrix means, and so cannot change once it is counted.
COUNTING = (
    *("min_count", "max_vocab_size", "max_final_vocab"),
    *("ordered", "window", "symmetric", "distance_weighting", "sample", "repeat_weight"),
)

#: Those that name a place on one machine.
FOLDER_SETTINGS = ("scratch_dir", "checkpoint_dir")

#: Those that say where the work is done. On the CPU, none of them changes the result.
MACHINE = ("workers", "backend", "memory_limit", *FOLDER_SETTINGS)

#: The values with which the paper counts: every token and every repeat, and nothing more.
PAPER_COUNTING = {name: PAPER[name] for name in ("sample", "repeat_weight", "adaptive", "word_order")}

#: What users need to know of a setting beyond its meaning, in Markdown.
_DETAILS = {
    "seed": """
        On the CPU, one seed gives the same vectors at any number of `workers`. None draws a seed, which `model.seed`
        then shows.
    """,
    "x_max": """
        None means 10 for text, and with `adaptive` follows the counts' size. A number is in the matrix's own unit.
    """,
    "flattening": """
        None means 0.2 where the strong directions are broad ones, as in a large text, and otherwise 0.
    """,
    "adaptive": """
        It matters for a few hundred products or codes, whose counts are large and dense, and for a matrix in another
        unit. On ordinary text it gives a small corpus more training and less subsampling, and a large one fewer passes.
    """,
    "word_order": """
        It tells nouns from verbs, which helps tagging. 0 switches it off. Where the data show that order means nothing,
        as in random walks, it has no effect.
    """,
    "ordered": """
        False pairs each item with all the others of its document, with equal weight, so the vectors do not depend on
        their order. A document of over 21 items is shuffled, and each item meets up to 40 others; a `window` above 20
        raises both numbers. `symmetric`, `distance_weighting`, `repeat_weight` and `word_order` then have no effect. A
        corpus of sets is counted in this way without being told.
    """,
    "max_vocab_size": """
        This is Word2Vec's pruning. It bounds the tally of distinct words, which takes about 150 bytes for each and
        which `memory_limit` does not cover.
    """,
    "encoding": "A wrong byte is an error that names the file and the line.",
    "column": """
        Give its name or, for a file without a header, its position from 0. Each cell is a document: a text, or a list
        of tokens. Files may be CSV, TSV, JSON Lines or Parquet, as pandas, R, Spark and spreadsheets write them. Set
        `model.column = None` before training further on plain text or token lists.
    """,
    "lowercase": "This is `str.lower`, before any splitting. It lowers token lists too.",
    "tokenize": """
        True keeps runs of letters and underscores as `gensim.utils.tokenize` does, but with the combining marks and
        joiners inside them, and in compiled code. A function is called with each line, cell or string that is not
        blank, and returns its tokens; it runs on one thread. Lists are split further only if they hold passages:
        strings of over one and a half words on average.

        A saved model does not hold the function. After `load`, reading text is an error until you set `model.tokenize`
        again. Copies keep it, and `pickle` treats it as it does any function.
        A checkpoint continues with any function that gives the same tokens.
    """,
    "max_final_vocab": "Words that tie at the cut all go.",
    "window": "Unlike Word2Vec's, it is never shortened at random.",
    "symmetric": """
        With False, the earlier word of a pair has the row and the word vector, and the later one has the column and the
        context vector.
    """,
    "sample": """
        As in Word2Vec, a value from 1 up is a count, and 0 switches it off. Words seen 1,000 times or fewer, or under
        four times as often as the median word, are never dropped. With `adaptive` and a share, neither are those seen
        20,000 times or fewer in a corpus of up to a million tokens.
    """,
    "subwords": """
        `wv` is then Gensim's own class, and `min_n`, `max_n` and `bucket` mean what they do in FastText. Known words
        have the same vectors as without it. Integers have no spelling, so a vocabulary of only those is refused.
    """,
    "bucket": "Two million take up to 0.8 GB at 100 dimensions. A saved model holds only those that are used.",
    "spelling": """
        It brings the forms of a word together, at the price of more neighbours that look alike. 0 switches it off.
    """,
    "epochs": """
        An epoch is usually one pass over the matrix. With `adaptive` it is up to eight over a small one, and as
        little as 0.45 of one over a large one. The text is read only once.
    """,
    "alpha": """
        This is Word2Vec's `alpha`; the paper's is `exponent`. A rate above 0.1 is capped, and one that a loop has
        lowered to 0 or less counts as 0.0001, each with a warning.
    """,
    "min_alpha": "None keeps the rate constant.",
    "mu": """
        At 0.1, a word that the corpus uses in another sense takes that sense, given some 30 to 100 uses, and the others
        stay. At 1, even such a word moves only part of the way. From 10 up all are held; at 1,000,000, to four
        decimals.
    """,
    "accumulate": """
        With False, `train(more)` fits only `more`. Absent words keep their vectors exactly, and a known word's steps
        shrink in proportion to how much less the new text says about it than the old did.
    """,
    "memory_limit": """
        A number is bytes. In a container or a Slurm job, what exists is what that allows. Word ids and counts beyond
        the limit wait in `scratch_dir`, and the vectors are the same at any limit. A tight one also lowers the threads
        used before training.

        - The interpreter and its libraries take about 0.25 GB more, and TensorFlow, if used, more again. Under about
          0.5 GB, a large corpus's working buffers exceed the limit.
        - The weights must fit. If they cannot, a `MemoryError` says so before counting; `estimate_memory()` gives the
          figure.
        - A row of a table is held whole, at about ten times its size. The tally of distinct words is not covered.
        - `model.cooccurrence` builds the whole matrix in memory. `model.counts` does not.
    """,
    "scratch_dir": """
        Allow 4 bytes a token plus 25 for each pair of words that co-occur. The files have no names, so they vanish
        however the process ends. Only a few are open at once, and a model holds one for its counts until it is deleted.
    """,
    "checkpoint_dir": """
        The run continues from the finished counts or the last finished epoch. `workers`, `backend` and `memory_limit`
        may change between runs; another corpus or any other setting is refused. After Ctrl-C, `train()` on the same
        model continues in the same way.

        Each `train` call has its own subfolder, with its counts and weights. Callbacks do not run again for finished
        epochs, but the vectors and locks that they set are restored. One run at a time can use a folder, which stays
        until you delete it.
    """,
}


def describe(name: str, in_full: bool = True) -> str:
    """A setting's meaning as a sentence, with any details after it."""
    meaning = SETTINGS[name].meaning
    details = inspect.cleandoc(_DETAILS.get(name, "")) if in_full else ""
    return f"{meaning[0].upper()}{meaning[1:]}.\n{details}".strip()


def document_settings(documented: Callable[..., object], in_full: bool = True) -> None:
    """Replace the line `{settings}` in a docstring by an entry for each setting that it does not explain itself."""
    docstring = inspect.getdoc(documented) or ""
    entries = []
    for name, parameter in inspect.signature(documented).parameters.items():
        if name in SETTINGS and f"\n{name} : " not in docstring:
            kind = inspect.formatannotation(parameter.annotation)
            entries.append(f"{name} : {kind}, default {SETTINGS[name].default!r}")
            entries.append(textwrap.indent(describe(name, in_full), "    "))
    documented.__doc__ = docstring.replace("{settings}", "\n".join(entries))


def seed_or_random(seed: int | None) -> int:
    """As in Word2Vec, None asks for other results on each run."""
    return secrets.randbits(32) if seed is None else seed


def parse_size(size: int | str | None) -> int | None:
    """Bytes in a memory limit such as "1GB", "512 MiB" or 10**9."""
    if size is None:
        return None
    pattern = r"(?P<number>\d+\.?\d*(?:e\+?\d+)?) *(?:(?P<prefix>[kmgt])(?P<binary>i?))?b?"
    match = re.fullmatch(pattern, str(size).strip().lower())
    if not match or not float(match["number"]):
        raise ValueError(f"memory_limit must be a number of bytes or a size such as '4GB', got {size!r}")
    power = "kmgt".index(match["prefix"]) + 1 if match["prefix"] else 0
    return int(float(match["number"]) * (1024 if match["binary"] else 1000) ** power)
