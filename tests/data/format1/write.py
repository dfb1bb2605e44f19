"""Wrote the other files in this folder, except plain.*, when run here with release 0.1.0 (commit 1f3c5ee).

They stand for what users have saved, so never write them again with a later release.
"""

import numpy as np

from gensim_glove import Glove, training

SIZE = {"vector_size": 6, "epochs": 4}


class Crash:
    def on_epoch_end(self, model):
        if len(model.losses) == 3:
            raise KeyboardInterrupt

    on_train_begin = on_train_end = on_epoch_begin = lambda self, model: None


def read(name):
    with open(name) as file:
        return [line.split() for line in file]


def write(name, words, documents):
    random = np.random.default_rng(words)
    with open(name, "w") as file:
        for n in range(documents):
            print(*(f"t{n % 3}w{word}" for word in random.integers(words, size=12)), file=file)


write("first.txt", 12, 90)
write("second.txt", 15, 45)
first, second, expected = read("first.txt"), read("second.txt"), {}
general = Glove(first, **SIZE)
general.counts.save("first.counts")
expected["first.counts"] = general.cooccurrence.toarray()

training._FLATTEN_CELLS, threshold = 0, training._FLATTEN_CELLS
flattened = Glove(first, **SIZE)
training._FLATTEN_CELLS = threshold
flattened.wv.vectors_lockf = np.arange(len(flattened.wv), dtype=np.float32).clip(0, 1)

for name, model, options in [
    ("flattened.model", flattened, {}),
    ("untied.model", Glove.paper(first, symmetric=False, comment="left context", **SIZE), {}),
    ("tuned.model", Glove(second, pretrained=general.wv, epochs=4), {}),
    ("tuned-apart.model", Glove(second, pretrained=general.wv, epochs=4), {"sep_limit": 100}),
    ("compressed.model.gz", Glove(first, **SIZE), {"sep_limit": 100}),
    ("apart.model", Glove(first, **SIZE), {"sep_limit": 0}),
]:
    model.save(name, **options)
    model._pretrained = None  # as after loading
    expected[f"{name} saved"], expected[f"{name} counts"] = model.wv.vectors, model.cooccurrence.toarray()
    model.train()
    expected[f"{name} again"] = model.wv.vectors
    model.build_vocab(second, update=True)
    model.train(second)
    expected[f"{name} updated"] = model.wv.vectors

for name, corpus, settings in ("run", first, SIZE), ("tuned-run", second, {"pretrained": general.wv, "epochs": 4}):
    expected[name] = Glove(corpus, **settings).wv.vectors
    try:
        Glove(corpus, checkpoint_dir=name, callbacks=[Crash()], **settings)
    except KeyboardInterrupt:
        print(name, "stopped after two saved epochs")
np.savez_compressed("expected.npz", **expected)

Glove(first, checkpoint_dir="added-run", **SIZE).train(second, accumulate=True)
