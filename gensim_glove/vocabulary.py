"""Stage 2: a tally of words -> the words that get rows, by Word2Vec's rules."""

import logging
from collections.abc import Collection, Iterable, KeysView, Mapping, Set
from dataclasses import dataclass, field
from itertools import islice, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import keep_vocab_item

from ._runtime.hashing import Numbering
from .corpus import TrimRule, WordsById
from .corpus.bags import words_by_id
from .corpus.lists import hash_tokens
from .corpus.signature import Signature
from .corpus.tally import Tally
from .corpus.tokens import Token, is_integer_type, plain_token
from .settings import Settings

logger = logging.getLogger(__name__)

#: The words of a matrix's rows: in order, or as a mapping from words to row numbers or from row numbers to words.
type Keys = Iterable[Token] | Mapping[Token, int] | Mapping[int, Token]

_SAMPLE_FLOOR = 1000  # no word this rare is subsampled, which keeps small corpora exact
# In a small corpus, the luck of subsampling is much of what two seeds differ by. See benchmarks/small.py.
_SMALL_FLOOR, _SMALL_TOKENS = 20_000, 10**6  # the floor for up to so many tokens; it then falls as their square
_SAMPLE_ABOVE_MEDIAN = 4  # subsampling all words alike would only lose evidence
_LONGEST_WORD = 12  # characters; in no language are most words longer


class NoWordsError(ValueError, RuntimeError):
    """There are no words to train. Word2Vec raises RuntimeError here, and scripts catch it."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The words that have rows."""

    keys: list[Token]  # of each row
    counts: np.ndarray  # of each row's word
    rows: Mapping[Token, int]  # of each token; a user may have given a row a second name

    @classmethod
    def from_counts(cls, counts: Mapping[Token, int]) -> Self:
        """Rows in the order of `counts`."""
        rows = dict(zip(counts, range(len(counts)), strict=True))
        return cls(list(counts), np.fromiter(counts.values(), np.int64, len(counts)), rows)

    @classmethod
    def of(cls, wv: KeyedVectors) -> Self:
        """A checked copy of the words of `wv`, which a script may have edited. Words without a count get 1."""
        keys, rows = list(wv.index_to_key), dict(wv.key_to_index)
        numbers = np.array(list(rows.values()))
        if len(rows) and (numbers.dtype.kind not in "iu" or numbers.min() < 0 or numbers.max() >= len(keys)):
            raise ValueError(f"wv.key_to_index must give each word one of the {len(keys)} rows of wv.index_to_key")
        counts = np.ones(len(keys), np.int64)
        known = wv.expandos.get("count", counts)[: len(keys)]
        counts[: len(known)] = known
        return cls(keys, counts, rows)

    def __len__(self) -> int:
        return len(self.keys)

    def word_counts(self) -> dict[Token, int]:
        """Each word with its count, in row order."""
        counts = dict(zip(self.keys, self.counts.tolist(), strict=True))
        if len(counts) < len(self):
            checked_keys(self.keys)
        return counts

    def frequencies_in(self, tally: Mapping[Token, int]) -> np.ndarray:
        """How often each row's word occurs in a tally."""
        frequencies, words = np.zeros(len(self) + 1, np.int64), min(tally, self.rows, key=len)
        rows = np.fromiter(map(self.rows.get, words, repeat(-1)), np.int64, len(words))
        np.add.at(frequencies, rows, np.fromiter(map(tally.get, words, repeat(0)), np.int64, len(words)))
        return frequencies[:-1]

    def extended(self, tally: Mapping[Token, int], chosen: Mapping[Token, int]) -> "Vocabulary":
        """With the counts of `tally` added, and rows at the end for the `chosen` words that have none."""
        new = {word: count for word, count in chosen.items() if word not in self.rows}
        counts = np.concatenate([self.counts + self.frequencies_in(tally), np.array(list(new.values()), np.int64)])
        rows = dict(self.rows) | {word: row for row, word in enumerate(new, len(self))}
        return Vocabulary([*self.keys, *new], counts, rows)


@dataclass(frozen=True, eq=False)
class RunningTally:
    """How often each word has occurred over all batches, so that it can join once that reaches `min_count`.

    Words are known by their hashes, so that a saved model does not spell those that it dropped.
    """

    hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    totals: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    batches: Mapping[int, int] = field(default_factory=dict)  # see `Signature.look_up`

    @classmethod
    def of(cls, tally: Tally, signature: Signature) -> Self:
        """For a first batch. It takes no step of Python for each word."""
        return cls(tally.hashes.copy(), tally.totals.copy(), signature.added_to({}, 1))

    def including(self, batch: Mapping[Token, int], signature: Signature) -> tuple["RunningTally", dict[Token, int]]:
        """The tally after a batch, and the totals of that batch's words. A repeated batch adds nothing."""
        numbering = Numbering()
        numbering.add(self.hashes)
        numbers, counts = numbering.add(hash_tokens(list(batch))), np.array(list(batch.values()), np.int64)
        totals = np.pad(self.totals, (0, len(numbering) - len(self.totals)))
        totals[numbers] = (np.maximum if signature.look_up(self.batches) else np.add)(totals[numbers], counts)
        after = RunningTally(numbering.keys.copy(), totals, signature.added_to(self.batches, 1))
        return after, dict(zip(batch, totals[numbers].tolist(), strict=True))


class Selection(NamedTuple):
    """The words chosen from a tally."""

    counts: dict[Token, int]  # in row order
    min_count: int  # as raised by max_final_vocab


def default_min_count(min_count: int | None, dictionary: WordsById | None) -> int:
    """`min_count` if it is given. A dictionary has been filtered already, so by default all its words are kept."""
    if min_count is not None:
        return min_count
    return Settings.min_count if dictionary is None else 1


def candidates(tally: Tally, min_count: int, trim_rule: TrimRule | None) -> dict[Token, int]:
    """The counts that `select_words` and `check_selection` need. Most words are too rare to be worth a string."""
    is_enough = trim_rule is None and (tally.totals >= min_count).any()
    return tally.counts(at_least=min_count if is_enough else 1)


def select_words(
    tally: Mapping[Token, int], settings: Settings, dictionary: WordsById | None, trim_rule: TrimRule | None
) -> Selection:
    """The words, of `dictionary` if there is one, that pass `min_count`, `max_final_vocab` and `trim_rule`."""
    floor = settings.min_count
    if dictionary is not None:
        allowed = set(words_by_id(dictionary).values())
        tally = {word: count for word, count in tally.items() if word in allowed}
    if settings.max_final_vocab and len(tally) > settings.max_final_vocab:
        floor = max(floor, sorted(tally.values(), reverse=True)[settings.max_final_vocab] + 1)
    words, counts = np.fromiter(tally, object, len(tally)), np.array(list(tally.values()))
    if trim_rule is None:
        places = np.flatnonzero(counts >= floor)
    else:
        places = np.flatnonzero([keep_vocab_item(word, count, floor, trim_rule) for word, count in tally.items()])
    if settings.sorted_vocab:
        places = places[np.argsort(counts[places], kind="stable")[::-1]]
    kept = dict(zip(words[places].tolist(), counts[places].tolist(), strict=True))
    logger.info("effective_min_count=%i retains %i unique words", floor, len(kept))
    return Selection(kept, floor)


def choose_words(
    tally: Tally, settings: Settings, dictionary: WordsById | None = None, trim_rule: TrimRule | None = None
) -> Vocabulary:
    """The vocabulary of one text, or NoWordsError."""
    counts = candidates(tally, settings.min_count, trim_rule)
    selection = select_words(counts, settings, dictionary, trim_rule)
    check_selection(selection, counts)
    return Vocabulary.from_counts(selection.counts)


def check_selection(selection: Selection, tally: Mapping[Token, int]) -> None:
    """Raise NoWordsError, saying why, if no word was chosen."""
    if selection.counts:
        return
    if not tally:
        raise NoWordsError(
            "the corpus is empty; if it is a generator, check that it has not been read already. "
            "Or all its cells are missing, or tokenize=True has dropped all of it, as it does digits"
        )
    floor, most = selection.min_count, max(tally.values())
    if most < floor:
        raise NoWordsError(f"no word occurs min_count={floor} times (the commonest occurs {most}); {_advice(tally)}")
    problem = f"the dictionary or trim_rule leaves no word that passes min_count={floor}"
    if not any(isinstance(word, str) for word in tally):
        problem += "; integer tokens are words, not ids in a dictionary"
    raise NoWordsError(problem)


def _advice(tally: Mapping[Token, int]) -> str:
    """The likely reason why all words are rare."""
    words = [word for word in islice(tally, 1000) if isinstance(word, str)]
    if 2 * sum(len(word) > _LONGEST_WORD or " " in word or "," in word.strip(",") for word in words) <= len(words):
        return "lower min_count or add text"
    return (
        f"tokens such as {max(words, key=len)[:40]!r} look like text that was never split into words, so pass "
        "tokenize=True, or a function that splits it"
    )


def report_selection(selection: Selection, tally: Mapping[Token, int], settings: Settings) -> dict[str, int]:
    """The figures that Word2Vec's `prepare_vocab` returns."""
    counts = np.array(list(selection.counts.values()), np.int64)
    keep = keep_chances(counts, settings)
    return {
        "drop_unique": len(tally) - len(counts),
        "retain_total": int(counts.sum()),
        "num_retained_words": len(counts),
        "downsample_unique": int(np.count_nonzero(keep < 1)),
        "downsample_total": kept_tokens(keep, counts),
    }


def keep_chances(counts: np.ndarray, settings: Settings) -> np.ndarray:
    """Each word's chance of surviving subsampling. As in Word2Vec, a `sample` of 1 or more is itself a count."""
    if not settings.sample or not counts.any():
        return np.ones(len(counts))
    threshold = max(settings.sample * counts.sum() if settings.sample < 1 else settings.sample, _SAMPLE_FLOOR)
    if settings.adaptive:
        threshold = max(threshold, _SAMPLE_ABOVE_MEDIAN * np.median(counts[counts > 0]))
    if settings.adaptive and settings.sample < 1:
        threshold = max(threshold, _SMALL_FLOOR * min(_SMALL_TOKENS / counts.sum(), 1) ** 2)
    return np.asarray(np.minimum(1.0, np.sqrt(threshold / np.maximum(counts, 1))))


def kept_tokens(keep: np.ndarray, counts: np.ndarray) -> int:
    """How many tokens should survive subsampling."""
    return int((keep * counts).sum())  # BLAS would wake its threads, which then spin for a tenth of a second


def checked_keys(keys: Iterable[object]) -> list[Token]:
    """`keys` as Python's own strings and integers. Raises unless they are distinct."""
    seen: dict[Token, None] = {}
    for key in (plain_token(key, "keys") for key in keys):
        if key in seen:
            raise ValueError(f"the key {key!r} appears twice; give each row its own key")
        seen[key] = None
    return list(seen)


def checked_counts(counts: Mapping[Token, int]) -> dict[Token, int]:
    """A copy of a user's word counts, with `checked_keys`."""
    return dict(zip(checked_keys(counts), counts.values(), strict=True))


def keys_in_order(keys: Keys) -> list[Token]:
    """The word of each row, however the user gave them."""
    rows = getattr(keys, "mapping", None) if isinstance(keys, KeysView) else None
    if rows and _are_row_numbers(rows.values()):
        return checked_keys(sorted(keys, key=rows.__getitem__))  # vocabulary_.keys() is not in row order either
    if isinstance(keys, Set) and not isinstance(keys, KeysView):
        raise TypeError("keys is a set, which has no order; pass a list with the word of each row")
    return checked_keys(_keys_of_mapping(keys) if isinstance(keys, Mapping) else keys)


def _keys_of_mapping(mapping: Mapping[Any, Any]) -> list[Any]:
    if _are_row_numbers(mapping.keys()):
        if all(is_integer_type(type(value)) for value in mapping.values()) and list(mapping) != list(mapping.values()):
            raise ValueError(
                "keys maps integers to integers, so either side could be the words; "
                "pass a list with the word of each row, such as wv.index_to_key or list(counts.words)"
            )
        return [mapping[row] for row in range(len(mapping))]
    if _are_row_numbers(mapping.values()):
        return sorted(mapping, key=mapping.__getitem__)

    # The values may be frequencies, as in Counts.words. They could not be row numbers if any repeat.
    values = np.array(list(mapping.values()))
    if values.dtype.kind in "iuf" and (values >= 1).all():
        steps = np.diff(values)
        counted_from_one = _are_row_numbers(values - 1)
        if len(np.unique(values)) < len(values) or (steps > 0).all() or ((steps < 0).all() and not counted_from_one):
            return list(mapping)
    raise ValueError(
        f"keys is a mapping, but does not number its words from 0 to {len(mapping) - 1}; "
        "pass a list with the word of each row"
    )


def _are_row_numbers(numbers: Collection[Any]) -> bool:
    return all(isinstance(n, int | np.integer) for n in numbers) and sorted(numbers) == list(range(len(numbers)))
