"""The int8 store of occurrence vectors."""

import numpy as np

from yearbert.corpus.spans import Spans
from yearbert.modeling.occurrence_store import QUANTIZATION_SCALE, QuantizedEmbeddingStore

# Unsorted, and with a word and a phrase that start at the same position.
OCCURRENCES = Spans(np.array([40, 7, 7]), np.array([41, 9, 8]))


def test_saved_vectors_are_restored_within_half_a_quantization_step(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(3, 16)).astype(np.float32)
    QuantizedEmbeddingStore.from_vectors(OCCURRENCES, vectors).save(tmp_path)
    store = QuantizedEmbeddingStore.load(tmp_path, dimension_count=16)
    restored = store.dequantize_rows(store.find_rows(OCCURRENCES))
    np.testing.assert_allclose(restored, vectors, atol=0.5 / QUANTIZATION_SCALE)


def test_outliers_saturate_and_keep_their_sign():
    store = QuantizedEmbeddingStore.from_vectors(OCCURRENCES, np.tile([100.0, -100.0], (3, 1)))
    assert store.quantized_vectors.tolist() == [[127, -127]] * 3


def test_unstored_occurrences_have_no_row():
    store = QuantizedEmbeddingStore.from_vectors(OCCURRENCES, np.zeros((3, 2)))
    queries = Spans(np.array([0, 7, 40, 99]), np.array([1, 10, 41, 100]))
    assert store.find_rows(queries).tolist() == [-1, -1, 2, -1]


def test_deleted_file_loads_as_an_empty_store(tmp_path):
    store = QuantizedEmbeddingStore.load(tmp_path, dimension_count=16)
    assert store.find_rows(OCCURRENCES).tolist() == [-1, -1, -1]
