"""The training loss of masked language modelling (MLM): a sampled softmax."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from yearbert.modeling.architectures import MaskedLM, apply_mlm_head
from yearbert.modeling.forward import compute_hidden_states

# (model, input_ids, output_positions) -> hidden states, (positions, hidden_size).
type Encoder = Callable[[MaskedLM, Tensor, Tensor], Tensor]

_MIN_PROBABILITY = 1e-30


def compute_mlm_loss(
    model: MaskedLM,
    input_ids: Tensor,
    output_positions: Tensor,
    labels: Tensor,
    negative_ids: Tensor,
    accidental_hit_indexes: Tensor,
    logit_corrections: Tensor,
    *,
    encode: Encoder = compute_hidden_states,
) -> Tensor:
    """Return the mean cross-entropy of each label against the shared negatives.

    The tensors are the fields of `data.TrainingBatch`. `encode` replaces the forward pass.
    """
    hidden_states = encode(model, input_ids, output_positions)
    states = apply_mlm_head(model, hidden_states)  # (predictions, hidden_size)

    output_layer = model.get_output_embeddings()
    token_ids = torch.cat([labels, negative_ids])
    split_sizes = [len(labels), len(negative_ids)]
    embeddings = F.embedding(token_ids, output_layer.weight)
    label_embeddings, negative_embeddings = embeddings.split(split_sizes)
    biases = output_layer.bias.index_select(0, token_ids) + logit_corrections
    label_biases, negative_biases = biases.split(split_sizes)

    label_logits = (states * label_embeddings).sum(-1) + label_biases
    return _SampledSoftmaxLoss.apply(
        states, negative_embeddings, negative_biases, label_logits, accidental_hit_indexes
    )


class _SampledSoftmaxLoss(torch.autograd.Function):
    """The negatives' logits fused with the cross-entropy, to make few passes over that matrix."""

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        negative_embeddings: Tensor,
        negative_biases: Tensor,
        label_logits: Tensor,
        accidental_hit_indexes: Tensor,
    ) -> Tensor:
        device_type = states.device.type
        if torch.is_autocast_enabled(device_type):
            states = states.to(torch.get_autocast_dtype(device_type))
            negative_embeddings = negative_embeddings.to(states.dtype)
        with torch.autocast(device_type, enabled=False):
            logits = states @ negative_embeddings.T  # (predictions, negatives)
            logits.add_(negative_biases.to(logits.dtype))
            # A label must not be its own negative. Column 0 is reserved for the label.
            logits.scatter_(1, accidental_hit_indexes[:, None], -torch.inf)
            logits[:, 0] = label_logits
            probabilities = logits.softmax(-1)
        label_probabilities = probabilities[:, 0].to(torch.float32, copy=True)
        probabilities[:, 0] = 0
        ctx.save_for_backward(probabilities, label_probabilities, states, negative_embeddings)
        return -label_probabilities.clamp(min=_MIN_PROBABILITY).log().mean()

    @staticmethod
    def backward(ctx: Any, loss_gradient: Tensor) -> tuple[Tensor | None, ...]:
        probabilities, label_probabilities, states, negative_embeddings = ctx.saved_tensors
        scale = loss_gradient / len(probabilities)

        def scale_gradient(gradient: Tensor) -> Tensor:
            return gradient.float().mul_(scale)

        embedding_gradient = None
        if ctx.needs_input_grad[1]:  # Grounding freezes the output embeddings.
            embedding_gradient = scale_gradient(probabilities.T @ states)
        state_gradient = scale_gradient(probabilities @ negative_embeddings)
        bias_gradient = scale_gradient(probabilities.sum(0))
        label_gradient = scale_gradient(label_probabilities - 1)
        return state_gradient, embedding_gradient, bias_gradient, label_gradient, None
