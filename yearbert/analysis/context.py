"""The input of every analysis: a corpus view, its opened embedders and its cached tables."""

import os
from collections.abc import Callable, Iterable, Sequence
from io import BytesIO

import numpy as np
lazy import pandas as pd

from yearbert.analysis.provenance import ModelSummary, Provenance
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import EMBEDDING_VERSION, Embedder
from yearbert.embeddings.registry import METHODS, needs_model
from yearbert.errors import YearbertError, check_range, format_option
from yearbert.storage.atomic import resolve_committed_directory
from yearbert.storage.cache import Arrays, Artifact
from yearbert.text.periods import Period, Years, split_into_periods
from yearbert.text.terms import Term

MAX_PERIODS = 50
MAX_ROWS = 100_000
# For the cache key and provenance of an analysis that queries the language model directly.
MODEL_METHODS = ("yearbert",)

type Names = str | Iterable[str]
type PathLike = str | os.PathLike[str]


class AnalysisContext:
    """Validates a request against a view, and keeps embedders open between requests."""

    def __init__(self, view: CorpusView) -> None:
        self.view = view
        # By method name: the key of the stored data that it was opened on, and the embedder.
        self._embedders: dict[str, tuple[object, Embedder]] = {}

    def parse_terms(self, queries: Names | None) -> list[Term]:
        """Parse and deduplicate terms, before any model is loaded or fitted.

        Raises:
            UnknownTerm: A term does not occur in the view.
        """
        terms = list(dict.fromkeys(Term.parse(query) for query in list_names(queries)))
        for term in terms:
            self.view.find_occurrences(term)
        return terms

    def parse_period(self, years: Years | None) -> Period:
        """Parse a range and clip it to the years with text. None selects all of them."""
        if years is None:
            return self.view.year_range
        return Period.parse(years).clip_to_years(self.view.word_counts_by_year)

    def split_into_periods(self, period_count: int) -> list[Period]:
        """Partition the view into at most `period_count` periods of about equal text."""
        check_range(format_option("periods"), period_count, 2, MAX_PERIODS)
        return split_into_periods(self.view.word_counts_by_year, period_count)

    def parse_two_periods(self, between: tuple[Years, Years] | None) -> list[Period]:
        """Return two disjoint periods, the earlier first. None selects the halves of the text."""
        if between:
            periods = sorted(self.parse_period(years) for years in between)
        else:
            periods = self.split_into_periods(2)
        if len(periods) != 2 or periods[0].last >= periods[1].first:
            example = format_option("between", ("1850-1899", "1900-1950"))
            raise YearbertError(
                f"Name two periods that share no year, as in {example}, and not "
                f"{' and '.join(map(str, periods))}."
            )
        return periods

    def require_running_text(self, feature: str) -> None:
        """Raise `YearbertError`, naming `feature`, if the corpus consists of ngrams."""
        if self.view.corpus.ngrams:
            raise YearbertError(
                f"{feature} needs running text, and this study holds counts of ngrams. Use "
                f"`frequency`, or a method such as {format_option('method', 'ppmi')} or "
                f"{format_option('method', 'tagged-svd')}."
            )

    def require_whole_corpus(self, feature: str) -> None:
        """Raise `YearbertError`, naming `feature`, if the view is filtered."""
        if self.view.is_filtered:
            raise YearbertError(
                f"{feature} takes a whole study, and not one that `within` has filtered."
            )

    def require_all_sources(self, feature: str) -> None:
        """Raise `YearbertError`, naming `feature`, for ngrams or a filter by source or state."""
        self.require_running_text(feature)
        if self.view.filter_labels:
            raise YearbertError(
                f"{feature} queries the model, which learned from all sources and states at once, "
                f"and cannot be restricted to {', '.join(self.view.filter_labels)}. Restrict it by "
                "years only, or prepare and train a study of that subset."
            )

    def get_default_methods(self) -> list[str]:
        """Return the model and its baseline, or two count-based methods for ngrams."""
        return ["tagged-svd", "ppmi"] if self.view.corpus.ngrams else ["yearbert", "sgns"]

    def get_available_default_methods(self) -> list[str]:
        """Like `get_default_methods`, but with two static methods if no model is trained."""
        method_names = self.get_default_methods()
        if needs_model(method_names) and not self.view.store.find_model():
            return ["deep-context", "sgns"]
        return method_names

    def get_embedder(self, method_name: str) -> Embedder:
        """Return a method's embedder. It is reopened after its model or vectors are replaced.

        Raises:
            YearbertError: The method needs a model or running text that the study lacks.
        """
        data_key = self._get_data_key(method_name)
        opened = self._embedders.get(method_name)
        if opened is None or opened[0] != data_key:
            opened = (data_key, METHODS[method_name].create_embedder(self.view))
            self._embedders[method_name] = opened
        return opened[1]

    def get_embedders(self, method_names: Sequence[str]) -> dict[str, Embedder]:
        """Return `get_embedder` of each of `method_names`, by name."""
        return {name: self.get_embedder(name) for name in method_names}

    def get_cached_table(
        self,
        artifact: Artifact,
        method_names: Sequence[str],
        key: object,
        compute: Callable[[], pd.DataFrame],
    ) -> pd.DataFrame:
        """Load a result's table from the cache without opening any embedder, or compute it.

        Args:
            artifact: The kind of table and its version.
            method_names: The methods that the table depends on.
            key: The other inputs of `compute`.
            compute: Returns the table. Its `attrs` are cached with it.
        """

        def serialize_table() -> Arrays:
            buffer = BytesIO()
            compute().to_feather(buffer)
            return {"feather": np.frombuffer(buffer.getvalue(), np.uint8)}

        method_keys = [(name, self._get_data_key(name)) for name in method_names]
        arrays = self.view.get_cached_arrays(artifact, (method_keys, key), serialize_table)
        return pd.read_feather(BytesIO(arrays["feather"]))

    def get_provenance(self, method_names: Sequence[str] = ()) -> Provenance:
        """Describe the view, and also the model if any of `method_names` uses it."""
        manifest = self.view.store.corpus_manifest
        return Provenance(
            corpus_name=manifest.name,
            fingerprint=manifest.fingerprint,
            year_range=self.view.year_range,
            filter_labels=self.view.filter_labels,
            is_filtered=self.view.is_filtered,
            model=self.find_model_summary() if needs_model(method_names) else None,
        )

    def find_model_summary(self) -> ModelSummary | None:
        """Describe the study's model, if it has one."""
        store = self.view.store
        manifest = store.find_model()
        if manifest is None:
            return None
        return ModelSummary(resolve_committed_directory(store.model_directory), manifest)

    def _get_data_key(self, method_name: str) -> object:
        method = METHODS[method_name]
        if method.needs_running_text:
            self.require_running_text(f"The method {method_name}")
        return EMBEDDING_VERSION, method.get_data_key(self.view.store)


def list_names(names: Names | None) -> list[str]:
    """Normalize one string, several, or None to a list."""
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(names)
