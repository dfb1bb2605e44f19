"""What is saved of a model, field by field.

Fields hold plain data, arrays, `Counts` and `KeyedVectors`, so that our other classes are free to change. No field has
a default: to add one, or a setting, raise FORMAT_VERSION and write what older models meant in `migrations`.
"""

import copy
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors

from ..corpus import Text
from ..counting import History
from ..embeddings import Embeddings
from ..integer_keys import guarding_integers
from ..parameters import Anchors, Parameters, Projection
from ..settings import FOLDER_SETTINGS, SETTINGS, AbsentTokenizer
from ..subwords import zero_table
from ..vocabulary import RunningTally

#: Named fields, as they are saved.
type Fields = dict[str, Any]

# Attributes that are saved as they are.
_PLAIN = """
    dictionary raw_vocab effective_min_count corpus_count corpus_total_words train_count total_train_time losses
    running_training_loss compute_loss timings comment lifecycle_events
""".split()  # noqa: SIM905

# Those that are taken apart, and those that belong to one process.
_OTHERS = ("_embeddings", "_history", "_scanned", "load", "_resources", "_client", "_runs")


def to_fields(attributes: Mapping[str, Any], ignore: Collection[str] = (), with_text: bool = False) -> Fields:
    """The fields of a model with these attributes. Those named in `ignore` are None.

    Text that was read and is not yet counted is kept only `with_text`, which is for copies between processes.
    """
    embeddings, history, scanned = attributes["_embeddings"], attributes["_history"], attributes["_scanned"]
    anchors, known = embeddings.parameters.anchors, {*SETTINGS, *_PLAIN, *_OTHERS}
    fields: Fields = {name: attributes[name] for name in _PLAIN}
    fields |= {
        **_vector_fields(embeddings.wv),
        "parameters": vars(embeddings.parameters) | {"anchors": anchors and anchors._asdict()},
        "projection": embeddings.projection and vars(embeddings.projection),
        "is_users": embeddings.is_users,
        "pretrained": _words_only(embeddings.pretrained),
        "counts": history.counts,
        "tally": vars(history.tally),
        "missing": history.missing + tuple(text.signature.ordered for text in history.pending),
        "vocabulary_grows": history.vocabulary_grows,
        "stale_share": history.stale_share,
        "in_transit": None,
        "settings": {name: attributes[name] for name in SETTINGS if name not in FOLDER_SETTINGS},
        "other_attributes": {name: value for name, value in attributes.items() if name not in known},
    }
    if callable(function := attributes["tokenize"]):
        # Pickle cannot write a lambda, and would take whichever other function has the name when the file is opened.
        fields["settings"]["tokenize"] = {"name": AbsentTokenizer.of(function).name}
    if with_text and all(isinstance(text, Text | None) for text in [*history.pending, scanned]):
        plain = {id(text): text.plain() for text in [*history.pending, scanned] if text}
        texts, own = [plain[id(text)] for text in history.pending], plain.get(id(scanned))
        fields["in_transit"] = {"texts": texts, "scanned": own, "scratch_dir": attributes["scratch_dir"]}
        fields["missing"] = history.missing

    for name in {*ignore, *(("counts", "tally") if {"cooccurrence", "counts"} & {*ignore} else ())}:
        for place in fields, fields["other_attributes"]:
            if name in place:
                place[name] = None
    return fields


def from_fields(fields: Fields) -> dict[str, Any]:
    """The attributes of a model with these fields."""
    attributes = dict(fields["other_attributes"]) | {name: fields[name] for name in _PLAIN}
    attributes |= {name: None if name in FOLDER_SETTINGS else fields["settings"][name] for name in SETTINGS}
    if isinstance(function := attributes["tokenize"], dict):
        attributes["tokenize"] = AbsentTokenizer(function["name"])

    anchors, projection = fields["parameters"]["anchors"], fields["projection"] and Projection(**fields["projection"])
    parameters = Parameters(**fields["parameters"] | {"anchors": anchors and Anchors(**anchors)})
    if isinstance(wv := guarding_integers(fields["wv"]), FastTextKeyedVectors):
        wv.recalc_char_ngram_buckets()
        if ngrams := fields["ngrams"]:
            wv.vectors_ngrams = zero_table(ngrams["buckets"], wv.vector_size)
            wv.vectors_ngrams[ngrams["rows"]] = ngrams["vectors"]
    attributes["_embeddings"] = Embeddings(wv, parameters, fields["pretrained"], projection, fields["is_users"])

    transit = fields["in_transit"] or {"texts": [], "scanned": None, "scratch_dir": None}
    held = [*transit["texts"], transit["scanned"]]
    texts = {id(plain): Text.of_plain(plain, attributes["ordered"]) for plain in held if plain}
    tally, pending = RunningTally(**fields["tally"] or {}), tuple(texts[id(plain)] for plain in transit["texts"])
    attributes["_history"] = History(
        fields["counts"], tally, pending, fields["missing"], fields["vocabulary_grows"], fields["stale_share"]
    )
    return attributes | {"_scanned": texts.get(id(transit["scanned"])), "scratch_dir": transit["scratch_dir"]}


def _vector_fields(wv: KeyedVectors) -> Fields:
    """Most buckets have no n-gram of a small vocabulary. A fuller table stays whole, so that it can be mapped."""
    if not isinstance(wv, FastTextKeyedVectors):
        return {"wv": wv, "ngrams": None}
    wv, table, ngrams = copy.copy(wv), wv.vectors_ngrams, None
    if 2 * len(rows := np.flatnonzero(table.any(axis=1))) < len(table):
        wv.vectors_ngrams, ngrams = None, {"buckets": len(table), "rows": rows, "vectors": table[rows]}
    wv.buckets_word = None
    return {"wv": wv, "ngrams": ngrams}


def _words_only(pretrained: KeyedVectors | None) -> KeyedVectors | None:
    """Fine-tuning has no use for FastText's n-grams, which can take gigabytes."""
    if pretrained is None:
        return None
    plain = KeyedVectors(pretrained.vector_size)
    for name in "index_to_key", "key_to_index", "vectors", "expandos":
        setattr(plain, name, getattr(pretrained, name))
    return plain
