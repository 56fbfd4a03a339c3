"""The occurrence vectors that training computed, stored with the model as int8."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from yearbert.corpus.spans import Spans
from yearbert.storage import schema
from yearbert.storage.integrity import report_damage

# Both constants are part of the file format.
QUANTIZATION_SCALE = 20  # The noise has variance 1, so int8 covers over 6 standard deviations.
SPAN_KEY_STRIDE = 2048  # Greater than the length of any occurrence.

_MAX_QUANTIZED_VALUE = 127
_QUANTIZATION_BATCH_SIZE = 30_000


def compute_span_keys(occurrences: Spans) -> np.ndarray:
    """Pack the start and the length of each occurrence into an integer that sorts by position."""
    return occurrences.starts * SPAN_KEY_STRIDE + occurrences.lengths


@dataclass(frozen=True, eq=False)
class QuantizedEmbeddingStore:
    """Looks up the output of `OccurrenceSpace.project_states` by occurrence.

    Attributes:
        span_keys: (occurrences,), sorted.
        quantized_vectors: (occurrences, dimensions), int8.
    """

    span_keys: np.ndarray
    quantized_vectors: np.ndarray

    @classmethod
    def from_vectors(cls, occurrences: Spans, vectors: np.ndarray) -> Self:
        """Quantize `vectors`, (occurrences, dimensions)."""
        span_keys = compute_span_keys(occurrences)
        order = np.argsort(span_keys)
        quantized_vectors = np.empty(vectors.shape, np.int8)
        for start in range(0, len(order), _QUANTIZATION_BATCH_SIZE):
            rows = slice(start, start + _QUANTIZATION_BATCH_SIZE)
            scaled = vectors[order[rows]].astype(np.float32) * QUANTIZATION_SCALE
            clipped = scaled.clip(-_MAX_QUANTIZED_VALUE, _MAX_QUANTIZED_VALUE)
            quantized_vectors[rows] = clipped.round()
        return cls(span_keys[order], quantized_vectors)

    def find_rows(self, occurrences: Spans) -> np.ndarray:
        """Return the row of each occurrence, or -1 for one that is not stored."""
        if not len(self.span_keys):
            return np.full(occurrences.size, -1)
        query_keys = compute_span_keys(occurrences)
        rows = np.minimum(self.span_keys.searchsorted(query_keys), len(self.span_keys) - 1)
        return np.where(self.span_keys[rows] == query_keys, rows, -1)

    def dequantize_rows(self, rows: np.ndarray) -> np.ndarray:
        """Return the float32 vectors of `rows`."""
        return self.quantized_vectors[rows] / np.float32(QUANTIZATION_SCALE)

    def save(self, directory: Path) -> None:
        """Write the store into a model's `directory`."""
        arrays = schema.encode_fields(self, schema.OCCURRENCE_EMBEDDINGS_KEYS)
        (directory / schema.OCCURRENCE_EMBEDDINGS_FILE).write_bytes(save(arrays))

    @classmethod
    def load(cls, directory: Path, dimension_count: int) -> Self:
        """Read the store from a model's `directory`. The file is optional: without it, it is empty.

        Raises:
            DamagedFileError: The file cannot be parsed, or lacks an array.
        """
        path = directory / schema.OCCURRENCE_EMBEDDINGS_FILE
        if not path.exists():
            return cls(np.empty(0, np.int64), np.empty((0, dimension_count), np.int8))
        with report_damage(path):
            return cls(**schema.decode_fields(load_file(path), schema.OCCURRENCE_EMBEDDINGS_KEYS))
