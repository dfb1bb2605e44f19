"""The record of how a matrix was made."""

from dataclasses import dataclass, field
from typing import Any

from ..corpus.ledger import Ledger
from .waiting import Waiting


@dataclass(frozen=True)
class Origin:
    """The settings and the text behind some counts."""

    settings: dict[str, Any]  # those that decided them; none if they were supplied
    counted_tokens: int
    tokens: int  # including the rare and subsampled ones that were dropped
    is_raw: bool = True  # nothing was subsampled, as far as is known
    ledger: Ledger = field(default_factory=Ledger)
    waiting: Waiting = field(default_factory=Waiting)

    def followed_by(self, later: "Origin") -> "Origin":
        """The origin of a sum. The `later` ledger and waiting pairs already include these."""
        return Origin(
            later.settings,
            self.counted_tokens + later.counted_tokens,
            self.tokens + later.tokens,
            self.is_raw and later.is_raw,
            later.ledger,
            later.waiting,
        )
