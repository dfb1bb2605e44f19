"""The optimiser's step as TensorFlow operations, written so that XLA moves few bytes for it.

A context's vector is read twice and added to once, and never copied. Shrinking it would need a copy, so during a round
each vector is a row of the table times a scale of its own, and shrinkage changes only the scale.
benchmarks/compiled_graph.py shows what XLA makes of any change here.
"""

from typing import NamedTuple

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from ..._runtime.simd import LANES, SHORT_FLOAT_SHIFT
from ..cells import DRAWN, TARGET_STEP, TINY
from ..layout import BIAS, BIAS_SUM, STEP_SCALE, VECTOR_SUM
from .interface import MAX_GAIN, NORM_SCALE

_LEAST_LOG = -64.0  # of a scale, which steps are divided by; a vector shrinks no further until the next round


class Variables(NamedTuple):
    """The weights, with a row for each word on each side."""

    vectors: tf.Variable
    scalars: tf.Variable  # in the order that `layout` gives them


class Round(NamedTuple):
    """A round as `Batches` prepares it. No array is of int32, which TensorFlow would keep on the host."""

    groups: tf.Tensor
    draws: tf.Tensor
    tiles: tf.Tensor
    shuffle: tf.Tensor  # a stride and an offset
    step: tf.Tensor  # the rate and the shrinkage


class _State(NamedTuple):
    """What a batch changes. Numbers that are added to at the same moment share an array."""

    unscaled: tf.Tensor
    biases_and_logs: tf.Tensor  # the logarithms of the scales
    sums: tf.Tensor
    losses: tf.Tensor  # by place in a batch


class _Minibatch(NamedTuple):
    rows: tf.Tensor  # each group's word, and then its eight contexts
    targets: tf.Tensor
    weights: tf.Tensor


@tf.function(jit_compile=True, autograph=False)
def fit_round(table: Variables, round_: Round, batch_size: int) -> tf.Tensor:
    """Step through a round's batches, and return the sum of weight * error**2."""
    scalars = table.scalars.value()  # a slice of the variable itself would keep it alive as long as the trace
    biases, step_scales = scalars[:, BIAS], scalars[:, STEP_SCALE]
    batches = round_.groups.shape[0] // batch_size

    def fit_next(number: tf.Tensor, state: _State) -> tuple[tf.Tensor, _State]:
        batch = _take_batch(round_, number, batch_size)
        return number + 1, _fit_batch(state, batch, step_scales, *tf.unstack(round_.step))

    start = _State(
        table.vectors.value(),
        tf.stack([biases, tf.zeros_like(biases)], axis=1),
        scalars[:, VECTOR_SUM : BIAS_SUM + 1],
        tf.zeros(batch_size),
    )
    _, end = tf.while_loop(lambda number, _: number < batches, fit_next, (0, start))
    biases, logs = tf.unstack(end.biases_and_logs, axis=1)
    table.vectors.assign(end.unscaled * _scales(logs)[:, None])
    table.scalars.assign(tf.concat([biases[:, None], end.sums, step_scales[:, None]], axis=1))
    return tf.reduce_sum(end.losses)


@tf.function(jit_compile=True, autograph=False)
def pull(table: Variables, anchors: tf.Tensor, strength: tf.Tensor) -> None:
    """See `Backend.pull`."""
    vectors, scalars = tf.reshape(table.vectors, [-1, *anchors.shape]), table.scalars.value()  # vectors by side
    steps = strength * scalars[:, STEP_SCALE] * tf.math.rsqrt(scalars[:, VECTOR_SUM])
    steps = tf.where(tf.reduce_any(anchors != 0, axis=1), tf.reshape(steps, vectors.shape[:2]), 0.0)[..., None]
    gaps = (vectors[0] + vectors[-1] - anchors) / (1 + steps[0] + steps[-1])
    table.vectors.assign_sub(tf.reshape(steps * gaps, table.vectors.shape))


def _take_batch(round_: Round, number: tf.Tensor, size: int) -> _Minibatch:
    """The next groups in shuffled order, widened from 16 bits, with their random columns drawn."""
    groups, draws, tiles, shuffle, _ = round_
    visits = tf.cast(number, tf.int64) * size + tf.range(size, dtype=tf.int64)
    places = tf.cast((visits * shuffle[0] + shuffle[1]) % groups.shape[0], tf.int32)
    words, columns, targets, weights = tf.split(tf.gather(groups, places), [1, LANES, LANES, LANES], axis=1)

    firsts, *of_tiles = tf.unstack(tf.cast(tiles, tf.int32))
    tile = sum(tf.cast(places >= first, tf.int32) for first in tf.unstack(firsts[1:]))  # a reduction costs two kernels
    word_starts, column_starts, partitions = (tf.gather(values, tile) for values in of_tiles)
    lines = partitions * draws.shape[1] + tf.cast((visits + shuffle[1]) % draws.shape[1], tf.int32)
    columns, drawn = (tf.cast(each, tf.int32) for each in (columns, tf.gather(tf.reshape(draws, [-1, LANES]), lines)))
    columns = tf.where(columns == DRAWN, drawn, columns) + column_starts[:, None]
    return _Minibatch(
        tf.concat([tf.cast(words, tf.int32) + word_starts[:, None], columns], axis=1),
        tf.cast(tf.bitcast(targets, tf.int16), tf.float32) * TARGET_STEP,
        tf.bitcast(tf.cast(weights, tf.int32) * 2**SHORT_FLOAT_SHIFT, tf.float32),
    )


def _fit_batch(
    state: _State, batch: _Minibatch, step_scales: tf.Tensor, rate: tf.Tensor, shrinkage: tf.Tensor
) -> _State:
    """The CPU kernel's step for many groups at once.

    What passes a barrier together is computed together and stored. XLA would otherwise read its inputs once more.
    """
    rows, targets, weights = batch
    biases, logs = tf.unstack(tf.gather(state.biases_and_logs, rows), axis=2)
    scales = _scales(logs)
    w, *contexts = (tf.gather(state.unscaled, rows[:, n]) for n in range(1 + LANES))
    w *= scales[:, :1]
    w, w_squares, *dots = xla.optimization_barrier(w, *_row_sums([w * c for c in (w, *contexts)]))
    errors = tf.stack(dots, axis=1) * scales[:, 1:] + biases[:, :1] + biases[:, 1:] - targets
    g = weights * errors

    [factors] = xla.optimization_barrier(g * scales[:, 1:])
    gradients = sum(factors[:, n, None] * c for n, c in enumerate(contexts))  # of words; a context's is g * w
    gradients, squares = xla.optimization_barrier(gradients, tf.reduce_sum(tf.square(gradients), axis=1))
    norms = _joined(squares, g * g * w_squares[:, None])
    bias_gradients, losses = _with_word(g), _with_word(g * errors)
    sums = _add(state.sums, rows, tf.stack([NORM_SCALE * norms, tf.square(bias_gradients)], axis=2))
    vector_rates, bias_rates = tf.unstack(rate * tf.math.rsqrt(tf.gather(sums, rows)), axis=2)

    longest = MAX_GAIN * (losses + TINY) / norms
    [steps] = xla.optimization_barrier(tf.minimum(vector_rates, longest) * tf.gather(step_scales, rows))
    shrunk = tf.minimum(steps * _with_word(weights) * shrinkage, 1.0)
    changes = tf.stack([-bias_rates * bias_gradients, tf.math.log1p(-shrunk)], axis=2)
    biases_and_logs = _add(state.biases_and_logs, rows, changes)

    new_scales = _scales(tf.gather(biases_and_logs, rows)[..., 1])
    [lengths] = xla.optimization_barrier(-steps * tf.pad(g, [[0, 0], [1, 0]], constant_values=1) / new_scales)
    directions = tf.where(tf.range(1 + LANES)[:, None] == 0, gradients[:, None], w[:, None])
    unscaled = _add(state.unscaled, rows, lengths[..., None] * directions)
    return _State(unscaled, biases_and_logs, sums, state.losses + losses[:, 0])


def _row_sums(matrices: list[tf.Tensor]) -> list[tf.Tensor]:
    """In one operation, because XLA puts no more than eight separate sums into a kernel."""
    count = len(matrices)
    add = tf.function(lambda *terms: [terms[n] + terms[count + n] for n in range(count)], autograph=False)
    reducer = add.get_concrete_function(*[tf.TensorSpec([])] * 2 * count)
    return list(xla.variadic_reduce(matrices, [0.0] * count, [1], reducer))


def _add(array: tf.Tensor, rows: tf.Tensor, changes: tf.Tensor) -> tf.Tensor:
    return tf.tensor_scatter_nd_add(array, rows[..., None], changes)


def _scales(logs: tf.Tensor) -> tf.Tensor:
    return tf.exp(tf.maximum(logs, _LEAST_LOG))


def _with_word(of_contexts: tf.Tensor) -> tf.Tensor:
    """Values for each group's contexts, preceded by their sum for its word."""
    return _joined(tf.reduce_sum(of_contexts, axis=1), of_contexts)


def _joined(of_word: tf.Tensor, of_contexts: tf.Tensor) -> tf.Tensor:
    """Values for each group's word and contexts. For older GPUs, tf.concat would take a kernel of its own."""
    return tf.where(tf.range(1 + LANES) == 0, of_word[:, None], tf.pad(of_contexts, [[0, 0], [1, 0]]))
