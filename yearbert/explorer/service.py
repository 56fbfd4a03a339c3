"""Runs the page's queries on a study, and keeps recent results in memory."""

import itertools
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache

from yearbert.analysis.provenance import ModelSummary
from yearbert.analysis.result import Result
from yearbert.embeddings.registry import METHODS
from yearbert.errors import YearbertError
from yearbert.explorer.queries import QUERIES, JsonObject, QueryParameters
from yearbert.study import Study

MAX_CACHED_RESULTS = 64
MAX_SUGGESTIONS = 8
SUGGESTION_VOCABULARY_SIZE = 50_000


@dataclass
class _CacheEntry:
    """Concurrent requests for one result wait on `lock`, so that it is computed once."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    result: Result | None = None


class QueryService:
    """The API's logic, without HTTP. Its methods can be called from several threads.

    They raise `YearbertError` once the study's corpus has been replaced.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self._cache_lock = threading.Lock()
        self._cached_model: ModelSummary | None = None
        self._get_or_create_entry = lru_cache(MAX_CACHED_RESULTS)(lambda key: _CacheEntry())

    def get_result(self, query_name: str, parameters: QueryParameters) -> Result:
        """Run a query, or return its cached result.

        Raises:
            YearbertError: `query_name` is unknown, or the study rejects `parameters`.
        """
        if query_name not in QUERIES:
            choices = ", ".join(QUERIES)
            raise YearbertError(f"There is no query '{query_name}'. Choose from: {choices}.")
        query = QUERIES[query_name]
        years = None if query.select_years else parameters.years
        key = (query_name, parameters.terms, parameters.methods, parameters.text, years)
        result = self._get_cached_result(key, lambda: query.run(self.study, parameters))
        if query.select_years and parameters.years:
            return query.select_years(result, parameters.years)
        return result

    def get_response(self, query_name: str, parameters: QueryParameters) -> JsonObject:
        """Return `get_result` as the JSON object that the page renders."""
        result = self.get_result(query_name, parameters)
        return QUERIES[query_name].serialize(result)

    def describe_study(self) -> JsonObject:
        """Return the study's name, size and years, its usable methods and its default ones."""
        info = self.study.get_info()
        method_titles = {
            name: method.title
            for name, method in METHODS.items()
            if method.is_standard
            and (info.model is not None or not method.needs_model)
            and not (info.manifest.has_ngrams and method.needs_running_text)
        }
        return {
            "name": info.manifest.name,
            "words": info.word_count,
            "documents": info.document_count,
            "years": [str(min(info.word_counts_by_year)), str(max(info.word_counts_by_year))],
            "methods": method_titles,
            "usual": self.study.get_default_methods(),
        }

    def suggest_words(self, prefix: str) -> list[str]:
        """Return the most frequent words that start with `prefix`, in any letter case."""
        if not prefix:
            return []
        prefix = prefix.lower()
        words = itertools.islice(self.study.vocabulary(), SUGGESTION_VOCABULARY_SIZE)
        matches = (word for word in words if word.startswith(prefix))
        return list(itertools.islice(matches, MAX_SUGGESTIONS))

    def _get_cached_result(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        with self._cache_lock:
            # `get_info` raises if the corpus was replaced, and a new model invalidates the cache.
            model = self.study.get_info().model
            if model != self._cached_model:
                self._get_or_create_entry.cache_clear()
                self._cached_model = model
            entry = self._get_or_create_entry(key)
        with entry.lock:
            if entry.result is None:
                entry.result = compute()
            return entry.result
