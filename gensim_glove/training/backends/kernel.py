"""The optimiser's step, compiled for the CPU. Addresses are raw, to keep the loops in registers.

With g = weight * error, a context has gradient g * w and the word has the sum of g * c. A gradient joins its AdaGrad
sum before the step, and MAX_GAIN shortens steps that would overshoot.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.compiling import compiled, inlined
from ..._runtime.simd import (
    LANES,
    WIDE,
    add_to_columns,
    fill,
    fold,
    load,
    load_columns,
    load_one,
    load_short_floats,
    load_shorts,
    maximum,
    prefetch,
    sqrt,
    store,
    store_first,
    total,
    totals,
    wide_zeros,
)
from ..cells import DRAWN, GROUP, TARGET_STEP, TINY
from ..layout import BIAS, BIAS_SUM, STEP_SCALE, VECTOR_SUM
from .interface import MAX_GAIN, NORM_SCALE

#: Up to so many groups of one word share its step, so that their roots and divisions need not wait for each other.
RUN = 4

_AHEAD = 4  # groups between the fetching of a context and its use
_RING = RUN + _AHEAD  # groups whose contexts' addresses are at hand
_GROUP_BYTES = GROUP.itemsize
_TARGETS, _WEIGHTS = 1 + LANES, 1 + 2 * LANES  # offsets in a group
_G, _STEP, _KEPT, _FACTORS = range(0, 4 * LANES, LANES)  # offsets of what a group's contexts are stepped by

unsigned = np.uint64  # as an index, it spares Numba's test for negative ones


class _Step(NamedTuple):
    span: int  # where a row's scalars start
    rate: np.float32
    shrinkage: np.float32


def fit_groups(
    groups: np.ndarray,
    words: np.ndarray,
    contexts: np.ndarray,
    draws: np.ndarray,
    salt: int,
    span: int,
    rate: float,
    shrinkage: float,
) -> float:
    """Take an AdaGrad step for each run of groups in turn, and return the sum of weight * error**2.

    `salt` chooses the first line of random columns.
    """
    scratch, ring = (
        np.zeros(2 * WIDE + span + RUN * _FACTORS, np.float32),
        np.full((_RING, LANES), contexts.ctypes.data),
    )
    return float(fit_in_scratch(groups, words, contexts, draws, salt, span, rate, shrinkage, scratch, ring))


@compiled
def fit_in_scratch(
    groups: np.ndarray,
    words: np.ndarray,
    contexts: np.ndarray,
    draws: np.ndarray,
    salt: int,
    span: int,
    rate: float,
    shrinkage: float,
    scratch: np.ndarray,
    ring: np.ndarray,
) -> float:
    step, stride = _Step(span, np.float32(rate), np.float32(shrinkage)), words.strides[0]
    word_base, context_base = np.int64(words.ctypes.data), np.int64(contexts.ctypes.data)
    word_gradient = (np.int64(scratch.ctypes.data) + 63) & -64
    factors = word_gradient + 4 * span
    line, last, resolved, loss = salt % len(draws), 0, 0, 0.0

    while last < len(groups):
        first, row = last, groups[unsigned(last)].row
        while last < min(first + RUN, len(groups)) and groups[unsigned(last)].row == row:
            last += 1
        while resolved < min(last + _AHEAD, len(groups)):
            for lane in range(LANES):
                column, drawn = groups[unsigned(resolved)].columns[lane], draws[unsigned(line), lane]
                address = context_base + stride * np.int64(drawn if column == DRAWN else column)
                ring[unsigned(resolved) % unsigned(_RING), lane] = address
            line, resolved = line + 1 if line + 1 < len(draws) else 0, resolved + 1

        word = word_base + stride * np.int64(row)
        word_square = _square(word, span)
        for n in range(first, last):
            eight = _eight(ring, n)
            dots = totals(_products(word, eight[:4], span) + _products(word, eight[4:], span))
            store(factors, _FACTORS * (n - first), dots)
        gs = losses = weights = fill(np.float32(0))
        for n in range(first, last):
            group, own = np.int64(groups.ctypes.data) + _GROUP_BYTES * n, factors + 4 * _FACTORS * (n - first)
            weight, error = _size_steps(group, word, word_square, _eight(ring, n), own, step)
            gs, losses, weights = gs + weight * error, losses + weight * error * error, weights + weight
        for n in range(first, last):
            eight, soon, own = _eight(ring, n), _eight(ring, n + _AHEAD), factors + 4 * _FACTORS * (n - first)
            _step_four(eight[:4], soon[:4], own, word, word_gradient, span)
            _step_four(eight[4:], soon[4:], own + 16, word, word_gradient, span)

        word_soon = word_base + stride * np.int64(groups[unsigned(min(last + RUN, len(groups) - 1))].row)
        _step_word(word, word_soon, word_gradient, total(gs), total(losses), total(weights), step)
        loss += total(losses)
    return loss


@inlined
def _eight(ring: np.ndarray, group: int) -> tuple[int, ...]:
    n = unsigned(group) % unsigned(_RING)
    return ring[n, 0], ring[n, 1], ring[n, 2], ring[n, 3], ring[n, 4], ring[n, 5], ring[n, 6], ring[n, 7]


@inlined
def _square(vector: int, span: int) -> Any:
    wide, rest = wide_zeros(), fill(np.float32(0))
    for k in range(0, span - LANES, WIDE):
        wide = wide + load(wide, vector, k) * load(wide, vector, k)
    if span % WIDE:
        rest = load(rest, vector, span - LANES) * load(rest, vector, span - LANES)
    return total(fold(wide) + rest)


@inlined
def _products(word: int, four: Any, span: int) -> tuple[Any, ...]:
    """For four contexts, vectors that sum to their dot products with the word."""
    wide = wide_zeros(), wide_zeros(), wide_zeros(), wide_zeros()
    for k in range(0, span - LANES, WIDE):
        wide = _add_products(wide, word, four, k)
    sums = fold(wide[0]), fold(wide[1]), fold(wide[2]), fold(wide[3])
    return _add_products(sums, word, four, span - LANES) if span % WIDE else sums


@inlined
def _add_products(sums: Any, word: int, four: Any, k: int) -> Any:
    a, b, c, d = sums
    w = load(a, word, k)
    return (
        a + w * load(w, four[0], k),
        b + w * load(w, four[1], k),
        c + w * load(w, four[2], k),
        d + w * load(w, four[3], k),
    )


@inlined
def _size_steps(group: int, word: int, word_square: Any, eight: Any, factors: int, step: _Step) -> tuple[Any, Any]:
    """Update eight contexts' sums and biases, and put their factors in place of the dot products.

    Return their weights and errors.
    """
    span, rate, shrinkage = step
    biases, vector_sums, bias_sums, scales = load_columns(eight, span)
    targets, weights = load_shorts(group, _TARGETS) * fill(np.float32(TARGET_STEP)), load_short_floats(group, _WEIGHTS)
    errors = load(biases, factors, 0) + (biases + load_one(biases, word, span + BIAS) - targets)
    g = weights * errors

    # Added, not stored: a random column may be one of the group's counted ones.
    norms, zero = g * g * fill(word_square * np.float32(NORM_SCALE)), fill(np.float32(0))
    add_to_columns(eight, span, fill(-rate) * g / sqrt(bias_sums + g * g), norms, g * g, zero)
    least_divisors = weights * fill(word_square * rate / np.float32(MAX_GAIN))
    steps = scales * fill(rate) / maximum(sqrt(vector_sums + norms), least_divisors)
    store(factors, _G, g)
    store(factors, _STEP, steps * g)
    store(factors, _KEPT, maximum(fill(np.float32(1)) - steps * weights * fill(shrinkage), zero))
    return weights, errors


@inlined
def _step_four(contexts: Any, soon: Any, factors: int, word: int, word_gradient: int, span: int) -> None:
    """Step contexts, and gather the word's gradient. The factors of four just fill AVX2's registers."""
    wide, narrow = _factors(wide_zeros(), factors), fill(np.float32(0))
    for k in range(0, span - LANES, WIDE):
        _prefetch(soon, k)
        _step_part(contexts, wide, word, word_gradient, k)
    _prefetch(soon, span)
    if span % WIDE:
        _step_part(contexts, _factors(narrow, factors), word, word_gradient, span - LANES)


@inlined
def _prefetch(four: Any, k: int) -> None:
    prefetch(four[0] + 4 * k)
    prefetch(four[1] + 4 * k)
    prefetch(four[2] + 4 * k)
    prefetch(four[3] + 4 * k)


@inlined
def _factors(like: Any, first: int) -> Any:
    return _of_one(like, first), _of_one(like, first + 4), _of_one(like, first + 8), _of_one(like, first + 12)


@inlined
def _of_one(like: Any, factors: int) -> tuple[Any, Any, Any]:
    return load_one(like, factors, _G), load_one(like, factors, _STEP), load_one(like, factors, _KEPT)


@inlined
def _step_part(contexts: Any, factors: Any, word: int, word_gradient: int, k: int) -> None:
    like = factors[0][0]
    w, gradient = load(like, word, k), load(like, word_gradient, k)
    gradient = _step_context(contexts[0], k, w, factors[0], gradient)
    gradient = _step_context(contexts[1], k, w, factors[1], gradient)
    gradient = _step_context(contexts[2], k, w, factors[2], gradient)
    store(word_gradient, k, _step_context(contexts[3], k, w, factors[3], gradient))


@inlined
def _step_context(context: int, k: int, w: Any, factors: Any, word_gradient: Any) -> Any:
    g, step, kept = factors
    c = load(w, context, k)
    store(context, k, c * kept - step * w)
    return word_gradient + g * c


@inlined
def _step_word(word: int, soon: int, gradient: int, g: Any, loss: Any, weight: Any, step: _Step) -> None:
    """Step by the sums over a run's cells, and clear the gradient."""
    span, rate, shrinkage = step
    same = (word, word, word, word, word, word, word, word)
    bias, vector_sum, bias_sum, scale = load_columns(same, span)
    square, zero = _square(gradient, span), fill(np.float32(0))
    vector_sum, bias_sum = vector_sum + fill(square * np.float32(NORM_SCALE)), bias_sum + fill(g * g)
    store_first(word, span + BIAS, bias - fill(rate * g) / sqrt(bias_sum))
    store_first(word, span + VECTOR_SUM, vector_sum)
    store_first(word, span + BIAS_SUM, bias_sum)

    least_divisor = square * rate / np.float32(MAX_GAIN) / (loss + np.float32(TINY))
    size = scale * fill(rate) / maximum(sqrt(vector_sum), fill(least_divisor))
    kept = maximum(fill(np.float32(1)) - size * fill(weight * shrinkage), zero)
    for k in range(0, span, LANES):
        prefetch(soon + 4 * k + 32)
        store(word, k, load(zero, word, k) * kept - size * load(zero, gradient, k))
        store(gradient, k, zero)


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
