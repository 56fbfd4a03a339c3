"""Date a text by predicting its masked year token, with intervals calibrated on held-out text."""

from typing import NamedTuple

import numpy as np
import torch

from yearbert.corpus.corpus import MASK_ID, YEAR_OFFSET
from yearbert.corpus.spans import Spans
from yearbert.errors import YearbertError
from yearbert.ingest.chunking import split_into_excerpts
from yearbert.modeling.architectures import compute_logits
from yearbert.modeling.batching import encode_sequences
from yearbert.modeling.occurrence_encoder import OccurrenceEncoder
from yearbert.stats.sampling import sample_systematic
from yearbert.text.prompts import strip_year_prefix
from yearbert.text.words import is_word, segment_chinese

TARGET_COVERAGE = 0.8
MAX_TEXT_EXCERPTS = 200
MAX_CALIBRATION_EXCERPTS = 3000
FOLD_COUNT = 10
_CANDIDATE_TAIL_PROBABILITIES = np.linspace(0.001, 0.45, 150)
_LOGITS_BATCH_SIZE = 512


class Calibration(NamedTuple):
    """The accuracy of dating on held-out excerpts.

    Attributes:
        tail_probability: The mass to cut from each end for an interval of `TARGET_COVERAGE`.
        coverage: The fraction of intervals that contain the true year, cross-validated.
        mean_error_years: The mean absolute error of the predicted median.
        baseline_error_years: The same for always predicting the corpus's median year.
    """

    tail_probability: float
    coverage: float
    mean_error_years: float
    baseline_error_years: float
    excerpt_count: int
    document_count: int


def predict_year_probabilities(encoder: OccurrenceEncoder, text: str) -> np.ndarray:
    """Return the probability that `text` is from each of `Timeline.years`.

    Raises:
        YearbertError: `text` contains no word.
    """
    text = strip_year_prefix(text)
    if not is_word(text):
        raise YearbertError("There is no text to date. Give a sentence or more.")
    excerpts = list(split_into_excerpts(text))
    tokenizer = encoder.view.corpus.tokenizer
    sequences = [
        tokenizer.encode(f"[MASK] {segment_chinese(excerpts[index])}").ids
        for index in sample_systematic(np.arange(len(excerpts)), MAX_TEXT_EXCERPTS)
    ]
    lengths = np.array([len(sequence) for sequence in sequences])
    log_probabilities = _compute_year_log_probabilities(encoder, np.concatenate(sequences), lengths)
    # A geometric mean, not a product: the errors of one text's excerpts are correlated, and the
    # calibration is for single excerpts.
    probabilities = np.exp(log_probabilities.mean(axis=0))
    return probabilities / probabilities.sum()


def calibrate_intervals(encoder: OccurrenceEncoder) -> Calibration:
    """Fit the tail probability to the held-out excerpts of the whole corpus."""
    corpus = encoder.view.corpus
    held_out_indexes = np.flatnonzero(corpus.held_out_mask)
    excerpt_indexes = sample_systematic(held_out_indexes, MAX_CALIBRATION_EXCERPTS)
    spans = corpus.get_excerpt_spans(excerpt_indexes)
    token_ids = corpus.token_ids[spans.list_positions()]
    probabilities = np.exp(_compute_year_log_probabilities(encoder, token_ids, spans.lengths))

    true_years = corpus.excerpt_years[excerpt_indexes]
    true_indexes = true_years - corpus.timeline.years[0]
    is_covered = np.empty((len(_CANDIDATE_TAIL_PROBABILITIES), len(true_years)), dtype=bool)
    for candidate, tail_probability in enumerate(_CANDIDATE_TAIL_PROBABILITIES):
        low, _, high = find_interval(probabilities, tail_probability)
        is_covered[candidate] = (low <= true_indexes) & (true_indexes <= high)

    document_ids, document_indexes = np.unique(
        corpus.excerpt_documents[excerpt_indexes], return_inverse=True
    )
    _, median_indexes, _ = find_interval(probabilities, tail_probability=0)
    return Calibration(
        tail_probability=_CANDIDATE_TAIL_PROBABILITIES[_select_candidate(is_covered)],
        coverage=_cross_validate_coverage(is_covered, document_indexes % FOLD_COUNT),
        mean_error_years=np.abs(median_indexes - true_indexes).mean(),
        baseline_error_years=np.abs(np.median(corpus.excerpt_years) - true_years).mean(),
        excerpt_count=len(excerpt_indexes),
        document_count=len(document_ids),
    )


def find_interval(probabilities: np.ndarray, tail_probability: float) -> np.ndarray:
    """Return the equal-tailed interval and the median of discrete distributions.

    Args:
        probabilities: (..., years).
        tail_probability: The mass to exclude at each end.

    Returns:
        (3, ...): the indexes of the lower bound, the median and the upper bound.
    """
    cumulative = probabilities.cumsum(axis=-1)[..., :-1]
    quantiles = (tail_probability, 0.5, 1 - tail_probability)
    return np.array([(cumulative < quantile).sum(axis=-1) for quantile in quantiles])


def _select_candidate(is_covered: np.ndarray) -> int:
    """Return the row of `is_covered`, (candidates, excerpts), nearest to `TARGET_COVERAGE`."""
    return int(np.abs(is_covered.mean(axis=1) - TARGET_COVERAGE).argmin())


def _cross_validate_coverage(is_covered: np.ndarray, fold_indexes: np.ndarray) -> float:
    """Test each fold with the candidate that the other folds select."""
    covered_count = 0
    for fold_index in np.unique(fold_indexes):
        test_mask = fold_indexes == fold_index
        # A single document gives a single fold, which must serve for both.
        fit_mask = test_mask if test_mask.all() else ~test_mask
        covered_count += is_covered[_select_candidate(is_covered[:, fit_mask]), test_mask].sum()
    return covered_count / len(fold_indexes)


@torch.no_grad()
def _compute_year_log_probabilities(
    encoder: OccurrenceEncoder, token_ids: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Mask the year of each concatenated sequence, in place. Returns (sequences, years)."""
    model = encoder.model
    ends = lengths.cumsum()
    sequences = Spans(ends - lengths, ends)
    year_positions = sequences.starts + YEAR_OFFSET
    token_ids[year_positions] = MASK_ID
    hidden_states = encode_sequences(
        model, encoder.device_config, token_ids, sequences, year_positions
    )
    year_token_ids = encoder.view.corpus.year_token_ids
    # The clone releases the logits of the rest of the vocabulary.
    year_logits = [
        compute_logits(model, batch)[:, year_token_ids].clone()
        for batch in torch.as_tensor(hidden_states, device=model.device).split(_LOGITS_BATCH_SIZE)
    ]
    return torch.cat(year_logits).log_softmax(dim=-1).cpu().numpy()
