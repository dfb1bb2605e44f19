import itertools
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import reference
from checks import counted, long
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from gensim_glove import PAPER, Glove
from gensim_glove._runtime.resources import Resources
from gensim_glove.parameters import Anchors, Parameters
from gensim_glove.settings import Settings
from gensim_glove.training import backends
from gensim_glove.training.backends.batches import Batches, columns_of
from gensim_glove.training.backends.cpu import CpuBackend
from gensim_glove.training.backends.kernel import RUN
from gensim_glove.training.backends.rehearsal import replay
from gensim_glove.training.cells import DRAWN, GROUP, Cells, decode, encode_targets, encode_weights
from gensim_glove.training.layout import Layout
from gensim_glove.training.objective import make_objective
from gensim_glove.training.packing import pack_cells
from gensim_glove.training.survey import survey_counts

ROWS, COUNTED = 100, 52  # in a partition; the other rows are only drawn


def resources():
    return Resources().configure(2, None, None)


def start(name, cells, vector_size):
    if name == "cpu":
        return CpuBackend(cells, vector_size, workers=2)
    from gensim_glove.training.backends.tensorflow import TensorFlowBackend

    return TensorFlowBackend(cells, vector_size, threads=2)


def random_problem(seed, vector_size, tied, shrinkage, partitions=8):
    """Cells and weights. No run of groups names a row twice: there the kernel would apply two steps in turn."""
    random, store, words = np.random.default_rng(seed), resources().new_store(), partitions * ROWS

    def tile():
        lengths = random.integers(1, RUN + 2, random.integers(0, 4))
        groups = np.zeros(lengths.sum(), GROUP)
        groups["row"] = random.permutation(4)[: len(lengths)].repeat(lengths)
        groups["columns"] = np.resize(random.permutation(np.arange(4, COUNTED)), (len(groups), 8))
        groups["columns"][random.random((len(groups), 8)) < 0.3] = DRAWN
        groups["targets"] = encode_targets(random.normal(size=(len(groups), 8)))
        groups["weights"] = encode_weights(random.random((len(groups), 8)))
        return store.put(groups)

    tiles = [[tile() for _ in range(partitions)] for _ in range(partitions)]
    draws = random.permuted(np.tile(np.arange(COUNTED, ROWS, dtype=np.uint16), (partitions, 1)), axis=1)
    shape = (1 if tied else 2, words)
    vectors = (random.normal(size=(*shape, vector_size)) / vector_size**0.25).astype(np.float32)
    weights = Parameters(vectors, *np.moveaxis(0.5 + random.random((*shape, 3), np.float32), -1, 0), np.zeros(words))
    locks = random.choice(np.array([0, 0.5, 1, 1], np.float32), words)
    return (
        Cells(Layout(words, partitions), tiles, draws.reshape(partitions, -1, 8), shrinkage, 1, not tied),
        weights,
        locks,
    )


def reference_rows(weights, locks):
    sides = zip(weights.vectors, weights.scalars, strict=True)
    return [[reference.Row(v, *s, lock) for v, s, lock in zip(*side, locks, strict=True)] for side in sides]


def reference_round(backend, cells, rows, number, rate, salt):
    """Replay a round in the order and the batches of `backend`."""
    step, (row_side, column_side) = cells.layout.partitions, cells.sides(number)

    def resolve(row_partition, column_partition, group, visit):
        drawn = cells.draws[column_partition, (salt + visit) % cells.draws.shape[1]]
        columns = np.where(group["columns"] == DRAWN, drawn, group["columns"])
        contexts = [rows[column_side][step * column + column_partition] for column in columns.tolist()]
        triples = zip(contexts, *(values.tolist() for values in decode(np.array(group))), strict=True)
        return rows[row_side][step * int(group["row"]) + row_partition], list(triples)

    def runs(groups):
        for word, same in itertools.groupby(groups, key=lambda group: group[0]):
            cells = [cell for _, cells in same for cell in cells]
            yield from ([(word, cells[start : start + 8 * RUN])] for start in range(0, len(cells), 8 * RUN))

    if isinstance(backend, CpuBackend):
        tiles = ([resolve(a, b, group, n) for n, group in enumerate(tile())] for a, b, tile in cells.round(number))
        batches = [run for tile in tiles for run in runs(tile)]
    else:
        groups = [(a, b, group) for a, b, tile in cells.round(number) for group in tile()]
        visits = np.arange(backend.batches.size * backend.batches.count)
        stride, offset = backend.batches.shuffle(salt)
        order = (visits * stride + offset) % len(visits)
        assert sorted(order) == visits.tolist()
        batches = [
            [resolve(*groups[order[visit]], visit) for visit in batch if order[visit] < len(groups)]
            for batch in visits.reshape(backend.batches.count, -1)
        ]
    return sum(reference.step(batch, rate, cells.shrinkage) for batch in batches)


def assert_matches(weights, rows):
    vectors = [[row.vector for row in side] for side in rows]
    scalars = [[(row.bias, row.vector_sum, row.bias_sum) for row in side] for side in rows]
    np.testing.assert_allclose(weights.vectors, vectors, rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(weights.scalars, scalars, rtol=1e-3, atol=1e-3)


def test_reference_step_by_hand():
    word, context = reference.Row([1.0], vector_sum=3.64), reference.Row([2.0], vector_sum=0.91, bias_sum=7)
    assert reference.step([(word, [(context, -1.0, 1.0)])], rate=0.1, shrinkage=0) == 9  # the error is 3
    assert (word.vector_sum, context.vector_sum, context.bias_sum) == pytest.approx((4, 1, 16))
    assert (*word.vector, *context.vector, context.bias) == pytest.approx((1 - 0.1 * 6 / 2, 2 - 0.1 * 3, -0.1 * 3 / 4))


@pytest.mark.parametrize("tied", [False, True])
@settings(max_examples=6, phases=[Phase.generate])  # shrinking would compile a graph for each try
@given(st.integers(0, 99), st.integers(1, 40), st.sampled_from([0, 0.05]), st.floats(0.05, 1), st.sampled_from([4, 16]))
def test_rounds_match_reference(backend, tied, seed, vector_size, shrinkage, rate, partitions):
    cells, weights, locks = random_problem(seed, vector_size, tied, shrinkage, partitions)
    rows, running = reference_rows(weights, locks), start(backend, cells, vector_size)
    running.load(cells.layout.to_table(weights, locks), None)
    for number, following in (0, cells.rounds - 1), (cells.rounds - 1, None):
        loss = float(running.fit(number, following, rate, seed))
        assert loss == pytest.approx(reference_round(running, cells, rows, number, rate, seed), rel=1e-4)
    assert_matches(cells.layout.from_table(running.table(), weights), rows)
    running.close()


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("shrinkage", [0.05, 20])
def test_the_replay_that_checks_a_users_gpu_matches_reference(tied, shrinkage):
    cells, weights, locks = random_problem(3, 10, tied, shrinkage, partitions=64)
    rows, table = reference_rows(weights, locks), cells.layout.to_table(weights, locks).astype(float)
    batches, number = Batches(cells, len(table)), cells.rounds - 1
    arrays = (table.reshape(-1, table.shape[-1])[:, part] for part in columns_of(10))
    loss = replay(batches, *arrays, number, 0.5, 7)
    assert loss == pytest.approx(reference_round(SimpleNamespace(batches=batches), cells, rows, number, 0.5, 7))
    assert_matches(cells.layout.from_table(table, weights), rows)


@pytest.mark.parametrize("tied", [False, True])
def test_pull_matches_reference(backend, tied):
    cells, weights, locks = random_problem(0, 10, tied, 0)
    anchors = np.random.default_rng(1).normal(size=(weights.words, 10)).astype(np.float32)
    anchors[::3] = 0
    weights = replace(weights, anchors=Anchors(anchors, np.zeros(len(anchors))))
    rows, running = reference_rows(weights, locks), start(backend, cells, 10)
    running.load(cells.layout.to_table(weights, locks), cells.layout.anchor_table(weights))
    running.pull(0.7)
    for word, context, anchor in zip(rows[0], rows[-1], anchors, strict=True):
        if anchor.any():
            reference.pull(word, context, anchor, 0.7)
    assert_matches(cells.layout.from_table(running.table(), weights), rows)


def test_reported_loss_is_the_papers(backend, lee):
    model = Glove.paper(lee[:20], min_count=2, x_max=5, epochs=2, vector_size=8, backend=backend)
    model.train(epochs=1, start_alpha=1e-12)
    parameters = model.word_vectors, model.context_vectors, model.word_biases, model.context_biases
    assert model.losses[-1] == pytest.approx(
        reference.loss(model.cooccurrence.toarray(), *parameters, 5, 0.75), rel=2e-3
    )


def unpacked(counts, settings, halved, partitions, only=None):
    """The weights of the counted cells as a matrix, and the total weight of the drawn ones."""
    size, matrix = len(counts.words), counts.matrix.toarray()
    objective = make_objective(survey_counts(counts, resources()), Settings.of(settings), halved)
    cells = pack_cells(counts, objective, Layout(size, partitions), resources(), only)
    total, drawn = np.zeros((size, size)), 0.0
    for number in range(cells.rounds):
        for a, b, tile in cells.round(number):
            groups, (targets, weights) = tile(), decode(tile())
            group, lane = np.nonzero((groups["columns"] != DRAWN) & (weights > 0))
            pair = partitions * groups["row"][group] + a, partitions * groups["columns"][group, lane] + b
            pair = pair if cells.sides(number) == (0, -1) else pair[::-1]
            np.add.at(total, pair, weights[group, lane])
            np.testing.assert_allclose(np.exp(targets[group, lane]), matrix[pair], rtol=2e-3)
            drawn += weights[groups["columns"] == DRAWN].sum()
    return total, drawn


@pytest.mark.parametrize(("partitions", "stripes"), [(2, 16), (16, 16), long(64, 16), (4, 128)])
def test_cells_carry_the_matrix_in_any_layout(lee, partitions, stripes, monkeypatch):
    monkeypatch.setattr("gensim_glove.counting.plan.stripes_for", lambda cells: stripes)
    counts = counted(lee[:20], sample=0)
    expected = np.minimum(counts.matrix.toarray() / 100, 1) ** 0.75
    np.testing.assert_allclose(unpacked(counts, PAPER, False, partitions)[0], expected, rtol=2e-3)
    half, drawn = unpacked(counts, PAPER, True, partitions)
    np.testing.assert_allclose(half + half.T - np.diag(half.diagonal()), expected, rtol=2e-3)
    assert drawn == 0

    thinned, drawn = unpacked(counts, {**PAPER, "thinning": True, "unseen": 0.5}, False, partitions)
    assert np.count_nonzero(thinned) < 0.9 * np.count_nonzero(expected)
    assert thinned.sum() == pytest.approx(expected.sum(), rel=0.01)
    assert drawn == pytest.approx(0.5 * (expected == 0).mean() * expected.sum(), rel=0.02)


def test_cells_of_some_words(lee):
    counts = counted(lee[:20], sample=0)
    expected, some = unpacked(counts, PAPER, False, 4)[0], np.arange(len(counts.words)) % 7 == 0
    expected *= some[:, None] | some
    np.testing.assert_array_equal(unpacked(counts, PAPER, True, 4, some)[0], np.tril(expected))
    np.testing.assert_array_equal(unpacked(counts, PAPER, False, 4, some)[0], expected)


@given(st.lists(st.floats(2.0**-126, 2.0**127, width=32), min_size=8, max_size=8))
def test_sixteen_bits_keep_any_count_and_weight_to_a_fifth_of_a_percent(values):
    values, group = np.array(values, np.float32), np.zeros(1, GROUP)
    group["targets"], group["weights"] = encode_targets(np.log(values)), encode_weights(values)
    targets, weights = decode(group)
    np.testing.assert_allclose([np.exp(targets[0].astype(float)), weights[0]], [values, values], rtol=2e-3)


def test_large_problems_have_work_for_many_threads():
    assert [Layout.of(10**5, cells).partitions for cells in (10, 3e7, 6e7, 7e8)] == [4, 16, 32, 128]
    assert Layout.of(5 * 10**6, 10).for_untied().blank < DRAWN
    assert Layout.of(10**5, 7e8).for_untied().partitions == 64


@pytest.mark.parametrize("tied", [False, True])
def test_threads_that_overtake_each_other_change_no_bit(lee, monkeypatch, tied):
    monkeypatch.setattr(backends.cpu, "_LEAST_SHARED", 0)
    alone, *shared = (Glove(lee, epochs=2, vector_size=8, tied=tied, workers=workers) for workers in (1, 3, 64))
    for model in shared:
        np.testing.assert_array_equal(model.wv.vectors, alone.wv.vectors)
        assert model.losses == alone.losses


def test_no_gpu_means_no_tensorflow_import():
    script = (
        "import sys; from gensim_glove import Glove; Glove([['a', 'b']], min_count=1);"
        "assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_asking_for_an_absent_tensorflow_says_why_before_reading(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(ImportError, match="no build for Python 3.15.*on Python 3.14"):
        Glove(corpus_file="absent.txt", backend="tensorflow")
