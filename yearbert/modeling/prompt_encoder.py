"""Embed a term from the prompts `term` and `YEAR: n | term`, with no context."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from yearbert.corpus.corpus import CLS_ID, FIRST_YEAR_ID, SEP_ID, Corpus
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.forward import compute_hidden_states
from yearbert.text.terms import Term

CPU_BATCH_PROMPTS = 512
GPU_BATCH_PROMPTS = 4096


class LengthGroup(NamedTuple):
    """Terms with the same number of subwords, which batch without padding."""

    term_indexes: np.ndarray  # (terms,)
    subword_ids: np.ndarray  # (terms, subwords)


def tokenize_term(corpus: Corpus, term: Term) -> list[int]:
    """Return the subword ids of `term`, without special tokens."""
    return corpus.tokenizer.encode(term.text, add_special_tokens=False).ids


def group_by_length(subword_ids: Sequence[list[int]]) -> list[LengthGroup]:
    """Group terms by their number of subwords, given the `subword_ids` of each."""
    lengths = np.array([len(ids) for ids in subword_ids])
    groups = []
    for length in np.unique(lengths):
        term_indexes = np.flatnonzero(lengths == length)
        group_ids = np.array([subword_ids[index] for index in term_indexes.tolist()])
        groups.append(LengthGroup(term_indexes, group_ids))
    return groups


def embed_prompts(model: MaskedLM, subword_ids: Tensor, year_indexes: Tensor) -> Tensor:
    """Mean-pool the last hidden state over each term's subwords. It is differentiable.

    Args:
        model: The encoder.
        subword_ids: (terms, subwords).
        year_indexes: (terms, years), indexes into `Timeline.years`.

    Returns:
        (terms, 1 + years, hidden_size): the undated prompt, and then the prompt of each year.
    """
    term_count, year_count = year_indexes.shape
    undated = _pool_subwords(model, subword_ids, year_ids=None)
    repeated_ids = subword_ids[:, None].expand(-1, year_count, -1).flatten(0, 1)
    dated = _pool_subwords(model, repeated_ids, FIRST_YEAR_ID + year_indexes.reshape(-1, 1))
    return torch.cat([undated[:, None], dated.view(term_count, year_count, -1)], dim=1)


@torch.no_grad()
def embed_prompts_in_batches(
    model: MaskedLM, subword_ids: Sequence[list[int]], year_indexes: np.ndarray
) -> np.ndarray:
    """Run `embed_prompts` without gradients, on terms of any length.

    Args:
        model: The encoder.
        subword_ids: The ids of each term.
        year_indexes: (years,), the same for every term.

    Returns:
        (terms, 1 + years, hidden_size), as float32.
    """
    shape = (len(subword_ids), 1 + len(year_indexes), model.config.hidden_size)
    embeddings = np.empty(shape, np.float32)
    batch_prompts = CPU_BATCH_PROMPTS if model.device.type == "cpu" else GPU_BATCH_PROMPTS
    batch_size = max(1, batch_prompts // len(year_indexes))
    year_tensor = torch.as_tensor(year_indexes, device=model.device)
    for group in group_by_length(subword_ids):
        for start in range(0, len(group.term_indexes), batch_size):
            rows = slice(start, start + batch_size)
            batch_ids = torch.as_tensor(group.subword_ids[rows], device=model.device)
            batch = embed_prompts(model, batch_ids, year_tensor.expand(len(batch_ids), -1))
            embeddings[group.term_indexes[rows]] = batch.cpu().numpy()
    return embeddings


def _pool_subwords(model: MaskedLM, subword_ids: Tensor, year_ids: Tensor | None) -> Tensor:
    """Encode `[CLS] year subwords [SEP]`. `year_ids` is (prompts, 1), or None for no year."""
    prompt_count, subword_count = subword_ids.shape
    cls_ids = subword_ids.new_full((prompt_count, 1), CLS_ID)
    sep_ids = subword_ids.new_full((prompt_count, 1), SEP_ID)
    prefix = [cls_ids] if year_ids is None else [cls_ids, year_ids]
    input_ids = torch.cat([*prefix, subword_ids, sep_ids], dim=1)

    positions = torch.arange(input_ids.numel(), device=input_ids.device).view_as(input_ids)
    subword_positions = positions[:, len(prefix) : -1].flatten()
    hidden_states = compute_hidden_states(model, input_ids, subword_positions)
    return hidden_states.float().view(prompt_count, subword_count, -1).mean(dim=1)
