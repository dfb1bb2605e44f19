"""Any sequence of calls does to a copy, or to a model that was saved and loaded, what it does to the original."""

import copy
import pickle
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from gensim_glove import Glove

RANDOM = np.random.default_rng(0)
DOCUMENTS = [[f"w{word}" for word in RANDOM.integers(12 + n, size=12)] for n in range(40)]
GENERAL = KeyedVectors(3)
GENERAL.add_vectors([f"w{n}" for n in range(0, 52, 2)], RANDOM.normal(size=(26, 3)))

texts = st.builds(lambda start, size: DOCUMENTS[start : start + size], st.integers(0, 38), st.sampled_from([2, 3, 20]))


def outcome(call, model):
    try:
        result = call(model)
    except (ValueError, RuntimeError) as error:
        return str(error)
    return result if isinstance(result, tuple | dict) else None


class LifeCycle(RuleBasedStateMachine):
    @initialize(tuned=st.booleans(), tied=st.booleans(), accumulate=st.booleans(), text=texts, trains=st.booleans())
    def start(self, tuned, tied, accumulate, text, trains):
        settings = {"vector_size": 3, "epochs": 1, "min_count": 2, "workers": 1, "tied": tied, "accumulate": accumulate}
        settings |= {"pretrained": GENERAL} if tuned else {"flattening": 0.2}
        self.original, self.twin = Glove(**settings), Glove(**settings)
        self.folder, self.holds_text, self.twin_lost_text = tempfile.TemporaryDirectory(), False, False
        self.build_vocab(text, update=False, keep=False)
        if trains:
            self.train_without_text()

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()

    def both(self, call):
        assert outcome(call, self.twin) == (result := outcome(call, self.original))
        return not isinstance(result, str)

    @rule(how=st.sampled_from([copy.deepcopy, copy.copy, lambda model: pickle.loads(pickle.dumps(model))]))
    def copy(self, how):
        self.twin = how(self.twin)

    @rule(options=st.sampled_from([("m", 0, None), ("m", 0, "r"), ("m", 10**6, None), ("m.gz", 0, None)]))
    def save_and_load(self, options):
        name, sep_limit, mmap = options
        self.twin.save(path := Path(self.folder.name, name), sep_limit=sep_limit)
        self.twin = Glove.load(path, mmap=mmap)
        self.twin_lost_text |= self.holds_text

    @rule(text=texts, update=st.sampled_from([True, True, True, False]), keep=st.booleans())
    def build_vocab(self, text, update, keep):
        if self.both(lambda model: model.build_vocab(text, update=update, keep_raw_vocab=keep)):
            self.holds_text, self.twin_lost_text = True, self.twin_lost_text and update

    @rule(text=texts)
    def scan_and_prepare(self, text):
        self.both(lambda model: model.scan_vocab(text))
        self.holds_text |= self.both(lambda model: model.prepare_vocab(update=True, min_count=1))

    @rule(word=st.integers(0, 60))
    def add_word(self, word):
        self.both(lambda model: model.build_vocab_from_freq({f"w{word}": 9}, update=True))

    @rule()
    def reset(self):
        source = copy.deepcopy(self.original)
        if self.both(lambda model: model.reset_from(source)):
            self.holds_text = self.twin_lost_text = False

    @rule(text=texts, epochs=st.integers(1, 2), accumulate=st.sampled_from([None, None, True, False]))
    def train(self, text, epochs, accumulate):
        self.both(lambda model: model.train(text, epochs=epochs, accumulate=accumulate))

    @rule(text=texts)
    def count(self, text):
        self.both(lambda model: model.build_cooccurrence(text))

    @precondition(lambda self: not self.twin_lost_text)
    @rule()
    def train_without_text(self):
        if self.both(Glove.train):
            self.holds_text = False

    @precondition(lambda self: len(self.original.wv) > 1)
    @rule(value=st.sampled_from([-1.0, 0.25]), lock=st.booleans())
    def edit(self, value, lock):
        for wv in self.original.wv, self.twin.wv:
            wv.vectors = np.concatenate([np.full((1, 3), value, np.float32), wv.vectors[1:]])
            if lock:
                wv.vectors_lockf = np.arange(len(wv), dtype=np.float32).clip(max=1)

    @rule(setting=st.sampled_from([("window", 2), ("mu", 5.0), ("alpha", 0.05), ("sample", 0), ("accumulate", True)]))
    def change(self, setting):
        self.both(lambda model: setattr(model, *setting))

    @invariant()
    def are_alike(self):
        original, twin = self.original, self.twin
        assert (twin.wv.index_to_key, twin.losses, repr(twin)) == (
            original.wv.index_to_key,
            original.losses,
            repr(original),
        )
        np.testing.assert_array_equal(twin.wv.vectors, original.wv.vectors)
        assert np.isfinite(original.wv.vectors).all()
        assert (twin.counts is None) == (original.counts is None)
        if original.counts is not None:
            assert twin.counts.words == original.counts.words and not (twin.cooccurrence != original.cooccurrence).nnz


TestLifeCycle = LifeCycle.TestCase
TestLifeCycle.settings = settings(max_examples=30, stateful_step_count=20, phases=[Phase.generate])
