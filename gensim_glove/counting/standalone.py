"""Counting without a model."""

from typing import TYPE_CHECKING

from .._runtime.files import PathLike
from .._runtime.resources import Resources
from ..cooccurrence import Counts
from ..corpus import Corpus, CorpusFile, TrimRule, WordsById
from ..corpus.bags import check_dictionary
from ..settings import Settings, Tokenizer, document_settings, seed_or_random
from ..vocabulary import choose_words, default_min_count
from .texts import count_texts, read_text

if TYPE_CHECKING:
    from distributed import Client


def count_cooccurrence(
    sentences: Corpus | None = None,
    corpus_file: CorpusFile | None = None,
    *,
    window: int = Settings.window,
    min_count: int | None = None,
    dictionary: WordsById | None = None,
    trim_rule: TrimRule | None = None,
    client: "Client | None" = None,
    max_vocab_size: int | None = Settings.max_vocab_size,
    max_final_vocab: int | None = Settings.max_final_vocab,
    sorted_vocab: bool = Settings.sorted_vocab,
    symmetric: bool = Settings.symmetric,
    distance_weighting: bool = Settings.distance_weighting,
    sample: float | None = Settings.sample,
    repeat_weight: float = Settings.repeat_weight,
    adaptive: bool = Settings.adaptive,
    word_order: float = Settings.word_order,
    seed: int | None = Settings.seed,
    column: str | int | None = Settings.column,
    lowercase: bool = Settings.lowercase,
    tokenize: bool | Tokenizer = Settings.tokenize,
    ordered: bool = Settings.ordered,
    encoding: str = Settings.encoding,
    workers: int | None = Settings.workers,
    memory_limit: int | str | None = Settings.memory_limit,
    scratch_dir: PathLike | None = Settings.scratch_dir,
) -> Counts:
    """Choose the words of a corpus and count how they co-occur, exactly as `Glove` would.

    1. Words outside the vocabulary are removed, so in `a UNKNOWN b` the distance is 1.
    2. Each pair up to `window` apart adds 1/distance, or 1 with `distance_weighting=False`, to `X[earlier, later]`.
    3. With `symmetric=True` it adds the same to `X[later, earlier]`, so the diagonal gains twice.

    With `sample=0` that is all, as in the paper and Stanford's `cooccur`. By default, if any word is frequent enough to
    be subsampled, frequent tokens are dropped before step 2 and repeated pairs are discounted.

    Parameters
    ----------
    sentences, corpus_file, dictionary, trim_rule, client
        As for `Glove`.
    {settings}

    Returns
    -------
    Counts
        To inspect, to save, or to train on with `Glove.from_cooccurrence`.

    Examples
    --------
    >>> counts = count_cooccurrence([["ice", "is", "cold"], ["ice", "is", "solid"]], window=1, min_count=2)
    >>> counts.words, counts.matrix.toarray().tolist()
    ({'is': 2, 'ice': 2}, [[0.0, 2.0], [2.0, 0.0]])
    """
    check_dictionary(dictionary)
    min_count, seed = default_min_count(min_count, dictionary), seed_or_random(seed)
    settings = Settings.of(locals())
    resources = Resources().configure(settings.threads, settings.memory_bytes, settings.scratch_dir)
    text = read_text(sentences, corpus_file, settings, resources, dictionary, trim_rule, client)
    return count_texts([text], choose_words(text.tally, settings, dictionary, trim_rule), settings, resources)


document_settings(count_cooccurrence, in_full=False)
