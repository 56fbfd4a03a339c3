"""A fast forward pass over the weights of a transformers ModernBERT.

Its output equals that of transformers, but the last layer is computed only at the requested
positions. Other architectures use their transformers forward pass.
"""

from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from yearbert.modeling.architectures import MaskedLM

# Finite, so that a query whose window holds only padding has no NaN in its softmax.
_PADDING_ATTENTION_BIAS = -1e4


class RopeTables(NamedTuple):
    """The factors of rotary position embeddings, each (length, heads, head_dim)."""

    cos: Tensor
    signed_sin: Tensor


def compute_hidden_states(
    model: MaskedLM, input_ids: Tensor, output_positions: Tensor, has_padding: bool = False
) -> Tensor:
    """Return the last hidden state at `output_positions`.

    Args:
        model: The encoder.
        input_ids: (batch, length).
        output_positions: (outputs,), indexes into the flattened `input_ids`.
        has_padding: Whether `input_ids` contains padding, which attention must then ignore.

    Returns:
        (outputs, hidden_size).
    """
    if _supports_fast_forward(model):
        return _forward_modernbert(model, input_ids, output_positions, has_padding)
    attention_mask = input_ids != model.config.pad_token_id if has_padding else None
    hidden_states = model.base_model(input_ids, attention_mask=attention_mask).last_hidden_state
    return _select_positions(hidden_states, output_positions)


def _supports_fast_forward(model: MaskedLM) -> bool:
    """The fast forward pass has no attention dropout, which a pretrained encoder may ask for."""
    if model.config.model_type != "modernbert":
        return False
    return not (model.training and model.config.attention_dropout)


def _forward_modernbert(
    model: MaskedLM, input_ids: Tensor, output_positions: Tensor, has_padding: bool
) -> Tensor:
    config = model.config
    encoder = model.model
    device = input_ids.device
    length = input_ids.shape[1]
    head_count = config.num_attention_heads
    dtype = model.dtype
    if torch.is_autocast_enabled(device.type):
        dtype = torch.get_autocast_dtype(device.type)
    # Queries and keys are rotated together, as twice as many heads.
    rope_shape = (length, 2 * head_count, config.hidden_size // head_count)

    padding_bias = None
    if has_padding:
        padding_mask = (input_ids == config.pad_token_id)[:, None, None]  # (batch, 1, 1, length)
        padding_bias = padding_mask.to(dtype) * _PADDING_ATTENTION_BIAS

    hidden_states = encoder.embeddings(input_ids)  # (batch, length, hidden_size)
    for layer in encoder.layers:
        rope_theta = config.rope_parameters[layer.attention_type]["rope_theta"]
        rope_tables = build_rope_tables(rope_shape, rope_theta, dtype, device)
        attention_bias = padding_bias
        if layer.attention_type == "sliding_attention":
            window_bias = _build_window_bias(length, config.sliding_window, dtype, device)
            attention_bias = window_bias if padding_bias is None else window_bias + padding_bias
        layer_positions = output_positions if layer is encoder.layers[-1] else None
        hidden_states = _forward_layer(
            layer, hidden_states, rope_tables, attention_bias, layer_positions
        )
    return encoder.final_norm(hidden_states)


def _forward_layer(
    layer: Any,
    hidden_states: Tensor,
    rope_tables: RopeTables,
    attention_bias: Tensor | None,
    output_positions: Tensor | None,
) -> Tensor:
    """Run one pre-norm block. After attention, only `output_positions` are computed, if given."""
    head_count = hidden_states.shape[-1] // layer.attn.head_dim
    qkv = layer.attn.Wqkv(layer.attn_norm(hidden_states))
    qkv = qkv.unflatten(-1, (3 * head_count, -1))  # (batch, length, 3 * heads, head_dim)
    queries_and_keys, values = qkv.split([2 * head_count, head_count], dim=2)
    queries, keys = apply_rope(queries_and_keys, rope_tables).transpose(1, 2).chunk(2, dim=1)
    # (batch, heads, length, head_dim)
    attention_output = _compute_attention(queries, keys, values.transpose(1, 2), attention_bias)
    attention_output = attention_output.transpose(1, 2).flatten(2)  # (batch, length, hidden_size)
    if output_positions is not None:
        hidden_states = _select_positions(hidden_states, output_positions)
        attention_output = _select_positions(attention_output, output_positions)
    hidden_states = hidden_states + layer.attn.Wo(attention_output)
    return hidden_states + layer.mlp(layer.mlp_norm(hidden_states))


def _compute_attention(
    queries: Tensor, keys: Tensor, values: Tensor, attention_bias: Tensor | None
) -> Tensor:
    """Softmax attention without scaling, which `apply_rope` has already applied."""
    if queries.device.type != "cpu":
        return F.scaled_dot_product_attention(queries, keys, values, attention_bias, scale=1)
    # On short sequences, two matmuls are several times faster than the CPU's fused kernel.
    logits = queries @ keys.mT
    if attention_bias is not None:
        logits.add_(attention_bias)
    return logits.softmax(dim=-1) @ values


def _select_positions(states: Tensor, positions: Tensor) -> Tensor:
    return states.flatten(0, 1).index_select(0, positions)


def apply_rope(heads: Tensor, rope_tables: RopeTables) -> Tensor:
    """Rotate queries or keys, (..., length, heads, head_dim), and scale by head_dim ** -0.25."""
    swapped_halves = heads.roll(heads.shape[-1] // 2, dims=-1)
    return torch.addcmul(heads * rope_tables.cos, swapped_halves, rope_tables.signed_sin)


@cache
def build_rope_tables(
    shape: tuple[int, int, int], theta: float, dtype: torch.dtype, device: torch.device
) -> RopeTables:
    """Build the tables of `apply_rope` for `shape`, which is (length, heads, head_dim).

    The tables are repeated for each head, because broadcasting would shorten the kernel's inner
    loop. They include the square root of attention's scale, which queries and keys each receive.
    """
    length, head_count, head_dim = shape
    frequencies = theta ** (-torch.arange(0, head_dim, 2) / head_dim)
    angles = torch.outer(torch.arange(length), frequencies)
    angles = angles[:, None].expand(-1, head_count, -1)
    cos = angles.cos() * head_dim**-0.25
    sin = angles.sin() * head_dim**-0.25
    return RopeTables(
        cos=torch.cat([cos, cos], dim=-1).to(device, dtype),
        signed_sin=torch.cat([-sin, sin], dim=-1).to(device, dtype),
    )


@cache
def _build_window_bias(
    length: int, window_radius: int, dtype: torch.dtype, device: torch.device
) -> Tensor:
    """Return the additive mask of sliding-window attention, (length, length)."""
    positions = torch.arange(length)
    is_outside_window = (positions[:, None] - positions).abs() > window_radius
    bias = torch.zeros(length, length).masked_fill(is_outside_window, -torch.inf)
    return bias.to(device, dtype)
