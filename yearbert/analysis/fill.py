"""`fill`: the model's predictions for a masked word, year by year."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import MODEL_METHODS, AnalysisContext
from yearbert.analysis.result import StudyResult
from yearbert.corpus.corpus import Corpus
from yearbert.corpus.view import CorpusView
from yearbert.errors import check_range, format_option
from yearbert.storage.atomic import resolve_committed_directory
from yearbert.storage.cache import Artifact
from yearbert.text.prompts import normalize_masked_sentence
from yearbert.text.words import is_word
lazy from yearbert.modeling.io import load_model
lazy from yearbert.modeling.mask_filling import predict_masked_token
lazy from yearbert.plotting.fill import plot_fill

MAX_LIMIT = 1000
TRACKED_WORD_COUNT = 5
# The year token must reduce the held-out loss by this fraction, or the result gets a caveat.
MIN_YEAR_LOSS_REDUCTION = 0.005
WEAK_YEAR_EFFECT_NOTE = (
    "The year hardly helps this model\u2019s guesses, so small swings mean little."
)

_FILL_TABLE = Artifact("fill", version=1)
_TRACKED_WORDS_ATTRIBUTE = "tracked_words"
_SUBWORD_PREFIX = "##"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FillResult(StudyResult):
    """A row per year and prediction, with the columns `year`, `word`, `probability` and `rank`.

    Attributes:
        text: The sentence, with its blank spelled `[MASK]`.
        limit: The number of top predictions per year.
        tracked_words: The words with the highest peak probability. They have a row in every year,
            whatever their rank, and are plotted.
    """

    text: str
    limit: int
    tracked_words: list[str]

    @property
    def notes(self) -> list[str]:
        notes = super().notes
        if not notes and self._has_weak_year_effect():
            return [WEAK_YEAR_EFFECT_NOTE]
        return notes

    def get_settings(self) -> dict[str, Any]:
        return {"text": self.text, "limit": self.limit, "followed": self.tracked_words}

    def plot(self) -> Figure:
        subtitle = f"{self._format_corpus_and_years()}. The model\u2019s guesses, told the year"
        footnote = self._format_footnote()
        return plot_fill(self.table, self.tracked_words, self.text, subtitle, footnote)

    def _has_weak_year_effect(self) -> bool:
        model = self.provenance.model
        if model is None or not model.manifest.undated_loss:
            return False
        max_dated_loss = (1 - MIN_YEAR_LOSS_REDUCTION) * model.manifest.undated_loss
        return model.manifest.held_out_loss > max_dated_loss


def compute_fill(context: AnalysisContext, text: str, *, limit: int) -> FillResult:
    """Predict the masked word of `text` in each year of the view.

    Args:
        context: A view that is filtered by years at most.
        text: A sentence with one blank: `[MASK]`, `<mask>` or `___`.
        limit: The number of predictions per year.

    Raises:
        YearbertError: `text` has no single blank or is too long, `limit` is out of range, the
            view is filtered by source or state, or the study has no model.
    """
    context.require_all_sources("`fill`")
    check_range(format_option("limit"), limit, 1, MAX_LIMIT)
    sentence = normalize_masked_sentence(text)
    table = context.get_cached_table(
        _FILL_TABLE,
        MODEL_METHODS,
        (sentence, limit),
        lambda: _build_fill_table(context.view, sentence, limit),
    )
    return FillResult(
        table=table,
        provenance=context.get_provenance(MODEL_METHODS),
        text=sentence,
        limit=limit,
        tracked_words=table.attrs.pop(_TRACKED_WORDS_ATTRIBUTE),
    )


def _build_fill_table(view: CorpusView, sentence: str, limit: int) -> pd.DataFrame:
    """Return the result's table, with the tracked words in its `attrs` so that they are cached."""
    corpus = view.corpus
    years = np.array(sorted(view.word_counts_by_year))
    model = load_model(resolve_committed_directory(view.store.model_directory))
    probabilities = predict_masked_token(model, corpus, sentence, years)  # (years, vocab_size)

    tokens = [corpus.tokenizer.id_to_token(index) or "" for index in range(probabilities.shape[1])]
    word_mask = _find_whole_words(corpus, tokens)
    ranked_ids = _rank_words(probabilities, word_mask)  # (years, words)
    tracked_ids = _rank_words(probabilities.max(axis=0), word_mask)[:TRACKED_WORD_COUNT]

    rows = []
    for year, year_probabilities, token_ids in zip(years, probabilities, ranked_ids, strict=True):
        is_listed = (np.arange(len(token_ids)) < limit) | np.isin(token_ids, tracked_ids)
        for index in np.flatnonzero(is_listed):
            token_id = token_ids[index]
            probability = float(year_probabilities[token_id])
            rows.append((year, tokens[token_id], probability, index + 1))
    table = pd.DataFrame(rows, columns=["year", "word", "probability", "rank"])
    table.attrs[_TRACKED_WORDS_ATTRIBUTE] = [tokens[token_id] for token_id in tracked_ids]
    return table


def _find_whole_words(corpus: Corpus, tokens: list[str]) -> np.ndarray:
    """Return a mask that excludes special tokens, years, punctuation and later subwords."""
    word_mask = np.array(
        [is_word(token) and not token.startswith(_SUBWORD_PREFIX) for token in tokens]
    )
    word_mask[: corpus.year_token_ids.stop] = False
    return word_mask


def _rank_words(scores: np.ndarray, word_mask: np.ndarray) -> np.ndarray:
    """Return the token ids in `word_mask` by descending non-negative score, on the last axis."""
    return np.argsort(-np.where(word_mask, scores, -1), axis=-1)[..., : word_mask.sum()]
