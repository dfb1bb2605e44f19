"""Stage 2: word counts -> the words that get vectors, by Word2Vec's rules."""

import logging
import math
from collections.abc import Container, Mapping

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import keep_vocab_item

from .corpus import TrimRule
from .settings import Settings

logger = logging.getLogger(__name__)

SAMPLE_FLOOR = 1000  # no word this rare is subsampled, which keeps small corpora exact
WORD_BYTES = 200  # a string and its entries in a list and a dict or two


class NoWordsError(ValueError, RuntimeError):
    """There are no words to train. Word2Vec raises RuntimeError here, and scripts catch it."""


def select_words(
    counts: Mapping[str, int],
    floor: int,
    settings: Settings,
    allowed: Container[str] | None,
    trim_rule: TrimRule | None,
) -> tuple[dict[str, int], int]:
    """The `allowed` words that pass `floor`, `max_final_vocab` and `trim_rule`, in row order; and the final floor."""
    if allowed is not None:
        counts = {word: count for word, count in counts.items() if word in allowed}
    if settings.max_final_vocab and len(counts) > settings.max_final_vocab:
        floor = max(floor, sorted(counts.values(), reverse=True)[settings.max_final_vocab] + 1)
    if trim_rule is None:
        kept = [word for word, count in counts.items() if count >= floor]
    else:
        kept = [word for word, count in counts.items() if keep_vocab_item(word, count, floor, trim_rule)]
    if settings.sorted_vocab:
        kept = sorted(kept, key=counts.__getitem__)[::-1]
    logger.info("effective_min_count=%i retains %i of %i unique words", floor, len(kept), len(counts))
    return {word: counts[word] for word in kept}, floor


def keep_chances(counts: np.ndarray, sample: float | None) -> np.ndarray:
    """sqrt(threshold / count), at most 1. As in Word2Vec, a `sample` of 1 or more is itself a count."""
    threshold = max(sample * counts.sum() if sample < 1 else sample, SAMPLE_FLOOR) if sample else math.inf
    return np.minimum(1.0, np.sqrt(threshold / np.maximum(counts, 1)))


def explain_empty(counts: Mapping[str, int], floor: int, has_dictionary: bool) -> NoWordsError:
    """Why no word of `counts` was kept."""
    if not counts:
        return NoWordsError("the corpus is empty; if it is a generator, check that it has not been read already")
    if (most := max(counts.values())) < floor:
        return NoWordsError(
            f"no word occurs min_count={floor} times (the commonest occurs {most}); lower min_count or add text"
        )
    return NoWordsError(
        f"{'the dictionary or ' * has_dictionary}trim_rule leaves no word that passes min_count={floor}"
    )


def word_counts(wv: KeyedVectors) -> dict[str, int]:
    """Each word of `wv` with its count, in row order. Words without a count get 1."""
    counts = wv.expandos.get("count", np.ones(len(wv), np.int64))
    return dict(zip(wv.index_to_key, counts.tolist(), strict=True))


def set_words(wv: KeyedVectors, counts: Mapping[str, int]) -> None:
    """Make these the keys and counts of `wv`, leaving its vectors to the caller."""
    known, wv.index_to_key = len(wv), list(counts)
    wv.key_to_index = {word: row for row, word in enumerate(counts)}
    wv.expandos["count"] = np.array(list(counts.values()), np.int64)
    wv.allocate_vecattrs()
    if 1 < len(wv.vectors_lockf) == known:  # one lock a word: new words must not inherit those of the first rows
        wv.vectors_lockf = np.pad(wv.vectors_lockf, (0, len(wv) - known), constant_values=1)


def check_keys(keys: list[str]) -> None:
    """Raise unless `keys` are distinct strings."""
    seen = set()
    for key in keys:
        if not isinstance(key, str):
            raise TypeError(f"keys must be strings, got {key!r}; convert them with str()")
        if key in seen:
            raise ValueError(f"the key {key!r} appears twice; give each row its own key")
        seen.add(key)
