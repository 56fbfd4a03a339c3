"""The JSON records of a study: the manifest and the settings of each directory."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from yearbert.storage import schema
from yearbert.storage.atomic import resolve_committed_directory
from yearbert.storage.integrity import report_damage

# A model has learned if its held-out loss is below this fraction of the unigram loss.
MAX_LEARNED_LOSS_RATIO = 0.97


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """Describes the contents of one directory of a study.

    Attributes:
        fingerprint: Identifies the corpus that the directory holds, or was made from.
    """

    STORED_KEYS: ClassVar[Mapping[str, str]]

    fingerprint: str

    def write(self, directory: Path) -> None:
        """Write this manifest into `directory`."""
        _write_json(directory / schema.MANIFEST_FILE, schema.encode_fields(self, self.STORED_KEYS))

    @classmethod
    def read(cls, directory: Path) -> Self | None:
        """Return the manifest of `directory`, or None if the directory does not exist.

        Raises:
            DamagedFileError: The file is missing, is not JSON, or lacks a required key.
        """
        path = resolve_committed_directory(directory) / schema.MANIFEST_FILE
        if not path.parent.is_dir():
            return None
        with report_damage(path):
            stored = json.loads(path.read_bytes())
            return cls(**schema.decode_fields(stored, cls.STORED_KEYS))


@dataclass(frozen=True, kw_only=True)
class CorpusManifest(Manifest):
    """Describes `corpus/`.

    Attributes:
        word_counts_by_year: Keyed by the year as a string. Analyses use
            `CorpusView.word_counts_by_year`, which reads this only for a corpus of ngrams.
        skip_counts: The number of input records that were skipped, by reason.
        first_skip_locations: The file and line of the first of them, by reason.
        cleaning_counts: The number of corrections, by kind.
        parent_fingerprints: The corpus's fingerprints before text was added to it.
    """

    STORED_KEYS = schema.CORPUS_MANIFEST_KEYS

    name: str
    document_count: int
    excerpt_count: int
    word_counts_by_year: dict[str, int]
    skip_counts: dict[str, int]
    first_skip_locations: dict[str, str]
    cleaning_counts: dict[str, int] = field(default_factory=dict)
    has_ngrams: bool = False
    parent_fingerprints: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class CheckpointManifest(Manifest):
    """Describes `checkpoint/`.

    Attributes:
        size: The name of the model's size.
        base_model: The pretrained encoder that training started from, if any.
    """

    STORED_KEYS = schema.CHECKPOINT_MANIFEST_KEYS

    size: str
    seed: int
    tokens_seen: int
    base_model: str | None = None


@dataclass(frozen=True, kw_only=True)
class ModelManifest(CheckpointManifest):
    """Describes `model/`.

    Attributes:
        unigram_loss: The held-out loss of predicting by token frequency alone.
        grounded_terms: The terms whose prompts were verified to embed as their occurrences do.
        undated_loss: The held-out loss without the year prefix.
    """

    STORED_KEYS = schema.MODEL_MANIFEST_KEYS

    parameter_count: int
    device_description: str
    training_seconds: float
    held_out_loss: float
    unigram_loss: float
    grounded_terms: list[str]
    undated_loss: float | None = None

    @property
    def has_learned(self) -> bool:
        """Whether the model predicts held-out text better than token frequencies do."""
        return self.held_out_loss < MAX_LEARNED_LOSS_RATIO * self.unigram_loss


def write_settings(directory: Path, settings: Mapping[str, Any]) -> None:
    """Record the `settings` that made `directory`, for people to read."""
    _write_json(directory / schema.SETTINGS_FILE, settings)


def _write_json(path: Path, document: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(document, indent=1), encoding="utf-8")
