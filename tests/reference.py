"""GloVe written slowly and plainly, in float64. It shares no code with the package."""

import math
from collections import Counter, defaultdict

import numpy as np


def count(documents, words, window, symmetric=True, distance_weighting=True, repeat_weight=1.0):
    """The dense matrix. Unknown words are removed first; X[earlier, later] gains 1/distance."""
    rows = {word: row for row, word in enumerate(words)}
    matrix = np.zeros((len(words), len(words)))
    for document in documents:
        ids = [rows[word] for word in document if word in rows]
        found = defaultdict(list)
        for later in range(len(ids)):
            for earlier in range(max(later - window, 0), later):
                weight = 1 / (later - earlier) if distance_weighting else 1
                found[ids[earlier], ids[later]].append(weight)
                if symmetric:
                    found[ids[later], ids[earlier]].append(weight)
        for cell, weights in found.items():
            matrix[cell] += max(weights) + repeat_weight * (sum(weights) - max(weights))
    return matrix


def weight(x, x_max, exponent):
    return min(1.0, (x / x_max) ** exponent)


def loss(matrix, word_vectors, context_vectors, word_biases, context_biases, x_max, exponent):
    """The paper's equation 8, halved and averaged over the nonzero cells."""
    terms = [
        weight(matrix[i, j], x_max, exponent)
        * (word_vectors[i] @ context_vectors[j] + word_biases[i] + context_biases[j] - math.log(matrix[i, j])) ** 2
        for i, j in zip(*np.nonzero(matrix), strict=True)
    ]
    return sum(terms) / len(terms) / 2


class Row:
    """One word or context: its vector and bias, AdaGrad's two sums, and its share of each step."""

    def __init__(self, vector, bias=0.0, vector_sum=1.0, bias_sum=1.0, lock=1.0):
        self.vector = np.array(vector, np.float64)
        self.bias, self.vector_sum, self.bias_sum, self.lock = map(float, (bias, vector_sum, bias_sum, lock))


def step(groups, rate, shrinkage):
    """One AdaGrad step on a batch of (word, [(context, target, weight), ...]). Returns the sum of weight * error**2."""
    gradients, total = [], 0.0  # of (row, vector gradient, bias gradient, weight, loss)
    for word, cells in groups:
        of_word = [np.zeros_like(word.vector), 0.0, 0.0, 0.0]
        for context, target, f in cells:
            error = word.vector @ context.vector + word.bias + context.bias - target
            gradients.append((context, f * error * word.vector, f * error, f, f * error**2))
            of_word = [
                a + b for a, b in zip(of_word, (f * error * context.vector, f * error, f, f * error**2), strict=True)
            ]
        gradients.append((word, *of_word))
        total += of_word[3]

    for row, gradient, bias_gradient, *_ in gradients:
        row.vector_sum += gradient @ gradient / 100
        row.bias_sum += bias_gradient**2
    changes = Counter()
    for row, gradient, bias_gradient, f, squared_error in gradients:
        size = rate / math.sqrt(row.vector_sum)
        if gradient.any():
            size = min(size, 0.5 * squared_error / (gradient @ gradient))
        size *= row.lock
        changes[row] += size * gradient
        row.vector = row.vector * max(1 - size * f * shrinkage, 0)
        row.bias -= rate * bias_gradient / math.sqrt(row.bias_sum)
    for row, change in changes.items():
        row.vector = row.vector - change
    return total


def pull(word, context, anchor, strength):
    """The implicit step on strength * |w + c - anchor|**2 / 2: the gradient is taken where the step ends."""
    sizes = [strength * row.lock / math.sqrt(row.vector_sum) for row in (word, context)]
    system = np.eye(2) + np.outer(sizes, [1, 1])
    word.vector, context.vector = np.linalg.solve(system, [word.vector, context.vector] + np.outer(sizes, anchor))
