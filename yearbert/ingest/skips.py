"""A report of the input records that did not become documents."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class SkipReport:
    """Counts skipped records.

    Attributes:
        counts: The number of skipped records, by reason.
        first_locations: The file and line of the first of them, by reason.
    """

    counts: Counter[str] = field(default_factory=Counter)
    first_locations: dict[str, str] = field(default_factory=dict)

    def add(self, reason: str, location: str) -> None:
        """Count one record at `location` that was skipped for `reason`."""
        self.counts[reason] += 1
        self.first_locations.setdefault(reason, location)

    def __str__(self) -> str:
        return "; ".join(
            f"{reason}: {count:,} (first at {self.first_locations[reason]})"
            for reason, count in self.counts.items()
        )
