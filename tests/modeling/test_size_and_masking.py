"""The choice of a model size, and the input that an occurrence is encoded from."""

import numpy as np
import pytest
import torch

from tests.training.helpers import CPU_FLOAT32, create_seeded_model
from yearbert.corpus.corpus import MASK_ID
from yearbert.corpus.search import search_phrase
from yearbert.modeling.config import select_model_size
from yearbert.modeling.occurrence_masking import encode_masked_occurrences
from yearbert.training.data import MlmDataset


@pytest.mark.parametrize(
    ("training_tokens", "corpus_tokens", "expected_size"),
    [(1e6, 2e7, "tiny"), (3e8, 2e7, "mini"), (1e10, 7e7, "base"), (1e10, 2e6, "mini")],
)
def test_model_size_grows_with_budget_and_corpus(training_tokens, corpus_tokens, expected_size):
    assert select_model_size(lambda _: training_tokens, corpus_tokens) == expected_size


@torch.no_grad()
def test_phrase_is_encoded_undated_with_a_single_mask(toy_corpus):
    model = create_seeded_model(MlmDataset(toy_corpus), "mini")
    for parameter in model.parameters():
        parameter.add_(0.05 * torch.randn_like(parameter))
    occurrences = search_phrase(toy_corpus, ["iron", "road"])
    all_excerpts = toy_corpus.find_excerpt_indexes(occurrences.starts)
    excerpt_indexes, first_indexes = np.unique(all_excerpts, return_index=True)

    states, encoded_indexes = encode_masked_occurrences(
        model, CPU_FLOAT32, toy_corpus, occurrences.take(first_indexes[:5])
    )

    assert len(states) == 5
    for state, excerpt_index in zip(states, excerpt_indexes[encoded_indexes], strict=True):
        start, end = toy_corpus.excerpt_starts[excerpt_index : excerpt_index + 2]
        dated_text = toy_corpus.tokenizer.decode(toy_corpus.token_ids[start:end].tolist())
        masked_text = dated_text.partition("|")[2].replace("iron road", "[MASK]", 1)
        input_ids = toy_corpus.tokenizer.encode(masked_text).ids
        expected_states = model.model(torch.tensor([input_ids])).last_hidden_state[0]
        np.testing.assert_allclose(state, expected_states[input_ids.index(MASK_ID)], atol=1e-4)
