"""Predict a masked word, conditioned on each year."""

import numpy as np
import torch

from yearbert.corpus.corpus import FIRST_YEAR_ID, MASK_ID, Corpus
from yearbert.errors import YearbertError
from yearbert.modeling.architectures import MaskedLM, compute_logits, get_max_sequence_length
from yearbert.modeling.forward import compute_hidden_states
from yearbert.text.words import segment_chinese

YEAR_BATCH_SIZE = 32


@torch.no_grad()
def predict_masked_token(
    model: MaskedLM, corpus: Corpus, sentence: str, years: np.ndarray
) -> np.ndarray:
    """Return the distribution at the one [MASK] of `sentence` in each year: (years, vocab_size).

    Raises:
        YearbertError: `sentence` is longer than the model's maximum sequence length.
    """
    cls_id, *text_ids = corpus.tokenizer.encode(segment_chinese(sentence)).ids
    year_ids = FIRST_YEAR_ID + years - corpus.timeline.years[0]
    sequences = [[cls_id, year_id, *text_ids] for year_id in year_ids.tolist()]
    max_length = get_max_sequence_length(model)
    if len(sequences[0]) > max_length:
        raise YearbertError(
            f"The model accepts at most {max_length} tokens, and this text needs "
            f"{len(sequences[0]):,}. Shorten the text."
        )

    logits = []
    for input_ids in torch.tensor(sequences, device=model.device).split(YEAR_BATCH_SIZE):
        mask_positions = (input_ids.flatten() == MASK_ID).nonzero()[:, 0]
        hidden_states = compute_hidden_states(model, input_ids, mask_positions)
        logits.append(compute_logits(model, hidden_states))
    return torch.cat(logits).softmax(dim=-1).cpu().numpy()
