"""The corpus and the model that a result was computed from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yearbert.storage.records import ModelManifest
from yearbert.text.periods import Period

UNLEARNED_MODEL_WARNING = (
    "The model learned no more than word frequencies, so its results mean nothing yet. "
    "Train for longer, or on more text."
)


@dataclass(frozen=True)
class ModelSummary:
    """A study's model: its directory and its manifest."""

    directory: Path
    manifest: ModelManifest

    def to_json(self) -> dict[str, Any]:
        """Return the `model` object of `info` and of a figure's JSON file."""
        manifest = self.manifest
        return {
            "path": str(self.directory),
            "size": manifest.size,
            "seed": manifest.seed,
            "tokens_seen": manifest.tokens_seen,
            "origin": manifest.base_model,
            "parameters": manifest.parameter_count,
            "hardware": manifest.device_description,
            "seconds": manifest.training_seconds,
            "held_out_loss": manifest.held_out_loss,
            "frequency_loss": manifest.unigram_loss,
            "undated_loss": manifest.undated_loss,
            "learned": manifest.has_learned,
            "grounded_terms": len(manifest.grounded_terms),
        }


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The input of a result.

    Attributes:
        year_range: The first and last year of the text that was analysed.
        filter_labels: The sources and states that the text was restricted to.
        is_filtered: Whether any filter, of years too, left out some text.
        model: The model, if the result depends on it.
    """

    corpus_name: str
    fingerprint: str
    year_range: Period
    filter_labels: tuple[str, ...]
    is_filtered: bool
    model: ModelSummary | None

    def to_json(self) -> dict[str, Any]:
        """Return the keys that the JSON file of every figure has."""
        return {
            "corpus": self.corpus_name,
            "fingerprint": self.fingerprint,
            "years": list(self.year_range),
            "within": list(self.filter_labels),
            "restricted": self.is_filtered,
            "model": self.model.to_json() if self.model else None,
        }
