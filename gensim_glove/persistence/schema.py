"""What is saved of a model, field by field.

Fields hold plain data, arrays, `Counts` and Gensim's objects, so that our other classes are free to change. No field
has a default: to add one, or a setting, raise FORMAT_VERSION and write what older models meant in `migrations`.
"""

import copy
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors

from ..corpus import Text
from ..projection import Projection
from ..settings import FOLDER_SETTINGS, SETTINGS
from ..training.pacing import Backlog
from ..weights import Anchors, Weights
from .tokenizers import SavedTokenizer, restored

#: Named fields, as they are saved.
type Fields = dict[str, Any]


class _Field(NamedTuple):
    attribute: str
    kind: type | None = None  # if it is one of our classes, which is saved as a dict of its own fields


_FIELDS = {
    "wv": _Field("wv"),
    "weights": _Field("weights", Weights),
    "projection": _Field("_projection", Projection),
    "is_users_space": _Field("_is_users_space"),
    "counts": _Field("counts"),
    "backlog": _Field("_backlog", Backlog),
    "vocabulary_grows": _Field("_vocabulary_grows"),
    "needs_text": _Field("_needs_text"),
    "pretrained": _Field("_pretrained"),
    "dictionary": _Field("dictionary"),
    "raw_vocab": _Field("raw_vocab"),
    "effective_min_count": _Field("effective_min_count"),
    "corpus_count": _Field("corpus_count"),
    "corpus_total_words": _Field("corpus_total_words"),
    "train_count": _Field("train_count"),
    "total_train_time": _Field("total_train_time"),
    "losses": _Field("losses"),
    "running_training_loss": _Field("running_training_loss"),
    "compute_loss": _Field("compute_loss"),
    "timings": _Field("timings"),
    "comment": _Field("comment"),
    "lifecycle_events": _Field("lifecycle_events"),
}

# What belongs to one process. A model makes these anew.
_NOT_SAVED = ("load", "_resources", "_client", "_texts", "_scanned", "_interrupted", "_abandoned_calls")

_OTHER_NAMES = {"cooccurrence": "counts"}


def to_fields(attributes: Mapping[str, Any], ignore: Collection[str] = (), with_text: bool = False) -> Fields:
    """The fields of a model with these attributes. Those named in `ignore` are None.

    Text that was read and is not yet counted is kept only `with_text`, which is for copies between processes.
    """
    fields = {name: attributes[field.attribute] for name, field in _FIELDS.items()}
    fields |= {name: vars(fields[name]) for name, field in _FIELDS.items() if field.kind and fields[name] is not None}
    if fields["weights"] is not None:
        anchors = attributes["weights"].anchors
        fields["weights"] = fields["weights"] | {"anchors": anchors and anchors._asdict()}
    fields["wv"], fields["pretrained"] = _without_caches(fields["wv"]), _words_only(fields["pretrained"])
    fields["settings"] = {name: attributes[name] for name in SETTINGS if name not in FOLDER_SETTINGS}
    if callable(function := attributes["tokenize"]):
        fields["settings"]["tokenize"] = SavedTokenizer(function, may_be_named=with_text)
    named = {*SETTINGS, *_NOT_SAVED, *(field.attribute for field in _FIELDS.values())}
    fields["other_attributes"] = {name: value for name, value in attributes.items() if name not in named}

    texts, scanned = attributes["_texts"], attributes["_scanned"]
    if with_text and all(isinstance(text, Text | None) for text in [*texts, scanned]):
        fields["in_transit"] = {"_texts": texts, "_scanned": scanned, "scratch_dir": attributes["scratch_dir"]}
    elif texts:
        fields["needs_text"] = True

    for name in (_OTHER_NAMES.get(name, name) for name in ignore):
        for place in fields, fields["other_attributes"]:
            if name in place:
                place[name] = None
    return fields


def from_fields(fields: Fields) -> dict[str, Any]:
    """The attributes of a model with these fields."""
    if fields["weights"] is not None and (anchors := fields["weights"]["anchors"]):
        fields = fields | {"weights": fields["weights"] | {"anchors": Anchors(**anchors)}}
    attributes = dict(fields["other_attributes"]) | dict.fromkeys(FOLDER_SETTINGS)
    attributes |= {name: fields["settings"][name] for name in SETTINGS if name not in FOLDER_SETTINGS}
    attributes["tokenize"] = restored(attributes["tokenize"])
    for name, (attribute, kind) in _FIELDS.items():
        attributes[attribute] = kind(**fields[name]) if kind and fields[name] is not None else fields[name]
    if isinstance(attributes["wv"], FastTextKeyedVectors):
        attributes["wv"].recalc_char_ngram_buckets()
    return attributes | fields.get("in_transit", {})


def _without_caches(wv: KeyedVectors) -> KeyedVectors:
    if isinstance(wv, FastTextKeyedVectors):
        wv = copy.copy(wv)
        wv.buckets_word = None
    return wv


def _words_only(pretrained: KeyedVectors | None) -> KeyedVectors | None:
    """Fine-tuning has no use for FastText's n-grams, which can take gigabytes."""
    if pretrained is None:
        return None
    plain = KeyedVectors(pretrained.vector_size)
    for name in "index_to_key", "key_to_index", "vectors", "expandos":
        setattr(plain, name, getattr(pretrained, name))
    return plain
