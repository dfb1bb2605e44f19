"""Wrote the other files in this folder, when run here with release 0.2.0: the kinds that the folder above lacks.

They stand for what users have saved, so never write them again with a later release.
"""

import json
import pickle
from pathlib import Path

import numpy as np
from gensim.corpora import Dictionary
from gensim.utils import SaveLoad

from gensim_glove import Counts, Glove, count_cooccurrence

SIZE = {"vector_size": 8, "epochs": 4}
SETTINGS = """
    vector_size window min_count symmetric distance_weighting sample repeat_weight x_max exponent unseen shrinkage
    thinning adaptive tied flattening spelling word_order subwords bucket epochs alpha min_alpha mu accumulate seed
    column lowercase ordered encoding
"""


class CrashAfter:
    def __init__(self, epochs):
        self.epochs = epochs

    def on_epoch_end(self, model):
        if len(model.losses) == self.epochs:
            raise KeyboardInterrupt

    on_train_begin = on_train_end = on_epoch_begin = lambda self, model: None


def with_vocabulary():
    model = Glove(**SIZE)
    model.build_vocab(first)
    return model


def edited():
    model = with_vocabulary()
    model.wv.add_vectors(["<pad>"], np.zeros((1, 8), np.float32))
    model.wv.vectors[0] = 0.5
    model.wv.vectors_lockf = np.array([0] + [1] * (len(model.wv) - 1), np.float32)
    return model


def record(name, model):
    expected[f"{name} keys"], expected[f"{name} vectors"] = model.wv.index_to_key, model.wv.vectors
    for part in "word_vectors", "context_vectors", "word_biases", "context_biases", "losses":
        expected[f"{name} {part}"] = getattr(model, part)
    if model.counts is not None and name != "bare.model":
        expected[f"{name} counts"] = model.cooccurrence.toarray()
    settings[name] = {setting: getattr(model, setting) for setting in SETTINGS.split()}


first, second = (
    [line.split() for line in Path("../../format1", name).read_text().splitlines()]
    for name in ("first.txt", "second.txt")
)
expected, settings = {}, {}
general, locked, series = Glove(first, **SIZE), edited(), with_vocabulary()
locked.train()
for shard in first[:80], first[80:84], first[84:85]:  # the last is counted, and not yet fitted
    series.train(shard)
dictionary, random = Dictionary(first), np.random.default_rng(0)
rows = [{"text": " ".join(tokens)} for tokens in first]
parameters = dict(general.counts.words), random.normal(size=(2, len(general.wv), 8)), np.ones((2, len(general.wv)))
small_unit = general.cooccurrence / 1e6, general.wv.index_to_key

for name, model, options in [
    ("paper.model", Glove.paper(first, symmetric=False, **SIZE), {}),
    ("compressed.model.gz", Glove(second, pretrained=general.wv, subwords=True, bucket=50), {"sep_limit": 200}),
    ("untrained.model", with_vocabulary(), {}),
    ("bare.model", general, {"ignore": ["cooccurrence"]}),
    ("locked.model", locked, {}),
    ("series.model", series, {}),
    ("bags.model", Glove(map(dictionary.doc2bow, first), dictionary=dictionary, accumulate=False, **SIZE), {}),
    ("function.model", Glove(rows, column="text", tokenize=str.split, x_max=3, flattening=0.1, **SIZE), {}),
    ("parameters.model", Glove.from_parameters(*parameters), {}),
    ("unit.model", Glove.from_cooccurrence(*small_unit, **SIZE), {}),
]:
    model.save(name, **options)
    record(name, model)

reading = with_vocabulary()  # a plain pickle also holds the text that was read
Path("reading.pickle").write_bytes(pickle.dumps(reading))
record("reading.pickle", reading)
holder = SaveLoad()
holder.model = general
holder.save("holder.gensim")
record("holder.gensim", general)

grown = Glove(first, **SIZE)
grown.build_vocab(second[:9], update=True)
grown.train(second[:9])
for name, counts in [
    ("left.counts", count_cooccurrence(first, symmetric=False, word_order=0)),
    ("oblong.counts", Counts.from_matrix(np.arange(6).reshape(2, 3), [7, 8], contexts=list("abc"))),
    ("waiting.counts", grown.counts),
]:
    counts.save(name)
    expected[f"{name} matrix"], expected[f"{name} words"] = counts.matrix.toarray(), list(counts.words)
Path("counts.pickle").write_bytes(pickle.dumps(counts))


def update(**where):
    model = Glove(first, **SIZE, **where)
    model.build_vocab(second, update=True)
    model.train(second, callbacks=[CrashAfter(7)] if where else [])
    return model


def tune(**where):
    pretrained = Glove.load("bare.model").wv
    return Glove(second, pretrained=pretrained, epochs=4, callbacks=[CrashAfter(3)] if where else [], **where)


def lock(**where):
    model = edited()
    vars(model).update(where)
    model.train(callbacks=[CrashAfter(3)] if where else [])
    return model


for run in update, tune, lock:  # the first call of `update` finishes
    expected[f"{run.__name__} run"] = run().wv.vectors
    try:
        run(checkpoint_dir=f"{run.__name__}-run")
    except KeyboardInterrupt:
        Path(f"{run.__name__}-run/lock").unlink(missing_ok=True)
np.savez_compressed("expected.npz", **expected)
Path("settings.json").write_text(json.dumps(settings) + "\n")
