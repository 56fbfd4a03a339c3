"""The first layer, which can train alone at a fraction of the whole model's cost.

Its attention heads are initialized to attend to fixed relative positions. The attention weights
then do not depend on the text, so one forward pass over an unmasked row gives the state that each
position would have if it alone were masked.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from yearbert.corpus.corpus import MASK_ID
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.forward import apply_rope, build_rope_tables

ROPE_THETA = 1000.0
# The relative position that each head attends to. None is the whole row, uniformly.
HEAD_OFFSETS = (-1, 1, -2, 2, None, None, -1, 1, -3, 3, None, None)
# The margin, in attention logits, of that position over the adjacent ones.
ATTENTION_MARGIN = 8.0
# The initial query and key weights are scaled by this, so that their biases dominate.
CONTENT_WEIGHT_SCALE = 0.01


@torch.no_grad()
def init_positional_heads(model: MaskedLM) -> None:
    """Set the query and key biases so that their rotary phases align at each head's offset."""
    attention = model.model.layers[0].attn
    head_count = model.config.num_attention_heads
    head_dim = attention.head_dim
    frequencies = ROPE_THETA ** (-torch.arange(0, head_dim, 2) / head_dim)  # (head_dim / 2,)
    unit_margin = frequencies @ (1 - frequencies.cos())
    amplitudes = (ATTENTION_MARGIN * head_dim**0.5 * frequencies / unit_margin).sqrt()

    attention.Wqkv.weight[: 2 * head_count * head_dim] *= CONTENT_WEIGHT_SCALE
    # Each is (heads, 2, head_dim / 2): the two coordinates of every rotary plane.
    query_biases, key_biases, _ = attention.Wqkv.bias.view(3, head_count, 2, -1)
    for head, offset in enumerate(HEAD_OFFSETS[:head_count]):
        if offset is not None:
            angles = frequencies * offset
            query_biases[head].copy_(amplitudes * torch.stack([angles.cos(), angles.sin()]))
            key_biases[head, 0].copy_(amplitudes)


def compute_first_layer_states(
    model: MaskedLM, input_ids: Tensor, output_positions: Tensor
) -> Tensor:
    """Return the one-layer model's last hidden state at each position, as if it alone were masked.

    Args:
        model: A model from `initialization.create_model`.
        input_ids: (rows, length).
        output_positions: (outputs,), indexes into the flattened `input_ids`.

    Returns:
        (outputs, hidden_size).
    """
    encoder = model.model
    layer = encoder.layers[0]
    row_count, length = input_ids.shape
    head_count = model.config.num_attention_heads
    hidden_size = model.config.hidden_size

    # [MASK] is appended to the tokens, to get its value vector from the same product.
    embeddings = encoder.embeddings(F.pad(input_ids.flatten(), (0, 1), value=MASK_ID))
    value_weight = layer.attn.Wqkv.weight[-hidden_size:]
    value_bias = layer.attn.Wqkv.bias[-hidden_size:]
    all_values = F.linear(embeddings, value_weight, value_bias)
    values, mask_value = all_values.split([input_ids.numel(), 1])
    values = values.view(row_count, length, head_count, -1)

    # Each position takes the other tokens' values, and the value of [MASK] at the position itself.
    attention_weights = _compute_attention_weights(model, length).to(values.dtype)
    diagonal = attention_weights.diagonal(dim1=1, dim2=2)  # (heads, length)
    self_weights = diagonal.T[output_positions % length, :, None]  # (outputs, heads, 1)
    diagonal.zero_()
    attended = torch.einsum("hqk,rkhd->rqhd", attention_weights, values)
    attended = attended.flatten(0, 1).index_select(0, output_positions)
    attended = attended + self_weights * mask_value.view(head_count, -1)

    mask_embedding = encoder.embeddings(input_ids.new_full((1,), MASK_ID))
    states = mask_embedding + layer.attn.Wo(attended.flatten(1))
    return encoder.final_norm(states + layer.mlp(layer.mlp_norm(states)))


@torch.no_grad()
def _compute_attention_weights(model: MaskedLM, length: int) -> Tensor:
    """Return the first layer's attention from its biases alone, (heads, length, length)."""
    attention = model.model.layers[0].attn
    head_count = model.config.num_attention_heads
    biases = attention.Wqkv.bias.view(3, 1, head_count, -1)
    shape = (length, head_count, attention.head_dim)
    rope_tables = build_rope_tables(shape, ROPE_THETA, torch.float32, biases.device)
    queries, keys = apply_rope(biases[:2], rope_tables).transpose(1, 2)
    return (queries @ keys.mT).softmax(-1)
