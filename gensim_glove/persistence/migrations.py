"""The fields of a model that an earlier release saved. Each migration writes down what that release did."""

import contextlib
import math
import pickle
from typing import Any, Self

import numpy as np
from gensim.utils import SaveLoad

from ..cooccurrence import Counts
from ..corpus.chunk import Spellings
from ..corpus.text import PlainText
from ..parameters import Parameters, Projection
from ..settings import ADDED_SINCE_FORMAT_1, FORMER_DEFAULTS, FormerDefault
from .schema import Fields

_FORMAT_1_SETTINGS = """
    vector_size window min_count max_vocab_size max_final_vocab sorted_vocab symmetric distance_weighting sample
    repeat_weight x_max exponent unseen shrinkage tied thinning flattening epochs alpha min_alpha initial_accumulator
    mu seed workers backend encoding memory_limit
"""
_FORMAT_1_UNCHANGED = """
    wv counts dictionary raw_vocab effective_min_count corpus_count corpus_total_words train_count total_train_time
    losses running_training_loss compute_loss timings comment lifecycle_events
"""
_FORMAT_1_LOCAL = """
    format_version load scratch_dir checkpoint_dir _resources _scanned _client _pretrained _texts _side_tag
    _counts_apart __numpys __scipys __ignoreds __recursive_saveloads
"""


class FormerObject:
    """Stands in for the classes with which format 2 pickled text in transit. It has their attributes or arguments."""

    MODULES = ("gensim_glove.corpus.", "gensim_glove._runtime.")
    arguments: tuple[Any, ...]

    def __new__(cls, *arguments: Any) -> Self:
        self = super().__new__(cls)
        self.arguments = arguments
        return self


def from_format_2(fields: Fields) -> Fields:
    """Today's fields. Format 2 had one mark for a space with any vector of the user's, and kept no tally."""
    settings, counts = fields["settings"], fields["counts"]
    for name, default in FORMER_DEFAULTS.items():
        settings[name] = FormerDefault(default) if settings[name] == default else settings[name]
    if isinstance(function := settings["tokenize"], dict) and function["pickled"]:
        with contextlib.suppress(Exception):  # its module may be absent here
            settings["tokenize"] = pickle.loads(function["pickled"])
    old = fields["weights"] or vars(Parameters.empty(settings["vector_size"], settings["tied"]))
    parameters = {"fitted_sums" if name == "evidence" else name: array for name, array in old.items()}
    transit = fields.get("in_transit")
    if transit:
        plain = {id(text): _plain_text(text) for text in [*transit["_texts"], transit["_scanned"]] if text}
        transit |= {
            "texts": [plain[id(text)] for text in transit["_texts"]],
            "scanned": plain.get(id(transit["_scanned"])),
        }
    return fields | {
        "parameters": parameters,
        "ngrams": None,
        "is_users": np.full(len(parameters["fitted_sums"]), fields["is_users_space"]),
        "tally": {"batches": dict(counts.origin.batches) if counts else {}},
        "stale_share": math.inf,
        "missing": (0,) if fields["needs_text"] else (),
        "in_transit": transit,
    }


def _plain_text(text: Any) -> PlainText:
    def spelled(words: Any) -> list[Any]:
        return list(words.tolist() if isinstance(words, np.ndarray) else Spellings(words.text, words.bounds).tolist())

    chunks = (held.arguments[0].arguments for held in text.stored_chunks)
    return [(spelled(words), ids) for words, ids, *_ in chunks], text.is_bag


def from_format_1(state: dict[str, Any], prefix: str | None, mmap: str | None) -> Fields:
    """The fields of format 2. Format 1 is a model's attributes, with Gensim's side files, which start with `prefix`."""
    state = _with_side_files(state, prefix or "", mmap)
    fields = {name: state.pop(name) for name in _FORMAT_1_UNCHANGED.split()}
    fields["settings"] = {name: state.pop(name) for name in _FORMAT_1_SETTINGS.split()} | dict(ADDED_SINCE_FORMAT_1)
    fields |= {"weights": None, "projection": None, "is_users_space": False, "pretrained": None}
    fields["needs_text"] = fields["vocabulary_grows"] = False

    if (weights := state.pop("weights")) is not None:
        old = vars(weights)
        never = np.full(len(old["evidence"]), np.inf)  # no word gets a trial
        biases, vector_sums, bias_sums = np.moveaxis(old["scalars"], -1, 0)
        fields["weights"] = {
            "vectors": old["vectors"],
            "biases": biases,
            "vector_sums": vector_sums,
            "bias_sums": bias_sums,
            "evidence": old["evidence"],
            "anchors": None if old["anchors"] is None else {"vectors": old["anchors"], "tried_at": never},
        }
        fields["is_users_space"] = old["seeded"]
        if old["lens"] is not None:
            fields["projection"] = vars(Projection.linear(old["lens"][:-1], old["lens"][-1]))
        fields["needs_text"] = _has_uncounted_words(fields["counts"], old["evidence"])
    fields["other_attributes"] = {name: value for name, value in state.items() if name not in _FORMAT_1_LOCAL.split()}
    return fields


def format_1_has_side_files(state: dict[str, Any]) -> bool:
    """Whether the model, or any part of it, lists a side file."""
    parts = [state.get(name) for name in state.get("__recursive_saveloads", [])]
    owners = [state, *(vars(part) for part in parts if part is not None)]
    return "_counts_apart" in state or any(owner.get("__numpys") or owner.get("__scipys") for owner in owners)


def _has_uncounted_words(counts: Counts | None, evidence: np.ndarray) -> bool:
    """Whether `build_vocab(update=True)` came after the last counting: then more tokens are known than counted."""
    return counts is not None and not evidence[-1] and sum(counts.words.values()) > counts.origin.tokens


def _with_side_files(state: dict[str, Any], prefix: str, mmap: str | None) -> dict[str, Any]:
    compressed, name_of = SaveLoad._adapt_by_suffix(prefix)

    def completed(attributes: dict[str, Any], own_prefix: str) -> dict[str, Any]:
        holder = SaveLoad()
        vars(holder).update(attributes)
        holder._load_specials(own_prefix, mmap, compressed, name_of)
        return vars(holder)

    # The list also names the weights, which are no longer a SaveLoad, and pretrained vectors that were not saved.
    parts = [name for name in state.get("__recursive_saveloads", []) if isinstance(state.get(name), SaveLoad)]
    state = completed(state | {"__recursive_saveloads": parts}, prefix)
    if state["weights"] is not None:
        vars(state["weights"]).update(completed(vars(state["weights"]), f"{prefix}.weights"))
    if state.get("_counts_apart"):
        state["counts"] = Counts.load(f"{prefix}.counts.npz")
    return state
