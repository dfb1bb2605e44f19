"""The optimiser's step, compiled for the CPU."""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.compiling import compiled
from ..._runtime.simd import (
    LANES,
    as_rows,
    fill,
    load,
    load_block,
    load_columns,
    load_one,
    maximum,
    prefetch,
    row_sums,
    sqrt,
    store,
    store_columns,
    total,
)
from ..cells import DRAWN, GROUP
from ..layout import BIAS, BIAS_SUM, STEP_SCALE, VECTOR_SUM
from ..step import MAX_GAIN, NORM_SCALE, TINY

_GROUP_BYTES = GROUP.itemsize
_TARGETS, _WEIGHTS = 1 + LANES, 1 + 2 * LANES  # offsets in a group, in floats


class Step(NamedTuple):
    """What is the same for all the groups of a round."""

    salt: int  # chooses the first line of random columns
    span: int  # where a row's scalars start
    rate: np.float32
    shrinkage: np.float32


@compiled
def fit_groups(groups: np.ndarray, words: np.ndarray, contexts: np.ndarray, draws: np.ndarray, settings: Step) -> float:
    """Take an AdaGrad step for each group in turn, and return the sum of weight * error**2.

    With g = weight * error, a context has gradient g * w and the word has the sum of g * c. A gradient joins
    its AdaGrad sum before the step, and MAX_GAIN shortens steps that would overshoot.
    Addresses are raw, to keep the loops in registers.
    """
    salt, span, rate, shrinkage = settings
    stride, context_base = contexts.strides[0], np.int64(contexts.ctypes.data)
    scratch = np.zeros(span + 5 * LANES, np.float32)
    word_gradient = (np.int64(scratch.ctypes.data) + 63) & -64
    factors = word_gradient + 4 * span
    rows, next_rows = np.empty(LANES, np.int64), np.empty(LANES, np.int64)
    zero, one = fill(np.float32(0)), fill(np.float32(1))
    line, loss, brake = salt % len(draws), 0.0, rate / np.float32(MAX_GAIN)

    for n in range(-1, len(groups)):
        # Columns are resolved one group ahead, so that their rows can be fetched during this group's work.
        ahead, drawn = np.uint64(min(n + 1, len(groups) - 1)), np.uint64(line)
        line = line + 1 if line + 1 < len(draws) else 0
        for lane in range(LANES if len(groups) else 0):
            column, random = groups[ahead].columns[lane], draws[drawn, lane]
            rows[lane] = next_rows[lane]
            next_rows[lane] = context_base + stride * (random if column == DRAWN else column)
        if n < 0:
            continue
        group, row = np.int64(groups.ctypes.data) + _GROUP_BYTES * n, np.uint64(groups[np.uint64(n)].row)
        word = np.int64(words.ctypes.data) + stride * np.int64(row)
        eight = (rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7])

        # The eight errors.
        products, squares = as_rows(zero), zero
        for k in range(0, span, LANES):
            w = load(word, k)
            products = products + load_block(eight, k) * as_rows(w)
            squares = squares + w * w
        biases, vector_sums, bias_sums, scales = load_columns(eight, span)
        weights = load(group, _WEIGHTS)
        errors = row_sums(products) + (biases + load_one(word, span + BIAS) - load(group, _TARGETS))
        g = weights * errors
        group_loss = total(g * errors)
        loss += group_loss

        # The contexts' sums, biases and step sizes.
        vector_sums = vector_sums + g * g * fill(total(squares) * np.float32(NORM_SCALE))
        bias_sums = bias_sums + g * g
        steps = scales * fill(rate) / maximum(sqrt(vector_sums), weights * fill(total(squares) * brake))
        store_columns(eight, span, biases - fill(rate) * g / sqrt(bias_sums), vector_sums, bias_sums, scales)
        store(factors, 0, g)
        store(factors, LANES, steps * g)
        store(factors, 2 * LANES, maximum(one - steps * weights * fill(shrinkage), zero))

        # Step the contexts and gather the word's gradient. The factors of four just fill AVX2's registers.
        for lane in range(0, LANES, 4):
            a, b, c, d = rows[lane], rows[lane + 1], rows[lane + 2], rows[lane + 3]
            fa, fb = _factors(factors, lane), _factors(factors, lane + 1)
            fc, fd = _factors(factors, lane + 2), _factors(factors, lane + 3)
            soon = (next_rows[lane], next_rows[lane + 1], next_rows[lane + 2], next_rows[lane + 3])
            for k in range(0, span, LANES):
                prefetch(soon[0] + 4 * k + 32)
                prefetch(soon[1] + 4 * k + 32)
                prefetch(soon[2] + 4 * k + 32)
                prefetch(soon[3] + 4 * k + 32)
                w, gradient = load(word, k), load(word_gradient, k)
                gradient = _step_context(a, k, w, fa, gradient)
                gradient = _step_context(b, k, w, fb, gradient)
                gradient = _step_context(c, k, w, fc, gradient)
                store(word_gradient, k, _step_context(d, k, w, fd, gradient))

        # Step the word.
        squares = zero
        for k in range(0, span, LANES):
            squares = squares + load(word_gradient, k) * load(word_gradient, k)
        bias, vector_sum, bias_sum = np.uint64(span + BIAS), np.uint64(span + VECTOR_SUM), np.uint64(span + BIAS_SUM)
        words[row, vector_sum] += total(squares) * np.float32(NORM_SCALE)
        words[row, bias_sum] += total(g) * total(g)
        words[row, bias] -= rate * total(g) / np.sqrt(words[row, bias_sum])
        divisor = max(np.sqrt(words[row, vector_sum]), total(squares) * brake / (group_loss + np.float32(TINY)))
        step = fill(words[row, np.uint64(span + STEP_SCALE)] * rate / divisor)
        kept = maximum(one - step * fill(total(weights) * shrinkage), zero)
        for k in range(0, span, LANES):
            store(word, k, load(word, k) * kept - step * load(word_gradient, k))
            store(word_gradient, k, zero)
    return loss + float(scratch[0] * 0)  # Numba would free `scratch` after its last mention


@compiled
def _factors(factors: int, lane: int) -> tuple[Any, Any, Any]:
    return load_one(factors, lane), load_one(factors, LANES + lane), load_one(factors, 2 * LANES + lane)


@compiled
def _step_context(context: int, k: int, w: Any, factors: Any, word_gradient: Any) -> Any:
    g, step, kept = factors
    c = load(context, k)
    store(context, k, c * kept - step * w)
    return word_gradient + g * c


@compiled
def pull(words: np.ndarray, contexts: np.ndarray, anchors: np.ndarray, strength: np.float32) -> None:
    """See `Backend.pull`."""
    span = anchors.shape[1]
    for row in range(len(anchors)):
        anchored = False
        for k in range(span):
            anchored |= anchors[row, k] != 0
        if anchored:
            word_step = strength * words[row, span + STEP_SCALE] / np.sqrt(words[row, span + VECTOR_SUM])
            context_step = strength * contexts[row, span + STEP_SCALE] / np.sqrt(contexts[row, span + VECTOR_SUM])
            damping = np.float32(1) / (np.float32(1) + word_step + context_step)
            for k in range(span):
                w, c = words[row, k], contexts[row, k]
                gap = (w + c - anchors[row, k]) * damping
                words[row, k], contexts[row, k] = w - word_step * gap, c - context_step * gap
