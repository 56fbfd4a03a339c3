"""The sampled softmax and the first-layer shortcut, against stock transformers and torch."""

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from tests.training.helpers import create_seeded_model
from yearbert.corpus.corpus import MASK_ID
from yearbert.training.data import MaskingConfig
from yearbert.training.evaluation import build_held_out_batches
from yearbert.training.first_layer import HEAD_OFFSETS, compute_first_layer_states
from yearbert.training.loss import compute_mlm_loss

IGNORED_LABEL = -100


def test_loss_and_gradients_match_the_full_softmax_of_transformers(toy_dataset):
    model = create_seeded_model(toy_dataset, "mini")
    parameters = list(model.parameters())
    with torch.no_grad():
        for parameter in parameters:
            parameter.add_(0.05 * torch.randn_like(parameter))
    # The vocabulary is smaller than the negative sample, so every token is a negative.
    batch = next(toy_dataset.iterate_batches(MaskingConfig(512), seed=[0]))
    labels = np.full(batch.input_ids.shape, IGNORED_LABEL)
    labels.flat[batch.output_positions] = batch.labels
    logits = model(torch.as_tensor(batch.input_ids)).logits
    logits = logits + torch.as_tensor(toy_dataset.masking_weights).log()
    expected_loss = F.cross_entropy(logits.mT, torch.as_tensor(labels))

    loss = compute_mlm_loss(model, *map(torch.as_tensor, batch))

    torch.testing.assert_close(loss, expected_loss)
    expected_gradients = torch.autograd.grad(expected_loss, parameters)
    gradients = torch.autograd.grad(loss, parameters)
    torch.testing.assert_close(gradients, expected_gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("size", ["tiny", "mini"])
@torch.no_grad()
def test_first_layer_states_match_transformers_with_each_token_masked(toy_dataset, size):
    model = create_seeded_model(toy_dataset, size)
    layer = model.model.layers[0]
    layer.attn.Wo.weight.normal_(std=0.3)
    layer.mlp.Wo.weight.normal_(std=0.3)
    input_ids = torch.as_tensor(build_held_out_batches(toy_dataset.corpus)[0].input_ids[:2])
    length = input_ids.shape[1]
    positions = torch.arange(input_ids.numel())
    singly_masked_rows = input_ids.repeat_interleave(length, dim=0)
    singly_masked_rows[positions, positions % length] = MASK_ID
    model.set_attn_implementation("eager")
    output = model.model(singly_masked_rows, output_attentions=True)

    states = compute_first_layer_states(model, input_ids, positions)

    expected_states = output.last_hidden_state[positions, positions % length]
    torch.testing.assert_close(states, expected_states, atol=0.03, rtol=0)
    query_position = 10
    weights_by_head = output.attentions[0][0, :, query_position]
    for attention_weights, offset in zip(weights_by_head, HEAD_OFFSETS, strict=False):
        if offset is None:
            assert attention_weights.max() < 1.1 / length
        else:
            assert attention_weights[query_position + offset] > 0.95
