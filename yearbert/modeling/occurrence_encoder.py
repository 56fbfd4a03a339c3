"""Encode occurrences with a study's trained model, into its occurrence space."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from yearbert.corpus.spans import Spans
from yearbert.corpus.view import CorpusView
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.io import load_model
from yearbert.modeling.occurrence_masking import encode_masked_occurrences
from yearbert.modeling.occurrence_space import OccurrenceSpace
from yearbert.modeling.occurrence_store import QuantizedEmbeddingStore, compute_span_keys
from yearbert.storage import schema
from yearbert.storage.atomic import resolve_committed_directory
from yearbert.storage.cache import Arrays, Artifact

logger = logging.getLogger(__name__)

CHUNK_SIZE = 30_000  # In occurrences. It bounds the memory of the hidden states.
MIN_CACHED_OCCURRENCES = 1000
MIN_LOGGED_OCCURRENCES = 10_000

_OCCURRENCE_VECTORS = Artifact("occurrence-vectors", version=1)


class OccurrenceEncoder:
    """A study's pretrained model with its occurrence space. Each file loads on first use.

    Raises:
        YearbertError: The study has no model, or a stale or damaged one.
    """

    def __init__(self, view: CorpusView) -> None:
        self.view = view
        self.manifest = view.store.require_model()
        self.model_directory = resolve_committed_directory(view.store.model_directory)
        self.device_config = DeviceConfig.detect()

    @cached_property
    def model(self) -> MaskedLM:
        """The model as it was before grounding."""
        model = load_model(self.model_directory / schema.PRETRAINED_DIRECTORY)
        return model.to(self.device_config.device)

    @cached_property
    def space(self) -> OccurrenceSpace:
        return OccurrenceSpace.load(self.model_directory)

    @cached_property
    def embedding_store(self) -> QuantizedEmbeddingStore:
        return QuantizedEmbeddingStore.load(self.model_directory, self.space.dimension_count)

    def encode_samples(self, samples: Sequence[Spans]) -> Iterator[np.ndarray]:
        """Run the model on the occurrences of several terms, in shared batches.

        Args:
            samples: One term's occurrences in each item.

        Yields:
            For each sample, unit vectors without period bias: (occurrences, dimensions).

        Raises:
            NonFiniteOutputError: The model's output is not finite, even on the fallback path.
        """
        for sample, vectors in zip(samples, self._project_samples(samples), strict=True):
            yield self._remove_period_bias(sample, vectors)

    def load_or_encode_samples(self, samples: Sequence[Spans]) -> Iterator[np.ndarray]:
        """Like `encode_samples`, but run the model only on what `embedding_store` lacks."""
        store_rows = [self.embedding_store.find_rows(sample) for sample in samples]
        missing = [sample.take(rows < 0) for sample, rows in zip(samples, store_rows, strict=True)]
        encoded = self._project_samples(missing)
        for sample, rows, encoded_vectors in zip(samples, store_rows, encoded, strict=True):
            is_stored = rows >= 0
            vectors = np.empty((sample.size, self.space.dimension_count), np.float32)
            vectors[is_stored] = self.embedding_store.dequantize_rows(rows[is_stored])
            vectors[~is_stored] = encoded_vectors
            yield self._remove_period_bias(sample, vectors)

    def _project_samples(self, samples: Sequence[Spans]) -> list[np.ndarray]:
        if not samples:
            return []
        occurrences = Spans(*np.concatenate(samples, axis=1))
        boundaries = np.cumsum([sample.size for sample in samples[:-1]], dtype=int)
        return np.split(self._project_with_cache(occurrences), boundaries)

    def _project_with_cache(self, occurrences: Spans) -> np.ndarray:
        if occurrences.size < MIN_CACHED_OCCURRENCES:
            return self._project_occurrences(occurrences)

        def compute_vectors() -> Arrays:
            return {"vectors": self._project_occurrences(occurrences)}

        digest = hashlib.sha256(compute_span_keys(occurrences).data).hexdigest()
        key = (self.manifest, digest)
        return self.view.get_cached_arrays(_OCCURRENCE_VECTORS, key, compute_vectors)["vectors"]

    def _project_occurrences(self, occurrences: Spans) -> np.ndarray:
        """Return `OccurrenceSpace.project_states` of every occurrence's masked hidden state."""
        corpus = self.view.corpus
        vectors = np.empty((occurrences.size, self.space.dimension_count), np.float16)
        is_encoded = np.zeros(occurrences.size, dtype=bool)
        # An excerpt's occurrences go in one chunk, so that they can share input sequences.
        chunk_count = 1 + occurrences.size // CHUNK_SIZE
        chunk_indexes = corpus.find_excerpt_indexes(occurrences.starts) % chunk_count
        for chunk_index in np.unique(chunk_indexes):
            if occurrences.size > MIN_LOGGED_OCCURRENCES:
                percent = 100 * chunk_index / chunk_count
                logger.info("Reading %s passages, once: %d%%", f"{occurrences.size:,}", percent)
            chunk_rows = np.flatnonzero(chunk_indexes == chunk_index)
            hidden_states, encoded_indexes = encode_masked_occurrences(
                self.model, self.device_config, corpus, occurrences.take(chunk_rows)
            )
            rows = chunk_rows[encoded_indexes]
            bin_indexes = self._find_bin_indexes(occurrences.take(rows))
            vectors[rows] = self.space.project_states(
                hidden_states, bin_indexes, self.device_config
            )
            is_encoded[rows] = True
        # An occurrence that overlapped another in its sequence needs a further pass.
        if not is_encoded.all():
            vectors[~is_encoded] = self._project_occurrences(occurrences.take(~is_encoded))
        return vectors

    def _remove_period_bias(self, occurrences: Spans, vectors: np.ndarray) -> np.ndarray:
        return self.space.remove_period_bias(vectors, self._find_bin_indexes(occurrences))

    def _find_bin_indexes(self, occurrences: Spans) -> np.ndarray:
        corpus = self.view.corpus
        return corpus.timeline.find_bin_indexes(corpus.find_years(occurrences.starts))
