"""Wrote the other files in this folder, when run here with the first release that saves format 2.

They stand for what users have saved, so never write them again with a later release.
"""

from pathlib import Path

import numpy as np
from gensim.test.utils import datapath

from gensim_glove import Counts, Glove

SIZE = {"vector_size": 8, "epochs": 4}
RAW = {"lowercase": True, "tokenize": True, "min_count": 12}


class Crash:
    def on_epoch_end(self, model):
        if len(model.losses) == 3:
            raise KeyboardInterrupt

    on_train_begin = on_train_end = on_epoch_begin = lambda self, model: None


first, second = (
    [line.split() for line in Path("../format1", name).read_text().splitlines()] for name in ("first.txt", "second.txt")
)
news = Path(datapath("lee_background.cor")).read_text().splitlines()[:30]
general, grown = Glove(first, **SIZE), Glove(first, **SIZE)
grown.build_vocab(second[:9], update=True)  # which leaves words waiting outside the vocabulary
grown.train(second[:9])
walks = np.random.default_rng(0).integers(20, size=(40, 10))
supplied = Counts.from_matrix(np.arange(16).reshape(4, 4), list("abcd"))

expected = {}
for name, model, options in [
    ("raw.model", Glove(news, **RAW, **SIZE), {}),
    ("grown.model", grown, {}),
    ("apart.model", general, {"sep_limit": 0}),
    ("subwords.model", Glove(first, subwords=True, bucket=100, **SIZE), {}),
    ("integers.model.gz", Glove(walks, ordered=False, **SIZE), {}),
    ("tuned.model", Glove(second, pretrained=general.wv, epochs=4), {}),
    ("supplied.model", Glove.from_cooccurrence(supplied, **SIZE), {}),
]:
    model.save(name, **options)
    expected |= {f"{name} keys": model.wv.index_to_key, f"{name} vectors": model.wv.vectors}
    expected |= {f"{name} fitted": model.word_vectors, f"{name} counts": model.cooccurrence.toarray()}
    if model.subwords:
        expected["unseen"] = model.wv["t1w99"]
    model.train()
    expected[f"{name} again"] = model.wv.vectors

general.counts.save("first.counts")
expected["neighbours"] = general.counts.neighbours.matrix.toarray()
expected["run"] = Glove(first, **SIZE).wv.vectors
try:
    Glove(first, checkpoint_dir="run", callbacks=[Crash()], **SIZE)
except KeyboardInterrupt:
    Path("run/lock").unlink(missing_ok=True)
np.savez_compressed("expected.npz", **expected)
