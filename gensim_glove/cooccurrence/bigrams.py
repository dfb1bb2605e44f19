"""The shape of the second matrix: how often each common word comes directly before or after each word.

Column 2r counts word r before the row's word, and column 2r + 1 after it. The common words are the first rows, so
that a vocabulary which grows only adds columns.
"""

from ..corpus.tokens import Token

COMMON_WORDS = 1000  # enough for a language's function words; saved counts depend on it


def bigram_shape(words: int) -> tuple[int, int]:
    """Rows and columns for a vocabulary of this size."""
    return words, 2 * min(words, COMMON_WORDS)


def bigram_keys(words: list[Token]) -> list[str]:
    """The keys of the columns, where an underscore stands for the row's word."""
    return [key for word in words[:COMMON_WORDS] for key in (f"{word} _", f"_ {word}")]
