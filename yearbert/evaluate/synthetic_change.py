"""`evaluate planted`: score methods by how well they rank pseudowords of known change."""

import json
import logging
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure
lazy from scipy.stats import spearmanr

from yearbert.analysis.context import AnalysisContext, PathLike
from yearbert.analysis.provenance import UNLEARNED_MODEL_WARNING
from yearbert.analysis.result import StudyResult, to_records
from yearbert.corpus.documents import Document
from yearbert.corpus.excerpts import read_documents
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import Embedder
from yearbert.embeddings.registry import METHODS, needs_model, parse_method_names
from yearbert.errors import YearbertError
from yearbert.evaluate.pseudowords import SyntheticChangeDataset, inject_pseudowords
from yearbert.evaluate.smoothness import score_smoothness
from yearbert.ingest.cleaning.config import CleaningConfig
from yearbert.ingest.skips import SkipReport
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.storage.atomic import remove_directory_atomically
from yearbert.storage.store import StudyStore
from yearbert.text.terms import Term
lazy from yearbert.ingest.pipeline import PrepareConfig, prepare_study
lazy from yearbert.plotting.synthetic_change import plot_planted
lazy from yearbert.training.config import TrainConfig, check_seed
lazy from yearbert.training.progress import train_with_progress

logger = logging.getLogger(__name__)

_SEED_DIRECTORY_PREFIX = "seed-"
_RANKING_COLUMNS = ("smoothness", "seconds")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SyntheticChangeResult(StudyResult):
    """A row per seed, method and pseudoword: its true `strength` and the method's `score`.

    Attributes:
        word_count: The number of pseudowords per seed.
        occurrence_count: The occurrences of each in each period.
        minutes: The training budget per seed.
    """

    word_count: int
    occurrence_count: int
    minutes: float
    seeds: tuple[int, ...]

    @property
    def runs(self) -> pd.DataFrame:
        """Spearman's correlation of score with strength, per method and seed."""
        return compute_rank_correlations(self.table)

    @property
    def spearman(self) -> pd.Series:
        """Each method's mean correlation over the seeds."""
        return self.runs.groupby("method", sort=False)["spearman"].mean()

    @property
    def ranking(self) -> pd.DataFrame:
        """A row per method, the best first, with its smoothness and seconds if measured."""
        measured_columns = [column for column in _RANKING_COLUMNS if column in self.table]
        means = self.table.groupby("method")[measured_columns].mean()
        correlations = self.spearman.sort_values(ascending=False).rename("planted")
        return correlations.to_frame().join(means).reset_index()

    def to_json(self) -> object:
        return {
            "ranking": to_records(self.ranking),
            "spearman": json.loads(self.spearman.to_json()),
            "runs": to_records(self.runs),
            "words": to_records(self.table),
        }

    def get_settings(self) -> dict[str, Any]:
        return {
            "words": self.word_count,
            "uses": self.occurrence_count,
            "minutes": self.minutes,
            "seeds": list(self.seeds),
        }

    def plot(self) -> Figure:
        corpus_label = self._format_corpus_and_years()
        subtitle = f"{corpus_label}. {self.word_count} invented words of known change"
        return plot_planted(self.runs, self.ranking, subtitle)


def evaluate_synthetic_change(
    context: AnalysisContext,
    minutes: float,
    *,
    methods: str | Sequence[str] | None,
    seeds: Sequence[int],
    words: int,
    uses: int,
    size: str | None,
    keep: PathLike | None,
    rank: bool,
    progress: bool,
) -> SyntheticChangeResult:
    """For each seed, inject pseudowords into a copy of the corpus, train on it, and score.

    See `Study.evaluate_planted` for the arguments. The study of `context` is not modified.

    Raises:
        YearbertError: An argument is invalid, the view is filtered, or the corpus is too small.
    """
    context.require_whole_corpus("The planted test")
    method_names = parse_method_names(methods or "all")
    for seed in seeds:
        check_seed(seed)
    if keep and any(Path(keep).glob(f"{_SEED_DIRECTORY_PREFIX}*")):
        raise YearbertError(f"{keep} already holds planted studies. Name another directory.")

    documents = list(read_documents(context.view.store))
    tables = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        output_directory = Path(keep or temporary_directory).expanduser()
        for seed in dict.fromkeys(seeds):
            logger.info("Planting %d words with seed %d.", words, seed)
            dataset = inject_pseudowords(documents, words, uses, seed)
            study_path = output_directory / f"{_SEED_DIRECTORY_PREFIX}{seed}"
            store = prepare_synthetic_study(study_path, dataset.documents)
            if needs_model(method_names):
                config = TrainConfig(size=size and size.lower(), seed=seed)
                if not train_with_progress(store, config, minutes, progress).has_learned:
                    logger.warning(UNLEARNED_MODEL_WARNING)
            embedders = AnalysisContext(CorpusView.open(store)).get_embedders(method_names)
            score_methods = score_and_profile_methods if rank else score_pseudowords
            tables.append(score_methods(embedders, dataset).assign(seed=seed))
    return SyntheticChangeResult(
        table=pd.concat(tables, ignore_index=True),
        provenance=context.get_provenance(),
        word_count=words,
        occurrence_count=uses,
        minutes=minutes,
        seeds=tuple(seeds),
    )


def prepare_synthetic_study(path: Path, documents: Sequence[Document]) -> StudyStore:
    """Prepare a study of `documents` with a new held-out split, and with all of their text."""
    unassigned_documents = (document._replace(held_out_fraction=None) for document in documents)
    # Near-duplicate removal would delete occurrences of the pseudowords.
    config = PrepareConfig(cleaning=CleaningConfig(keep_repeats=True))
    return prepare_study(path, unassigned_documents, SkipReport(), config)


def score_pseudowords(
    embedders: Mapping[str, Embedder], dataset: SyntheticChangeDataset
) -> pd.DataFrame:
    """Return a row per method and pseudoword, with the cosine distance between its two periods."""
    terms = [Term.parse(word) for word in dataset.strengths]
    periods = [dataset.before, dataset.after]
    rows = []
    for method_name, embedder in embedders.items():
        for term, embeddings in zip(terms, embedder.embed_by_period(terms, periods), strict=True):
            rows.append(
                {
                    "method": method_name,
                    "word": term.text,
                    "strength": dataset.strengths[term.text],
                    "score": float(compute_cosine_distance(*embeddings.by_period)),
                    "basis": embeddings.embedding_kind,
                }
            )
    return pd.DataFrame(rows)


def compute_rank_correlations(scores: pd.DataFrame) -> pd.DataFrame:
    """Return Spearman's correlation of `score` with `strength`, per `method` and `seed`."""
    rows = []
    for (method_name, seed), run in scores.groupby(["method", "seed"], sort=False):
        # A word that a method cannot score counts as unchanged.
        correlation = spearmanr(np.nan_to_num(run["score"]), run["strength"]).statistic
        rows.append({"method": method_name, "seed": seed, "spearman": correlation})
    return pd.DataFrame(rows)


def score_and_profile_methods(
    embedders: Mapping[str, Embedder], dataset: SyntheticChangeDataset
) -> pd.DataFrame:
    """Like `score_pseudowords`, with smoothness and with cold-cache seconds, training included."""
    tables = []
    for method_name, embedder in embedders.items():
        store = embedder.view.store
        remove_directory_atomically(store.cache_directory)
        start_time = time.perf_counter()
        table = score_pseudowords({method_name: embedder}, dataset)
        seconds = time.perf_counter() - start_time
        if METHODS[method_name].needs_model:
            seconds += store.require_model().training_seconds
        periods = [dataset.before, dataset.after]
        smoothness_table = score_smoothness(embedder.view, {method_name: embedder}, periods)
        [smoothness] = smoothness_table["smoothness"]
        tables.append(table.assign(seconds=seconds, smoothness=smoothness))
    return pd.concat(tables, ignore_index=True)
