"""What must stay in memory while a model trains. Counts and cells can wait on disk, so are left out."""

from . import postprocessing, subwords
from ._runtime.resources import Resources
from .embeddings import Embeddings
from .settings import Settings
from .training.layout import row_width

_WORD_BYTES = 200  # a string and its entries in a list and a dict or two


def estimate(words: int, like: Embeddings, settings: Settings) -> dict[str, int]:
    """Bytes for so many words."""
    parameters, size = like.parameters, like.parameters.vector_size
    tables = 3 * len(parameters.vectors)  # the parameters before training, during it and after it
    if like.pretrained is not None or parameters.anchors is not None:
        tables += 4  # the anchors and their trial
    return {
        "vocab": words * _WORD_BYTES,
        "vectors": words * size * 4,
        "weights": tables * words * row_width(size) * 4 + postprocessing.bytes_needed(words, size, settings),
        "ngrams": subwords.bytes_needed(words, settings),
    }


def reserve(resources: Resources, words: int, like: Embeddings, settings: Settings) -> None:
    """Make `resources` follow the settings and leave room for so many words, or raise MemoryError."""
    needed = sum(estimate(words, like, settings).values())
    resources.configure(settings.threads, settings.memory_bytes, settings.scratch_dir, reserved=needed)
    like.threads = resources.threads
    if needed > resources.limit:
        raise MemoryError(
            f"the weights of {words:,} words at {like.parameters.vector_size} dimensions need {needed / 1e6:,.1f} MB, "
            f"but memory_limit is {resources.limit / 1e6:,.1f} MB; raise it or min_count, or lower vector_size "
            "or max_final_vocab, or with subwords bucket"
        )
