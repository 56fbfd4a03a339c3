import numpy as np
import pytest

from yearbert.embeddings.static.config import Architecture, Word2VecConfig
from yearbert.embeddings.static.tokens import TokenSequence
from yearbert.embeddings.static.word2vec import Word2Vec


@pytest.mark.parametrize("architecture", Architecture)
@pytest.mark.parametrize("update_inputs", [True, False])
def test_only_the_unfrozen_matrix_is_updated(toy_corpus, architecture, update_inputs):
    tokens = TokenSequence.from_excerpts(toy_corpus, np.arange(50))
    config = Word2VecConfig(architecture, max_epochs=2)
    model = Word2Vec.from_config(config, len(toy_corpus.vocabulary))
    model.fit(tokens)  # The output vectors start at zero, which gives the inputs no gradient.
    inputs_before = model.input_vectors.copy()
    outputs_before = model.output_vectors.copy()

    model.fit(tokens, update_inputs=update_inputs, update_outputs=not update_inputs)
    assert np.array_equal(model.input_vectors, inputs_before) != update_inputs
    assert np.array_equal(model.output_vectors, outputs_before) == update_inputs
