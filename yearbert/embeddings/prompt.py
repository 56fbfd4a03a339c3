"""The methods `yearbert` and `original`: a term is the embedding of the prompt `YEAR: n | term`.

A prompt embeds in any year, and has no dates to permute. Both methods therefore take the periods
with support, and the null distribution, from the term's contextual embeddings.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import Embedder, TermEmbeddings
from yearbert.embeddings.contextual import ContextualEmbedder, ContextualTermEmbeddings
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.io import load_model
from yearbert.modeling.prompt_encoder import embed_prompts_in_batches, tokenize_term
from yearbert.stats.linalg import compute_weighted_mean, l2_normalize
from yearbert.text.periods import Period
from yearbert.text.terms import Term


class PromptEmbedder(ABC):
    """What the two prompt methods share.

    Raises:
        YearbertError: The study has no model, or a stale or damaged one.
    """

    def __init__(self, view: CorpusView) -> None:
        self.view = view
        self._contextual = ContextualEmbedder(view)
        self.occurrence_embedder = self._contextual.occurrence_embedder

    @property
    def cache_key(self) -> object:
        return type(self).__name__, self._contextual.cache_key

    def get_finest_periods(self) -> list[Period]:
        return self._contextual.get_finest_periods()

    def embed_by_period(
        self, terms: Sequence[Term], periods: Sequence[Period]
    ) -> Iterator[TermEmbeddings]:
        contextual_embeddings = self._contextual.embed_by_period(terms, periods)
        return self._embed_terms(terms, periods, contextual_embeddings)

    def embed_curves(self, terms: Sequence[Term]) -> Iterator[TermEmbeddings]:
        contextual_embeddings = self._embed_contextual_curves(terms)
        return self._embed_terms(terms, self.get_finest_periods(), contextual_embeddings)

    def prefit_null(self, periods: Sequence[Period]) -> None:
        self._contextual.prefit_null(periods)

    def _embed_contextual_curves(self, terms: Sequence[Term]) -> Iterator[ContextualTermEmbeddings]:
        return self._contextual.embed_curves(terms)

    def _embed_terms(
        self,
        terms: Sequence[Term],
        periods: Sequence[Period],
        contextual_embeddings: Iterable[ContextualTermEmbeddings],
    ) -> Iterator[TermEmbeddings]:
        for term, contextual in zip(terms, contextual_embeddings, strict=True):
            yield self._embed_term(term, periods, contextual)

    @abstractmethod
    def _embed_term(
        self, term: Term, periods: Sequence[Period], contextual: ContextualTermEmbeddings
    ) -> TermEmbeddings:
        """Return the embeddings of `term`, given its `contextual` ones."""


class GroundedPromptEmbedder(PromptEmbedder):
    """Implements `Embedder` with prompts for the grounded terms, and occurrences for the others.

    Grounding is self-distillation: it trains a term's prompts to embed as its occurrences do.
    """

    def __init__(self, view: CorpusView) -> None:
        super().__init__(view)
        manifest = self._contextual.encoder.manifest
        # A prompt represents the whole corpus, and so cannot answer for a subset.
        self._grounded_terms = frozenset(() if view.is_filtered else manifest.grounded_terms)

    def get_subsampled_embedder(self) -> Embedder:
        # The prompts were distilled from the stored occurrences, and would only add run time.
        return self._contextual.get_subsampled_embedder()

    def get_shared_space_embedder(self, terms: Sequence[Term]) -> Embedder:
        return self if all(map(self._is_grounded, terms)) else self._contextual

    def get_vocabulary_embedder(self) -> Embedder:
        return self._contextual

    @cached_property
    def _model(self) -> MaskedLM:
        encoder = self._contextual.encoder
        return load_model(encoder.model_directory).to(encoder.device_config.device)

    def _is_grounded(self, term: Term) -> bool:
        return term.text in self._grounded_terms

    def _embed_contextual_curves(self, terms: Sequence[Term]) -> Iterator[ContextualTermEmbeddings]:
        """A grounded curve is tested on the stored occurrences that it was distilled from."""
        grounded_terms = [term for term in terms if self._is_grounded(term)]
        other_terms = [term for term in terms if not self._is_grounded(term)]
        from_store = self._contextual.get_subsampled_embedder().embed_curves(grounded_terms)
        from_model = self._contextual.embed_curves(other_terms)
        return (next(from_store if self._is_grounded(term) else from_model) for term in terms)

    def _embed_term(
        self, term: Term, periods: Sequence[Period], contextual: ContextualTermEmbeddings
    ) -> TermEmbeddings:
        if not self._is_grounded(term):
            return contextual
        return _embed_from_prompts(self._model, self.view, term, periods, contextual)


class PretrainedPromptEmbedder(PromptEmbedder):
    """Implements `Embedder` with the prompts of the model before grounding.

    It is a baseline: its distances do not measure change of meaning, and so are not tested.
    """

    def get_subsampled_embedder(self) -> Self:
        embedder = copy.copy(self)
        embedder._contextual = self._contextual.get_subsampled_embedder()
        return embedder

    def get_shared_space_embedder(self, terms: Sequence[Term]) -> Self:
        return self

    def get_vocabulary_embedder(self) -> Self:
        return self

    def _embed_term(
        self, term: Term, periods: Sequence[Period], contextual: ContextualTermEmbeddings
    ) -> TermEmbeddings:
        model = self._contextual.encoder.model
        embeddings = _embed_from_prompts(model, self.view, term, periods, contextual)
        return replace(embeddings, is_testable=False)


def _embed_from_prompts(
    model: MaskedLM,
    view: CorpusView,
    term: Term,
    periods: Sequence[Period],
    contextual: ContextualTermEmbeddings,
) -> TermEmbeddings:
    """Replace the vectors of `contextual` by prompt embeddings, weighted by each year's count."""
    years = view.corpus.timeline.years
    subword_ids = tokenize_term(view.corpus, term)
    # (1 + years, hidden_size), with the undated prompt first.
    [prompt_vectors] = embed_prompts_in_batches(model, [subword_ids], np.arange(len(years)))

    membership = np.array([period.contains_years(years) for period in periods])  # (periods, years)
    year_weights = membership * contextual.yearly_counts
    period_means = l2_normalize(year_weights @ l2_normalize(prompt_vectors[1:]))
    if view.is_filtered:
        undated = compute_weighted_mean(period_means, contextual.occurrence_counts)
    else:
        undated = prompt_vectors[0]
    return replace(
        contextual,
        by_period=np.where(contextual.valid_mask[:, None], period_means, np.nan),
        undated=undated,
        embedding_kind="string",
    )
