"""The static methods on synthetic change, with gensim as a baseline in the same run.

    python -m benchmarks.static WORK_DIRECTORY --gensim PYTHON_WITH_GENSIM

A method's seconds run from raw text to both periods' vectors, `prepare` included. gensim also
loads the exported vectors, and its skip-gram throughput is compared with that of yearbert's kernel.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.planted import (
    DEFAULT_SEEDS,
    iterate_datasets,
    prepare_dataset,
    tabulate_correlations,
    tabulate_scores,
)
from yearbert import Study
from yearbert.analysis.context import AnalysisContext
from yearbert.cli.allocator import configure_allocator
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.registry import parse_method_names
from yearbert.embeddings.static.config import Word2VecConfig
from yearbert.embeddings.static.tokens import TokenSequence, find_clause_spans
from yearbert.embeddings.static.word2vec import Word2Vec, build_negative_table
from yearbert.evaluate.pseudowords import SyntheticChangeDataset
from yearbert.evaluate.synthetic_change import score_and_profile_methods
from yearbert.storage.store import StudyStore
from yearbert.text.periods import Period

GENSIM_SCRIPT = Path(__file__).with_name("gensim_baseline.py")
EXPORT_FILE_NAMES = ("vectors.txt", "vectors.bin")
EXPORT_METHOD = "tagged-svd"
GENSIM_LEARNING_RATE = 0.025


class GensimResponse(NamedTuple):
    """The JSON that `gensim_baseline.py` prints. Its docstring describes the fields."""

    scores: list[float]
    seconds: float
    pairs_per_second: float
    exports: list[list[int | str]]


def run_gensim(python_path: str, study: Study, dataset: SyntheticChangeDataset) -> GensimResponse:
    """Run `gensim_baseline.py` under the interpreter at `python_path`."""
    export_paths = [
        path
        for file_name in EXPORT_FILE_NAMES
        for path in study.export(study.path / file_name, method=EXPORT_METHOD)
    ]
    request = {
        "texts_by_period": [
            select_texts(dataset, period) for period in (dataset.before, dataset.after)
        ],
        "words": list(dataset.strengths),
        "export_paths": [str(path) for path in export_paths],
    }
    # -P keeps the script's directory off `sys.path`, where its modules could shadow others.
    command = [python_path, "-P", str(GENSIM_SCRIPT)]
    output = subprocess.check_output(command, input=json.dumps(request), text=True)
    return GensimResponse(**json.loads(output))


def select_texts(dataset: SyntheticChangeDataset, period: Period) -> list[str]:
    return [
        document.text
        for document in dataset.documents
        if period.first <= document.year <= period.last
    ]


def measure_pairs_per_second(view: CorpusView, period: Period) -> float:
    """Time one epoch of yearbert's skip-gram kernel, on one thread and without subsampling."""
    tokens = TokenSequence.from_excerpts(view.corpus, view.find_excerpts(period))
    word_counts = np.bincount(tokens.word_ids)
    model = Word2Vec.from_config(Word2VecConfig(), vocabulary_size=len(word_counts))
    negative_table = build_negative_table(word_counts)
    clause_bounds = np.column_stack(find_clause_spans(tokens.clause_ids))  # (clauses, 2)

    def train_clauses(bounds: np.ndarray) -> int:
        learning_rates = (GENSIM_LEARNING_RATE, 0.0)
        return model.train_epoch(
            tokens.word_ids, bounds, negative_table, learning_rates=learning_rates, seed=0
        )

    train_clauses(clause_bounds[:1])  # The first call compiles the kernel.
    start_time = time.perf_counter()
    pair_count = train_clauses(clause_bounds)
    return pair_count / (time.perf_counter() - start_time)


def score_dataset(
    dataset: SyntheticChangeDataset,
    study_path: Path,
    method_names: Sequence[str],
    gensim_python_path: str | None,
) -> pd.DataFrame:
    """Return a row per method and pseudoword. With gensim, also print the throughputs."""
    start_time = time.perf_counter()
    study = prepare_dataset(dataset, study_path)
    prepare_seconds = time.perf_counter() - start_time

    view = CorpusView.open(StudyStore.open(study.path))
    table = score_and_profile_methods(AnalysisContext(view).get_embedders(method_names), dataset)
    table["seconds"] += prepare_seconds
    if gensim_python_path is None:
        return table

    response = run_gensim(gensim_python_path, study, dataset)
    report = {
        "seconds": response.seconds,
        "pairs_per_second": response.pairs_per_second,
        "exports": response.exports,
        "our_pairs_per_second": measure_pairs_per_second(view, dataset.before),
    }
    print(report, flush=True)
    gensim_table = tabulate_scores({"gensim": response.scores}, dataset)
    return pd.concat([table, gensim_table.assign(seconds=response.seconds)])


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=DEFAULT_SEEDS)
    parser.add_argument("--methods", nargs="+", default=["static"])
    parser.add_argument("--gensim", help="a Python interpreter that has gensim (3.13 or older)")
    arguments = parser.parse_args(argv)
    configure_allocator()
    method_names = parse_method_names(arguments.methods)

    tables = []
    for seed, dataset in iterate_datasets(arguments.work_directory, arguments.seeds):
        study_path = arguments.work_directory / f"static-{seed}"
        table = score_dataset(dataset, study_path, method_names, arguments.gensim)
        tables.append(table.assign(seed=seed))
    scores = pd.concat(tables)
    correlations = tabulate_correlations(scores).sort_values("mean", ascending=False)
    profiles = scores.groupby("method")[["smoothness", "seconds"]].mean()
    print(correlations.join(profiles).round(3))


if __name__ == "__main__":
    main()
