"""Synthetic change in the State of the Union addresses, also scored without yearbert's embedders.

    python -m benchmarks.planted WORK_DIRECTORY

The "stock strings" rows embed prompts with transformers alone. A model that is already in the work
directory is scored without training it again.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from scipy.spatial.distance import cosine

from benchmarks.stock_probe import StockProbe
from yearbert import Study
from yearbert.analysis.context import AnalysisContext
from yearbert.cli.allocator import configure_allocator
from yearbert.corpus.excerpts import read_documents
from yearbert.corpus.view import CorpusView
from yearbert.demo import state_of_the_union
from yearbert.embeddings.registry import METHODS
from yearbert.evaluate.pseudowords import SyntheticChangeDataset, inject_pseudowords
from yearbert.evaluate.synthetic_change import compute_rank_correlations, score_pseudowords
from yearbert.storage.store import StudyStore

DEFAULT_SEEDS = (11, 12, 13)
PSEUDOWORD_COUNT = 40
OCCURRENCES_PER_PERIOD = 100
CHANGES_METHODS = ("yearbert", "passages")

# By the label of a method, the change score of each pseudoword.
type Scores = dict[str, list[float]]


def iterate_datasets(
    work_directory: Path, seeds: Sequence[int]
) -> Iterator[tuple[int, SyntheticChangeDataset]]:
    """Yield each seed, and the cleaned addresses with that seed's pseudowords."""
    source_study = Study.prepare(state_of_the_union(), work_directory / "sotu", keep_repeats=True)
    documents = list(read_documents(StudyStore.open(source_study.path)))
    for seed in seeds:
        yield seed, inject_pseudowords(documents, PSEUDOWORD_COUNT, OCCURRENCES_PER_PERIOD, seed)


def prepare_dataset(dataset: SyntheticChangeDataset, path: Path) -> Study:
    """Prepare the documents of `dataset` with the default options."""
    records = (
        {"text": document.text, "year": document.year, "source": document.source}
        for document in dataset.documents
    )
    return Study.prepare(records, path)


def tabulate_scores(scores: Scores, dataset: SyntheticChangeDataset) -> pd.DataFrame:
    """Return a row per method and pseudoword, with its `score` and its true `strength`."""
    strengths = list(dataset.strengths.values())
    return pd.concat(
        pd.DataFrame({"method": label, "score": method_scores, "strength": strengths})
        for label, method_scores in scores.items()
    )


def tabulate_correlations(scores: pd.DataFrame) -> pd.DataFrame:
    """Return Spearman's correlation with a row per method, and a column per seed and for `mean`."""
    runs = compute_rank_correlations(scores)
    table = runs.pivot_table(index="method", columns="seed", values="spearman", sort=False)
    return table.assign(mean=table.mean(axis=1))


def score_stock_prompts(model_directory: Path, dataset: SyntheticChangeDataset) -> Scores:
    """Measure the distance between the periods' mean prompts, and between their middle years."""
    probe = StockProbe(model_directory)
    periods = [dataset.before, dataset.after]
    middle_years = [period.middle_year for period in periods]
    words = list(dataset.strengths)
    return {
        "stock strings, all years": [probe.measure_change(word, periods) for word in words],
        "stock strings, two years": [
            cosine(*probe.embed_dated(word, middle_years)) for word in words
        ],
    }


def score_with_changes(study: Study, dataset: SyntheticChangeDataset) -> Scores:
    """Return the scores that `Study.changes` reports."""
    words = list(dataset.strengths)
    scores = {}
    for method_name in CHANGES_METHODS:
        changes = study.changes((dataset.before, dataset.after), terms=words, method=method_name)
        score_by_term = changes.table.set_index("term")["score"]
        scores[f"changes --method {method_name}"] = score_by_term[words].tolist()
    return scores


def score_study(study: Study, dataset: SyntheticChangeDataset) -> pd.DataFrame:
    """Score the pseudowords by every method that uses the model of `study`."""
    store = StudyStore.open(study.path)
    method_names = [name for name, method in METHODS.items() if method.needs_model]
    embedders = AnalysisContext(CorpusView.open(store)).get_embedders(method_names)
    scores = score_stock_prompts(store.model_directory, dataset)
    scores |= score_with_changes(study, dataset)
    return pd.concat([score_pseudowords(embedders, dataset), tabulate_scores(scores, dataset)])


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("--minutes", type=float, default=15, help="of training, for each seed")
    parser.add_argument("--seeds", type=int, nargs="+", default=DEFAULT_SEEDS)
    arguments = parser.parse_args(argv)
    configure_allocator()

    tables = []
    for seed, dataset in iterate_datasets(arguments.work_directory, arguments.seeds):
        study = prepare_dataset(dataset, arguments.work_directory / f"seed-{seed}")
        if study.get_info().model is None:
            study.train(arguments.minutes, seed=seed)
        tables.append(score_study(study, dataset).assign(seed=seed))
        print(tabulate_correlations(pd.concat(tables)).round(3), flush=True)


if __name__ == "__main__":
    main()
