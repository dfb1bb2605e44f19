"""Every setting of a model: its default, its meaning and the values it may take."""

import codecs
import math
import numbers
import re
from dataclasses import dataclass, field, fields
from types import MappingProxyType
from typing import Any

BACKENDS = ("auto", "cpu", "tensorflow")

#: The settings that switch off every departure from Pennington, Socher and Manning (2014).
PAPER: MappingProxyType[str, Any] = MappingProxyType({
    "alpha": 0.05, "min_alpha": None, "initial_accumulator": 400.0, "epochs": 50, "x_max": 100.0,
    "sample": 0.0, "repeat_weight": 1.0, "unseen": 0.0, "shrinkage": 0.0, "tied": False, "thinning": False,
    "flattening": 0.0,
})  # fmt: skip

#: The settings that decide the matrix, and so cannot change once it is counted.
COUNTING = (
    "window", "symmetric", "distance_weighting", "sample", "repeat_weight", "min_count", "max_vocab_size",
    "max_final_vocab",
)  # fmt: skip

#: The settings that decide what is learned from a matrix.
FITTING = (
    "vector_size", "seed", "x_max", "exponent", "unseen", "shrinkage", "tied", "thinning", "flattening",
    "initial_accumulator", "mu",
)  # fmt: skip

#: Word2Vec's settings that mean nothing to GloVe.
WORD2VEC_ONLY = (
    "sg", "hs", "negative", "ns_exponent", "cbow_mean", "hashfxn", "batch_words", "null_word", "shrink_windows",
)  # fmt: skip


def _setting(default: Any, kind: type, meaning: str, **limits: Any) -> Any:
    limits.setdefault("optional", default is None)
    return field(default=default, metadata={"kind": kind, "meaning": meaning, **limits})


@dataclass(eq=False, repr=False)
class Settings:
    """The keywords of `Glove`, which are also its attributes and the command line's flags."""

    vector_size: int = _setting(100, int, "dimensions of a vector", least=1, most=10_000)
    window: int = _setting(10, int, "words counted on each side", least=1)
    min_count: int = _setting(5, int, "drop words rarer than this", least=0, loose=True)
    max_vocab_size: int | None = _setting(
        None, int, "prune rare words while reading once there are this many", least=1, loose=True
    )
    max_final_vocab: int | None = _setting(None, int, "keep at most this many words", least=1)
    sorted_vocab: bool = _setting(True, bool, "order words by descending count")
    symmetric: bool = _setting(True, bool, "count both sides of a word, not only its left context")
    distance_weighting: bool = _setting(True, bool, "count a pair as 1/distance, not as 1")
    sample: float = _setting(1.5e-4, float, "subsample words above this share of the text", least=0, optional=True)
    repeat_weight: float = _setting(
        0.2, float, "worth of a pair's repeats in a passage, if subsampling", least=0, most=1
    )
    x_max: float = _setting(10.0, float, "count at which a cell reaches full weight", above=0, most=1e38)
    exponent: float = _setting(0.75, float, "power of the weighting function (the paper's alpha)", least=0)
    unseen: float = _setting(0.7, float, "weight of random pairs, relative to all counted ones", least=0, most=100)
    shrinkage: float = _setting(0.04, float, "pull of vectors towards zero", least=0, most=1)
    tied: bool = _setting(True, bool, "use one vector as word and as context when counts are symmetric")
    thinning: bool = _setting(True, bool, "train on a weighted sample of the lightest cells")
    flattening: float = _setting(0.2, float, "damping of the strongest directions in wv", least=0, most=0.5)
    epochs: int = _setting(10, int, "passes over the matrix", least=1)
    alpha: float = _setting(0.025, float, "learning rate at the start", above=0)
    min_alpha: float | None = _setting(1e-4, float, "learning rate at the end", least=0, optional=True)
    initial_accumulator: float = _setting(1.0, float, "AdaGrad's starting sum for vectors", least=1e-6, most=1e30)
    mu: float = _setting(0.1, float, "pull of known words towards their pretrained vectors", least=0, most=1e12)
    seed: int = _setting(1, int, "seed of every random choice", least=0, most=2**63 - 1)
    workers: int = _setting(3, int, "threads", least=1)
    backend: str = _setting("auto", str, "auto, cpu or tensorflow")
    encoding: str = _setting("utf-8", str, "encoding of corpus files")
    memory_limit: int | str | None = _setting(None, str, "memory to work in, such as 4GB (default: 60% of what exists)")
    scratch_dir: Any = _setting(None, str, "folder for what exceeds the memory limit (default: the system's)")
    checkpoint_dir: Any = _setting(None, str, "folder from which an interrupted run continues")

    def check_settings(self) -> None:
        """Raise TypeError or ValueError for the first setting that makes no sense."""
        for name in SETTINGS:
            check_setting(name, getattr(self, name))
        if self.backend not in BACKENDS:
            raise ValueError(f"backend must be one of {', '.join(BACKENDS)}, got {self.backend!r}")
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise ValueError(f"encoding must be a codec such as 'utf-8' or 'cp1252', got {self.encoding!r}") from None
        if self.memory_limit is not None:
            parse_size(self.memory_limit)

    def chosen(self, names: tuple[str, ...]) -> dict[str, Any]:
        """The named settings as plain Python values, not NumPy scalars."""
        values = {name: getattr(self, name) for name in names}
        return {name: value.item() if hasattr(value, "item") else value for name, value in values.items()}


SETTINGS = {setting.name: setting for setting in fields(Settings)}


def check_setting(name: str, value: Any, called: str | None = None) -> None:
    """Check a number or switch against the limits of setting `name`; errors speak of it as `called`."""
    rule, called = SETTINGS[name].metadata, called or name
    if rule["kind"] is str or (value is None and rule["optional"]):
        return
    if rule["kind"] is bool:
        if value not in (True, False):
            raise TypeError(f"{called} must be True or False, got {value!r}")
        return
    least, above, most = rule.get("least", -math.inf), rule.get("above", -math.inf), rule.get("most", math.inf)
    whole = rule["kind"] is int and not rule.get("loose")  # scripts write mere thresholds as 2e7
    kind, noun = (numbers.Integral, "an integer") if whole else (numbers.Real, "a finite number")
    bounds = (f"above {above}" if "above" in rule else f"of at least {least}") + f" and at most {most}" * (
        "most" in rule
    )
    problem = f"{called} ({rule['meaning']}) must be {noun} {bounds}, got {value!r}"
    if not isinstance(value, kind) or isinstance(value, bool):
        raise TypeError(problem)
    if not (math.isfinite(value) and least <= value <= most and value > above):
        raise ValueError(problem)


def parse_size(size: int | str) -> int:
    """Bytes in a memory limit such as "1GB", "512 MiB" or 10**9."""
    match = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?) *(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if not match or not float(match[1]):
        raise ValueError(f"memory_limit must be a number of bytes or a size such as '4GB', got {size!r}")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))
