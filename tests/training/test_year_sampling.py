"""The sampling of training excerpts across years."""

import itertools

import numpy as np

from tests.synthetic import create_toy_documents
from yearbert.ingest.builder import build_corpus
from yearbert.training.data import MaskingConfig, MlmDataset


def test_year_with_most_of_the_text_is_downsampled():
    extra_documents = [document._replace(year=1900) for document in create_toy_documents(seed=1)]
    corpus = build_corpus([*create_toy_documents(), *extra_documents])
    assert np.mean(corpus.excerpt_years == 1900) > 0.5

    batches = MlmDataset(corpus).iterate_batches(MaskingConfig(batch_tokens=2048), seed=[0])
    prefix_ids = np.concatenate([batch.input_ids[:, 1] for batch in itertools.islice(batches, 60)])
    year_ids = corpus.year_token_ids
    sampled_year_ids = prefix_ids[(prefix_ids >= year_ids.start) & (prefix_ids < year_ids.stop)]
    assert np.bincount(sampled_year_ids).max() < 0.08 * len(sampled_year_ids)
