"""The supported encoder architectures, which differ here only in their MLM heads."""

from collections.abc import Callable
from typing import Any

from torch import Tensor
from torch.nn import functional as F

# A transformers model for masked language modelling. Those classes share no typed interface.
type MaskedLM = Any

_ROBERTA_RESERVED_POSITIONS = 2  # Its position ids start after the padding index.


def _apply_bert_head(model: MaskedLM, hidden_states: Tensor) -> Tensor:
    return model.cls.predictions.transform(hidden_states)


def _apply_distilbert_head(model: MaskedLM, hidden_states: Tensor) -> Tensor:
    return model.vocab_layer_norm(model.activation(model.vocab_transform(hidden_states)))


def _apply_modernbert_head(model: MaskedLM, hidden_states: Tensor) -> Tensor:
    return model.head(hidden_states)


def _apply_roberta_head(model: MaskedLM, hidden_states: Tensor) -> Tensor:
    return model.lm_head.layer_norm(F.gelu(model.lm_head.dense(hidden_states)))


# By `config.model_type`. A new architecture gets an entry here.
MLM_HEADS: dict[str, Callable[[MaskedLM, Tensor], Tensor]] = {
    "bert": _apply_bert_head,
    "distilbert": _apply_distilbert_head,
    "modernbert": _apply_modernbert_head,
    "roberta": _apply_roberta_head,
    "xlm-roberta": _apply_roberta_head,
}


def apply_mlm_head(model: MaskedLM, hidden_states: Tensor) -> Tensor:
    """Apply the layers between the last hidden state and the output embeddings."""
    return MLM_HEADS[model.config.model_type](model, hidden_states)


def compute_logits(model: MaskedLM, hidden_states: Tensor) -> Tensor:
    """Map (..., hidden_size) to (..., vocab_size)."""
    return model.get_output_embeddings()(apply_mlm_head(model, hidden_states))


def get_max_sequence_length(model: MaskedLM) -> int:
    """Return the length in tokens of the longest input that `model` accepts."""
    if "roberta" in model.config.model_type:
        return model.config.max_position_embeddings - _ROBERTA_RESERVED_POSITIONS
    return model.config.max_position_embeddings
