"""The text that a model has taken words from, and has not counted yet."""

from dataclasses import dataclass

from ..corpus.signature import Signature
from .texts import AnyText


@dataclass(frozen=True)
class Pending:
    """What a `train` call without a corpus would count."""

    texts: tuple[AnyText, ...] = ()
    missing: tuple[int, ...] = ()  # the signatures of texts that were not saved; 0 for words that came without text

    def including(self, text: AnyText) -> "Pending":
        """With another text."""
        is_new = text.tally.tokens and not any(text is own for own in self.texts)
        return Pending((*self.texts, text), self.missing) if is_new else self

    def including_missing(self) -> "Pending":
        """With words whose text is unknown."""
        return Pending(self.texts, (*self.missing, Signature().ordered))

    def apart_from(self, corpus: AnyText, is_first: bool) -> "Pending":
        """What a corpus does not stand for: it stands for the texts that it is a part of, and those that it holds.

        A model's first corpus also stands for a single text that gave the vocabulary, whatever that was.
        """
        if is_first and len(self.texts) + len(self.missing) == 1:
            return Pending()
        signature, tally = corpus.signature.ordered, corpus.tally
        if signature in self.missing:
            return Pending(self.texts, tuple(each for each in self.missing if each != signature))
        for number, text in enumerate(self.texts):
            if text.signature == corpus.signature:
                return Pending(self.texts[:number] + self.texts[number + 1 :], self.missing)
        return Pending(
            tuple(text for text in self.texts if not (text.tally.includes(tally) or tally.includes(text.tally)))
        )

    def as_saved(self) -> "Pending":
        """Without the texts themselves."""
        return Pending((), self.missing + tuple(text.signature.ordered for text in self.texts))
