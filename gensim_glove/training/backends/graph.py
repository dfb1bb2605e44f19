"""The optimiser's step as TensorFlow operations, on a table flattened to (row, value)."""

from typing import NamedTuple

import tensorflow as tf

from ..._runtime.simd import LANES
from ..layout import BIAS, BIAS_SUM, STEP_SCALE, VECTOR_SUM
from ..step import MAX_GAIN, NORM_SCALE, TINY


class Round(NamedTuple):
    """A round as `Batches` prepares it."""

    groups: tf.Tensor
    draws: tf.Tensor
    shuffle: tf.Tensor  # a stride and an offset
    batch_size: int


class Step(NamedTuple):
    """What is the same for all the batches of a round."""

    span: int  # where a row's scalars start
    rate: tf.Tensor
    shrinkage: float


class _Batch(NamedTuple):
    rows: tf.Tensor  # each group's word, and then its eight contexts
    targets: tf.Tensor
    weights: tf.Tensor


def fit_round(variable: tf.Variable, round_: Round, step: Step) -> tf.Tensor:
    """Step through a round's batches, and return the sum of weight * error**2."""

    def fit_next(number: tf.Tensor, loss: tf.Tensor, table: tf.Tensor, sums: tf.Tensor) -> tuple[tf.Tensor, ...]:
        batch_loss, table, sums = _fit_batch(table, sums, _take_batch(round_, number), step)
        return number + 1, loss + batch_loss, table, sums

    # During a round AdaGrad's sums live apart, so that a step reads the big table once and writes it once.
    first, last = step.span + VECTOR_SUM, step.span + BIAS_SUM + 1
    batches = round_.groups.shape[0] // round_.batch_size
    start = 0, 0.0, variable.value(), variable[:, first:last]
    _, loss, table, sums = tf.while_loop(lambda number, *_: number < batches, fit_next, start)
    variable.assign(tf.concat([table[:, :first], sums, table[:, last:]], axis=1))
    return loss


def pull(variable: tf.Variable, anchors: tf.Tensor, strength: tf.Tensor) -> None:
    """See `Backend.pull`."""
    (rows, span), width = anchors.shape, variable.shape[1]
    table = tf.reshape(variable, [-1, rows, width])  # by side
    is_anchored = tf.reduce_any(anchors != 0, axis=1)
    steps = strength * table[..., span + STEP_SCALE] * tf.math.rsqrt(table[..., span + VECTOR_SUM])
    steps = tf.where(is_anchored, steps, 0.0)[..., None]
    gaps = (table[0, :, :span] + table[-1, :, :span] - anchors) / (1 + steps[0] + steps[-1])
    changes = tf.reshape(steps * gaps, [-1, span])
    variable.assign_sub(tf.pad(changes, [[0, 0], [0, width - span]]))


def _take_batch(round_: Round, number: tf.Tensor) -> _Batch:
    """The next groups in shuffled order, with their random columns drawn."""
    groups, draws, shuffle, size = round_
    visits = tf.cast(number, tf.int64) * size + tf.range(size, dtype=tf.int64)
    chosen = tf.gather(groups, (visits * shuffle[0] + shuffle[1]) % groups.shape[0])
    words, columns, targets, weights = tf.split(chosen, [1, LANES, LANES, LANES], axis=1)

    lines = tf.cast((visits + shuffle[1]) % draws.shape[1], tf.int32)[:, None]
    partitions = tf.maximum(-1 - columns, 0)
    drawn = tf.gather(tf.reshape(draws, [-1]), (partitions * draws.shape[1] + lines) * LANES + tf.range(LANES))
    rows = tf.concat([words, tf.where(columns < 0, drawn, columns)], axis=1)
    return _Batch(rows, tf.bitcast(targets, tf.float32), tf.bitcast(weights, tf.float32))


def _fit_batch(table: tf.Tensor, sums: tf.Tensor, batch: _Batch, step: Step) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The CPU kernel's step for many groups at once. Returns the loss, the table and the sums."""
    rows, targets, weights = batch
    span, old = step.span, tf.gather(table, rows)
    vectors, biases = old[..., :span], old[..., span + BIAS]
    w, c = vectors[:, :1], vectors[:, 1:]
    errors = tf.reduce_sum(w * c, axis=2) + biases[:, :1] + biases[:, 1:] - targets
    g = weights * errors

    gradients = tf.concat([tf.reduce_sum(g[..., None] * c, axis=1, keepdims=True), g[..., None] * w], axis=1)
    norms, bias_gradients = tf.reduce_sum(tf.square(gradients), axis=2), _with_word(g)
    squares = tf.stack([NORM_SCALE * norms, tf.square(bias_gradients)], axis=2)
    sums = tf.tensor_scatter_nd_add(sums, rows[..., None], squares)
    vector_rates, bias_rates = tf.unstack(step.rate * tf.math.rsqrt(tf.gather(sums, rows)), axis=2)

    longest = MAX_GAIN * (_with_word(g * errors) + TINY) / norms
    steps = tf.minimum(vector_rates, longest) * old[..., span + STEP_SCALE]
    shrunk = tf.minimum(steps * _with_word(weights) * step.shrinkage, 1.0)
    vector_changes = steps[..., None] * gradients + shrunk[..., None] * vectors
    changes = tf.concat([vector_changes, (bias_rates * bias_gradients)[..., None]], axis=2)
    changes = tf.pad(-changes, [[0, 0], [0, 0], [0, table.shape[1] - span - 1]])
    return tf.reduce_sum(g * errors), tf.tensor_scatter_nd_add(table, rows[..., None], changes), sums


def _with_word(of_contexts: tf.Tensor) -> tf.Tensor:
    """Values for each group's contexts, preceded by their sum for its word."""
    return tf.concat([tf.reduce_sum(of_contexts, axis=1, keepdims=True), of_contexts], axis=1)
