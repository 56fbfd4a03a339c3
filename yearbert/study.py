"""The Python API. Each method of `Study` passes its arguments to one module below."""

import copy
import logging
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

lazy import datasets

lazy from yearbert.analysis.atlas import AtlasResult, compute_atlas
lazy from yearbert.analysis.changes import ChangesResult, compute_changes
lazy from yearbert.analysis.construction import (
    ConstructionResult,
    compute_construction,
    compute_filler_passages,
)
lazy from yearbert.analysis.context import AnalysisContext, Names, PathLike, list_names
lazy from yearbert.analysis.dating import DatingResult, compute_dating
lazy from yearbert.analysis.drift import DriftResult, compute_drift
lazy from yearbert.analysis.export import export_vectors
lazy from yearbert.analysis.fill import FillResult, compute_fill
lazy from yearbert.analysis.frequency import FrequencyResult, compute_frequency
lazy from yearbert.analysis.info import StudyInfo, compute_info
lazy from yearbert.analysis.laws import LawsResult, compute_laws
lazy from yearbert.analysis.neighbours import NeighboursResult, compute_neighbours
lazy from yearbert.analysis.overview import OverviewResult, compute_overview
lazy from yearbert.analysis.passages import PassagesResult, compute_passages
lazy from yearbert.analysis.provenance import UNLEARNED_MODEL_WARNING
lazy from yearbert.analysis.senses import SensesResult, compute_senses
lazy from yearbert.analysis.sources import SourcesResult, compute_sources
lazy from yearbert.analysis.trajectory import TrajectoryResult, compute_trajectory
lazy from yearbert.corpus.excerpts import read_excerpt_table
lazy from yearbert.corpus.filters import filter_view
lazy from yearbert.corpus.view import CorpusView
lazy from yearbert.embeddings.static import histwords
lazy from yearbert.evaluate import known_pairs, smoothness, synthetic_change
lazy from yearbert.ingest.cleaning.config import CleaningConfig
lazy from yearbert.ingest.columns import ColumnNames
lazy from yearbert.ingest.pipeline import PrepareConfig, prepare_study
lazy from yearbert.ingest.readers import Input, read_documents
lazy from yearbert.ingest.skips import SkipReport
lazy from yearbert.reporting.presentation import write_presentation
lazy from yearbert.reporting.quotations import Quotation
lazy from yearbert.storage.store import StudyStore
lazy from yearbert.text.periods import Years
lazy from yearbert.training.config import TrainConfig
lazy from yearbert.training.progress import train_with_progress

logger = logging.getLogger(__name__)

DEFAULT_TAGGER = "en_core_web_sm"


class Study:
    """One directory: a prepared corpus, the model trained on it, and caches.

    A query returns a result with a `table`, `notes`, `plot()` and `save(path)`. Every method
    raises `YearbertError` for a mistake in its arguments, a missing model or a damaged file, and
    if `prepare` has replaced the corpus since the study was opened. A term that does not occur
    raises the subclass `UnknownTerm`.

    Example:
        study = Study.prepare("text", "papers")
        study.train(minutes=15)
        study.drift("telegraph", "New York").save("drift.png")
    """

    def __init__(self, path: PathLike) -> None:
        """Open the study that `Study.prepare` wrote to `path`."""
        self.path = Path(path).expanduser()
        self._store = StudyStore.open(self.path)
        self._context: AnalysisContext | None = None

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    # Building a study

    @classmethod
    def prepare(
        cls,
        inputs: Input | Iterable[Input],
        path: PathLike,
        *,
        name: str | None = None,
        overwrite: bool = False,
        add: bool = False,
        columns: Mapping[str, str | None] | None = None,
        encoding: str = "utf-8",
        keep_repeats: bool = False,
    ) -> Self:
        """Read, clean, tokenize and index dated text, and open the resulting study.

        Args:
            inputs: Files, directories, archives, hub datasets, or records with text and a date.
            path: The study's directory.
            name: The corpus's name in figures. By default, the directory's name.
            overwrite: Replace a study of other text, and delete its model.
            add: Add to the study's text.
            columns: The column names for any of "text", "date", "source", "state" and "page".
            encoding: The encoding of text files.
            keep_repeats: Skip the deduplication of advertisements and reprints.
        """
        cleaning = CleaningConfig(keep_repeats=keep_repeats)
        config = PrepareConfig(name=name, overwrite=overwrite, add=add, cleaning=cleaning)
        skip_report = SkipReport()
        column_names = ColumnNames.from_mapping(columns or {})
        documents = read_documents(inputs, skip_report, column_names, encoding)
        prepare_study(Path(path).expanduser(), documents, skip_report, config)
        if skip_report.counts:
            logger.warning("Skipped: %s.", skip_report)
        return cls(path)

    def train(
        self,
        minutes: float | None = None,
        *,
        steps: int | None = None,
        more: bool = False,
        size: str | None = None,
        from_model: PathLike | None = None,
        seed: int = 0,
        device: str | None = None,
        overwrite: bool = False,
        progress: bool = True,
    ) -> Self:
        """Pretrain and ground the model, or resume an interrupted run. Returns this study.

        Args:
            minutes: The time budget of the whole run. By default, 10.
            steps: Pretrain for this many steps instead, which makes a CPU run reproducible.
            more: Train a finished model further.
            size: "tiny", "mini" or "base". By default, the best for the time and the hardware.
            from_model: A pretrained encoder to start from: a directory, or a name on the hub.
            seed: Determines the initial weights and the order of the batches.
            device: "cuda", "mps" or "cpu". By default, the fastest one present.
            overwrite: Replace a trained model, once the new one is complete.
            progress: Show a progress bar on standard error.
        """
        start_time = time.monotonic()  # Before torch is imported, which counts against the budget.
        context = self._get_context()
        context.require_running_text("`train`")
        context.require_whole_corpus("`train`")
        config = TrainConfig(
            size=size and size.lower(),
            base_model=None if from_model is None else os.fspath(from_model),
            seed=seed,
            device=device and device.lower(),
            steps=steps,
            overwrite=overwrite,
            more=more,
        )
        manifest = train_with_progress(self._store, config, minutes, progress, start_time)
        if not manifest.has_learned:
            logger.warning(UNLEARNED_MODEL_WARNING)
        return self

    def import_histwords(self, path: PathLike) -> list[int]:
        """Import a directory or zip file of HistWords vectors. Returns their decades."""
        return histwords.import_histwords(self._store, Path(path).expanduser())

    # The corpus

    def within(
        self,
        *,
        sources: Names | None = None,
        states: Names | None = None,
        years: Years | None = None,
    ) -> Self:
        """Return this study restricted to the text that matches every filter.

        Args:
            sources: Names of sources, or parts of their names.
            states: Names of states.
            years: A range, such as "1850-1899" or (1850, 1899).
        """
        source_names = list_names(sources)
        state_names = list_names(states)
        if not source_names and not state_names and years is None:
            return self
        view = filter_view(self._get_context().view, source_names, state_names, years)
        filtered_study = copy.copy(self)
        filtered_study._context = AnalysisContext(view)
        return filtered_study

    def info(self) -> dict[str, Any]:
        """Return `get_info()` as the dictionary that `yearbert info --json` prints."""
        return self.get_info().to_json()

    def get_info(self) -> StudyInfo:
        """Describe the text, what `prepare` skipped, and the model."""
        return compute_info(self._get_context())

    def overview(self) -> OverviewResult:
        """Count each year's words by source, and estimate their OCR quality."""
        return compute_overview(self._get_context())

    def excerpts(self) -> datasets.Dataset:
        """Return every excerpt's prefixed `text`, with its date, source and document."""
        view = self._get_context().view
        return datasets.Dataset(read_excerpt_table(view), fingerprint=view.digest)

    def vocabulary(self) -> Sequence[str]:
        """Return the words of the text, most frequent first."""
        return self._get_context().view.vocabulary

    def get_default_methods(self) -> list[str]:
        """Return the methods that `slides` and the explorer show by default."""
        return self._get_context().get_available_default_methods()

    # Did a term change?

    def drift(
        self,
        *terms: Names,
        methods: str | Sequence[str] | None = None,
        reference: int | None = None,
        versus: Names | None = None,
    ) -> DriftResult:
        """Measure each term's cosine distance from its undated embedding, year by year.

        Args:
            *terms: Words or phrases.
            methods: Names of methods, "all" or "static". By default, "yearbert" and "sgns".
            reference: Measure from this year instead.
            versus: Measure from these terms instead.
        """
        return compute_drift(
            self._get_context(),
            _flatten_terms(terms),
            methods=methods,
            reference=reference,
            versus=versus,
        )

    def changes(
        self,
        between: tuple[Years, Years] | None = None,
        *,
        terms: Iterable[str] | PathLike | None = None,
        method: str = "yearbert",
    ) -> ChangesResult:
        """Rank terms by their change between two periods, with p-values and q-values.

        Args:
            between: The two periods. By default, the earlier and the later half of the text.
            terms: A list of terms, or a file with one on each line. By default, the vocabulary.
            method: The embedding method.
        """
        return compute_changes(self._get_context(), between, terms=terms, method=method)

    def laws(self, *, method: str = "sgns") -> LawsResult:
        """Regress the rate of change on frequency and polysemy, on true and permuted dates."""
        return compute_laws(self._get_context(), method=method)

    # How did it change?

    def neighbours(
        self, term: str, *, method: str = "yearbert", periods: int | None = None, limit: int = 10
    ) -> NeighboursResult:
        """Find the nearest words to `term` in each period.

        Args:
            term: A word or phrase.
            method: The embedding method.
            periods: The number of periods of equal text. By default, about 5.
            limit: The number of neighbours in each period.
        """
        context = self._get_context()
        return compute_neighbours(context, term, method=method, periods=periods, limit=limit)

    def trajectory(
        self, term: str, *, method: str = "yearbert", periods: int | None = None
    ) -> TrajectoryResult:
        """Project the path of `term` among its neighbours. See `neighbours` for the arguments."""
        return compute_trajectory(self._get_context(), term, method=method, periods=periods)

    def passages(
        self, term: str, *, years: Years | None = None, limit: int = 10, around: int = 0
    ) -> PassagesResult:
        """Quote occurrences of `term`, the most typical first. It needs no model.

        Args:
            term: A word or phrase.
            years: The range to quote from. By default, all years.
            limit: The number of passages.
            around: The number of further excerpts on either side, in the column `context`.
        """
        return compute_passages(self._get_context(), term, years=years, limit=limit, around=around)

    def senses(
        self, term: str, *, count: int | None = None, periods: int | None = None
    ) -> SensesResult:
        """Cluster the occurrences of `term`, and measure each cluster's share by period.

        Args:
            term: A word or phrase.
            count: The number of clusters, from 2 to 5. By default, the one that fits best.
            periods: The number of periods of equal text. By default, periods follow the term.
        """
        return compute_senses(self._get_context(), term, count=count, periods=periods)

    def sources(self, term: str, *, periods: int = 8) -> SourcesResult:
        """Count the occurrences of `term` by source, in `periods` periods of equal text."""
        return compute_sources(self._get_context(), term, periods=periods)

    def fill(self, text: str, *, limit: int = 5) -> FillResult:
        """Predict the `limit` likeliest words for the one [MASK] in `text`, year by year."""
        return compute_fill(self._get_context(), text, limit=limit)

    def date(self, text: str) -> DatingResult:
        """Estimate the year in which `text` was written, with an 80% interval."""
        return compute_dating(self._get_context(), text)

    # The vocabulary

    def frequency(self, *terms: Names, slice_years: int | None = None) -> FrequencyResult:
        """Measure occurrences per million words over time, with logistic fits.

        Args:
            *terms: Words or phrases. By default, the 10,000 most frequent words.
            slice_years: The years in a slice. By default, 1 for named terms and 10 otherwise.
        """
        context = self._get_context()
        return compute_frequency(context, _flatten_terms(terms), slice_years=slice_years)

    def atlas(
        self,
        *,
        method: str = "structured",
        words: int | None = None,
        slice_years: int | None = None,
        period: Years | None = None,
        colour: str = "slope",
    ) -> AtlasResult:
        """Map the vocabulary in two dimensions, coloured by its trends in frequency.

        Args:
            method: The embedding method.
            words: The number of words. By default, 10,000, or 3,000 for a model.
            slice_years: The years in a slice. By default, 10.
            period: The range whose frequencies set the size of each word. By default, all years.
            colour: "slope" or "curvature".
        """
        return compute_atlas(
            self._get_context(),
            method=method,
            words=words,
            slice_years=slice_years,
            period=period,
            colour=colour,
        )

    def construction(
        self,
        pattern: str,
        *,
        versus: str | None = None,
        periods: int = 4,
        layout: str = "tsne",
        view: str = "map",
        exact: bool = False,
        tagger: str = DEFAULT_TAGGER,
    ) -> ConstructionResult:
        """Find the words that fill the slot of `pattern` in each period.

        Args:
            pattern: A pattern with one slot, such as "* (his|her|their) way".
            versus: A second pattern, for the same map.
            periods: The number of periods of equal text.
            layout: "tsne", "mds" or "pca".
            view: The figure: the "map", the cluster "tree", or the "growth" of diversity.
            exact: Let a determiner fill the slot.
            tagger: The spaCy model, for a pattern that names parts of speech.
        """
        return compute_construction(
            self._get_context(),
            pattern,
            versus=versus,
            periods=periods,
            layout=layout,
            view=view,
            exact=exact,
            tagger=tagger,
        )

    def filler_passages(
        self,
        pattern: str,
        filler: str,
        *,
        limit: int = 10,
        exact: bool = False,
        tagger: str = DEFAULT_TAGGER,
    ) -> PassagesResult:
        """Quote `limit` passages in which `filler` fills the slot. See `construction`."""
        return compute_filler_passages(
            self._get_context(), pattern, filler, limit=limit, exact=exact, tagger=tagger
        )

    # Output

    def export(
        self,
        path: PathLike,
        *,
        method: str = "yearbert",
        format: str | None = None,
        words: int | None = None,
        by_period: bool = False,
    ) -> list[Path]:
        """Write word vectors for other tools. Returns the files that were written.

        Args:
            path: A .txt, .bin or .tsv file.
            method: The embedding method.
            format: word2vec's "text" or "binary", or "tsv". By default, the suffix decides.
            words: The number of words. By default, 10,000, or 3,000 for a model.
            by_period: Write a vector for each word and period, named like `wire_1893`.
        """
        return export_vectors(
            self._get_context(),
            path,
            method=method,
            format=format,
            words=words,
            by_period=by_period,
        )

    def slides(
        self,
        *terms: Names,
        path: PathLike = "talk.pptx",
        template: PathLike | None = None,
        methods: str | Sequence[str] | None = None,
        theme: str = "light",
        events: Sequence[str] = (),
        overwrite: bool = False,
    ) -> list[Quotation]:
        """Write a presentation about `terms`. Returns the passages that it quotes.

        Args:
            *terms: Words or phrases.
            path: A .pptx file for a deck, or a .html file for a report.
            template: A .pptx or .potx file to start the deck from.
            methods: Names of methods. By default, `get_default_methods()`.
            theme: "light", "dark" or "print".
            events: Years to mark, each written like "1898: war with Spain".
            overwrite: Replace a file that was edited since yearbert wrote it.
        """
        return write_presentation(
            self._get_context(),
            _flatten_terms(terms),
            path=path,
            template=template,
            methods=methods,
            theme=theme,
            events=events,
            overwrite=overwrite,
        )

    # Evaluation

    def evaluate_planted(
        self,
        minutes: float = 10,
        *,
        methods: str | Sequence[str] | None = None,
        seeds: Sequence[int] = (0,),
        words: int = 40,
        uses: int = 100,
        size: str | None = None,
        keep: PathLike | None = None,
        rank: bool = False,
        progress: bool = True,
    ) -> synthetic_change.SyntheticChangeResult:
        """Inject pseudowords of known change into a copy of the corpus, and score each method.

        Args:
            minutes: The training budget for each seed.
            methods: Names of methods. By default, "all".
            seeds: One copy is built and trained for each.
            words: The number of pseudowords.
            uses: The occurrences of each, on either side of the split.
            size: The model size, as for `train`.
            keep: A directory in which to keep the copies. By default, they are deleted.
            rank: Also measure each method's smoothness and time.
            progress: Show the progress of training.
        """
        return synthetic_change.evaluate_synthetic_change(
            self._get_context(),
            minutes,
            methods=methods,
            seeds=seeds,
            words=words,
            uses=uses,
            size=size,
            keep=keep,
            rank=rank,
            progress=progress,
        )

    def evaluate_pairs(
        self, path: PathLike, *, methods: str | Sequence[str] | None = None
    ) -> known_pairs.KnownPairsResult:
        """Score `methods` on the file at `path`: pairs of terms known to converge or diverge."""
        return known_pairs.evaluate_known_pairs(self._get_context(), path, methods=methods)

    def evaluate_smoothness(
        self, *, methods: str | Sequence[str] | None = None
    ) -> smoothness.SmoothnessResult:
        """Correlate the self-similarities of `methods` across two periods with those of counts."""
        return smoothness.evaluate_smoothness(self._get_context(), methods=methods)

    def _get_context(self) -> AnalysisContext:
        """Return the context for one request, after checking that the corpus is unchanged."""
        self._store.verify_corpus()
        if self._context is None:
            self._context = AnalysisContext(CorpusView.open(self._store))
        return self._context


def _flatten_terms(terms: Iterable[Names]) -> list[str]:
    return [term for names in terms for term in list_names(names)]
