"""Encode as many occurrences of the lexicon's terms as time and memory allow."""

import math
import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from yearbert.corpus.corpus import Corpus
from yearbert.corpus.spans import Spans
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.config import ModelConfig
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.occurrence_masking import encode_masked_occurrences
from yearbert.stats.sampling import sample_stratified, sample_systematic
from yearbert.training.budget import TimeBudget
from yearbert.training.config import EncodingConfig
from yearbert.training.divergence import require_finite
from yearbert.training.lexicon import Lexicon

STATE_DTYPE = np.dtype(np.float16)
# One forward pass over an excerpt encodes about this many occurrences, at this cost for each.
OCCURRENCES_PER_EXCERPT = 7
TOKENS_PER_OCCURRENCE = 6
# The corpus is processed in chunks, and the sampling rate is revised after each.
TARGET_CHUNK_COUNT = 8
MIN_CHUNK_TOKENS = 4000
MAX_CHUNK_TOKENS = 260_000
TRIAL_SECONDS = 0.2
MIN_TRIAL_EXCERPTS = 8


class EncodedOccurrences(NamedTuple):
    """Occurrences of a lexicon's terms, with a vector for each.

    Attributes:
        term_ids: (occurrences,), indexes into `lexicon`.
        vectors: (occurrences, width), float16. The last hidden state at each mask, or its
            projection into the occurrence space.
    """

    lexicon: Lexicon
    spans: Spans
    term_ids: np.ndarray
    vectors: np.ndarray

    @property
    def years(self) -> np.ndarray:
        return self.lexicon.corpus.find_years(self.spans.starts)


@dataclass(frozen=True, eq=False)
class LexiconEncoder:
    """Samples and encodes occurrences, with priority for sparse periods and for rare terms.

    Attributes:
        deadline_seconds: The chunk that ends after this time on `budget` is the last.
        max_occurrences: A further limit, for a run without a time budget.
    """

    model: MaskedLM
    device_config: DeviceConfig
    config: EncodingConfig
    budget: TimeBudget
    rng: np.random.Generator
    deadline_seconds: float = math.inf
    max_occurrences: float = math.inf

    @property
    def capacity(self) -> int:
        """The number of occurrences whose hidden states fit in memory."""
        return self.config.max_state_bytes // (STATE_DTYPE.itemsize * self.model.config.hidden_size)

    def encode_corpus(self, corpus: Corpus, model_config: ModelConfig) -> EncodedOccurrences:
        """Select the largest lexicon that the limits allow, and encode its occurrences."""
        config = self.config
        trial_tokens = TRIAL_SECONDS * model_config.estimate_inference_throughput(
            self.device_config
        )
        occurrences_per_second = self._measure_throughput(corpus, trial_tokens)
        occurrence_count = min(self._estimate_remaining(occurrences_per_second), self.capacity)
        word_counts = corpus.word_counts[: config.max_lexicon_size]
        cumulative_costs = np.minimum(word_counts, config.occurrences_per_term).cumsum()
        size = max(config.min_lexicon_size, int(cumulative_costs.searchsorted(occurrence_count)))
        lexicon = Lexicon.select_terms(corpus, size, config, self.rng)
        return self.encode_occurrences(lexicon, occurrences_per_second)

    def encode_occurrences(
        self, lexicon: Lexicon, occurrences_per_second: float
    ) -> EncodedOccurrences:
        """Encode a stratified sample of the occurrences of `lexicon`.

        Args:
            lexicon: The terms.
            occurrences_per_second: A first estimate of the throughput.

        Raises:
            DivergenceError: A hidden state is not finite in float16.
        """
        corpus = lexicon.corpus
        stratum_sizes = _count_by_term_and_bin(lexicon)
        excerpt_bins = corpus.timeline.find_bin_indexes(corpus.excerpt_years)
        chunks = self._split_into_chunks(corpus, excerpt_bins, occurrences_per_second)
        capacity = int(min(self.capacity, stratum_sizes.sum(), self.max_occurrences))
        buffer = _OccurrenceBuffer(capacity, self.model.config.hidden_size)
        start_seconds = self.budget.elapsed_seconds

        for chunk_index, excerpt_indexes in enumerate(chunks):
            progress_fraction = max(chunk_index / len(chunks), buffer.size / max(1, capacity))
            self.budget.report_progress("Occurrence encoding", progress_fraction)
            term_ids, spans = lexicon.find_occurrences(excerpt_indexes)
            bin_indexes = excerpt_bins[corpus.find_excerpt_indexes(spans.starts)]
            sizes = stratum_sizes[term_ids, bin_indexes]
            sample_size = self._compute_sample_size(
                sizes,
                excerpt_count=len(excerpt_indexes),
                remaining_chunk_count=len(chunks) - chunk_index,
                remaining_count=self._estimate_remaining(occurrences_per_second, buffer.size),
                free_capacity=capacity - buffer.size,
            )
            sample = self._sample_stratified(sizes, sample_size)
            states, encoded_indexes = self._encode_spans(corpus, spans.take(sample))
            encoded_sample = sample[encoded_indexes]
            buffer.append_rows(spans.take(encoded_sample), term_ids[encoded_sample], states)

            elapsed_seconds = self.budget.elapsed_seconds
            occurrences_per_second = max(1, buffer.size) / (elapsed_seconds - start_seconds)
            if elapsed_seconds >= self.deadline_seconds or buffer.size == capacity:
                break
        return buffer.to_occurrences(lexicon)

    def _encode_spans(self, corpus: Corpus, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
        self.model.eval()
        return encode_masked_occurrences(self.model, self.device_config, corpus, spans)

    def _measure_throughput(self, corpus: Corpus, trial_tokens: float) -> float:
        """Return the occurrences encoded per second, in a trial on about `trial_tokens`."""
        if math.isinf(self.deadline_seconds):
            return math.inf  # Without a deadline, the throughput limits nothing.
        corpus_fraction = min(trial_tokens, MAX_CHUNK_TOKENS) / len(corpus.token_ids)
        excerpt_count = max(MIN_TRIAL_EXCERPTS, int(corpus_fraction * corpus.excerpt_count))
        excerpt_indexes = sample_systematic(np.arange(corpus.excerpt_count), excerpt_count)
        occurrence_count = OCCURRENCES_PER_EXCERPT * len(excerpt_indexes)
        word_starts = sample_systematic(corpus.find_word_starts(excerpt_indexes), occurrence_count)
        spans = corpus.get_word_spans(word_starts)
        self._encode_spans(corpus, spans)  # Warms up the kernels.
        start_time = time.perf_counter()
        self._encode_spans(corpus, spans)
        return spans.size / (time.perf_counter() - start_time)

    def _estimate_remaining(self, occurrences_per_second: float, encoded_count: int = 0) -> float:
        """Return the number of occurrences that the deadline and `max_occurrences` still allow."""
        remaining_seconds = self.deadline_seconds - self.budget.elapsed_seconds
        return min(occurrences_per_second * remaining_seconds, self.max_occurrences - encoded_count)

    def _split_into_chunks(
        self, corpus: Corpus, excerpt_bins: np.ndarray, occurrences_per_second: float
    ) -> list[np.ndarray]:
        """Order all excerpts so that sparse time bins tend to come first, and split them."""
        bin_sizes = np.bincount(excerpt_bins)[excerpt_bins]
        order = self._sample_stratified(bin_sizes**0.5, corpus.excerpt_count)
        token_count = self._estimate_remaining(occurrences_per_second) * TOKENS_PER_OCCURRENCE
        chunk_tokens = np.clip(token_count / TARGET_CHUNK_COUNT, MIN_CHUNK_TOKENS, MAX_CHUNK_TOKENS)
        chunk_count = 1 + int(len(corpus.token_ids) / chunk_tokens)
        return np.array_split(order, min(len(order), chunk_count))

    def _compute_sample_size(
        self,
        stratum_sizes: np.ndarray,
        *,
        excerpt_count: int,
        remaining_chunk_count: int,
        remaining_count: float,
        free_capacity: int,
    ) -> int:
        """Return how many of a chunk's occurrences to encode, given each one's stratum size."""
        sufficient_size = np.minimum(1, self.config.occurrences_per_bin / stratum_sizes).sum()
        sample_size = min(remaining_count / remaining_chunk_count, sufficient_size)
        # Fewer occurrences would need the same number of forward passes.
        sample_size = max(OCCURRENCES_PER_EXCERPT * excerpt_count, sample_size)
        # Memory is divided among the chunks that there will be time for.
        reachable_chunk_count = np.clip(remaining_count / sample_size, 1, remaining_chunk_count)
        return math.ceil(min(sample_size, free_capacity / reachable_chunk_count))

    def _sample_stratified(self, stratum_sizes: np.ndarray, max_count: int) -> np.ndarray:
        return sample_stratified(stratum_sizes, self.rng.random(len(stratum_sizes)), max_count)


class _OccurrenceBuffer:
    """Preallocated arrays, so that the hidden states are never in memory twice."""

    def __init__(self, capacity: int, hidden_size: int) -> None:
        self.size = 0
        self._starts = np.empty(capacity, np.int64)
        self._ends = np.empty(capacity, np.int64)
        self._term_ids = np.empty(capacity, np.int64)
        self._states = np.empty((capacity, hidden_size), STATE_DTYPE)

    def append_rows(self, spans: Spans, term_ids: np.ndarray, states: np.ndarray) -> None:
        rows = slice(self.size, self.size + spans.size)
        self._starts[rows] = spans.starts
        self._ends[rows] = spans.ends
        self._term_ids[rows] = term_ids
        self._states[rows] = states
        require_finite("hidden_states", self._states[rows])
        self.size = rows.stop

    def to_occurrences(self, lexicon: Lexicon) -> EncodedOccurrences:
        rows = slice(self.size)
        spans = Spans(self._starts[rows], self._ends[rows])
        return EncodedOccurrences(lexicon, spans, self._term_ids[rows], self._states[rows])


def _count_by_term_and_bin(lexicon: Lexicon) -> np.ndarray:
    """Return the size of each stratum in the whole corpus, (terms, time bins)."""
    timeline = lexicon.corpus.timeline
    years = timeline.years_with_text
    counts = np.zeros((len(lexicon), len(timeline.bin_coordinates)))
    counts_by_year = lexicon.counts_by_year.T[years - timeline.years[0]]  # (years, terms)
    np.add.at(counts.T, timeline.find_bin_indexes(years), counts_by_year)
    return counts
