"""Check the main job on a GPU: the GPU tests, a whole `train`, a planted score and a few curves.

    python -m benchmarks.gpu_check CORPUS.jsonl.gz

It runs from the source tree under Python 3.12 or later, prints JSON lines, and exits with status 1
if any check fails.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.stats import spearmanr

from benchmarks.harness import create_study, print_result, read_json_lines
from benchmarks.stock_probe import StockProbe
from yearbert.cli.allocator import configure_allocator
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.contextual import ContextualEmbedder
from yearbert.embeddings.prompt import GroundedPromptEmbedder
from yearbert.evaluate.pseudowords import SyntheticChangeDataset, inject_pseudowords
from yearbert.ingest.builder import build_corpus
from yearbert.modeling.device import DeviceConfig
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.storage import schema
from yearbert.storage.store import StudyStore
from yearbert.text.terms import Term
from yearbert.training.budget import TimeBudget, TrainingStatus
from yearbert.training.config import TrainConfig
from yearbert.training.pipeline import train_study

SOURCE_DIRECTORY = Path(__file__).parents[1]
GPU_TESTS = "tests/training/test_gpu.py"
TIME_LIMIT_SECONDS = 360
MAX_BUDGET_RATIO = 1.1
MIN_SPEARMAN = 0.5
DEFAULT_WORD_RANKS = (200, 400, 800)
PRINTED_YEAR_COUNT = 8


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON Lines with `text` and `year`")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--minutes", type=float, default=2, help="the budget of `train`")
    parser.add_argument("--size", help="default: as `train` chooses")
    parser.add_argument("--words", type=int, default=40, help="pseudowords to inject")
    parser.add_argument("--uses", type=int, default=100, help="of each, in each half")
    parser.add_argument("--terms", nargs="+", help="for the curves; default: frequent words")
    parser.add_argument("--skip-tests", action="store_true")
    return parser.parse_args(argv)


def start_gpu_tests() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "pytest", "-o", "addopts=", "-q", "--durations=5", GPU_TESTS]
    return subprocess.Popen(command, cwd=SOURCE_DIRECTORY, stdout=sys.__stderr__)


def check_training(store: StudyStore, config: TrainConfig, minutes: float) -> dict[str, bool]:
    """Run a whole `train`, and print when each stage started and what it achieved."""
    stage_starts: dict[str, float] = {}

    def record_stage_start(status: TrainingStatus) -> None:
        stage_starts.setdefault(status.stage_name, round(status.elapsed_seconds, 1))

    budget = TimeBudget(60 * minutes, record_stage_start)
    manifest = train_study(store, config, budget)
    seconds = budget.elapsed_seconds
    settings = json.loads((store.model_directory / schema.SETTINGS_FILE).read_bytes())
    print_result(
        part="train",
        device=manifest.device_description,
        size=manifest.size,
        seconds=round(seconds, 1),
        stage_start_seconds=stage_starts,
        tokens_seen=manifest.tokens_seen,
        held_out_loss=round(manifest.held_out_loss, 3),
        unigram_loss=round(manifest.unigram_loss, 3),
        grounded_terms=len(manifest.grounded_terms),
        peak_gpu_gb=round(torch.cuda.max_memory_reserved() / 1e9, 1),
        fallbacks=settings["fallbacks"],
    )
    return {
        "learned": manifest.has_learned,
        "grounded": bool(manifest.grounded_terms),
        "stayed_on_fast_path": not settings["fallbacks"],
        "kept_budget": seconds <= MAX_BUDGET_RATIO * budget.seconds,
    }


def check_planted_score(view: CorpusView, dataset: SyntheticChangeDataset) -> dict[str, bool]:
    """Print Spearman's correlation of the pseudowords' measured change with their true change."""
    terms = [Term.from_word(word) for word in dataset.strengths]
    periods = [dataset.before, dataset.after]
    embedders = {"yearbert": GroundedPromptEmbedder(view), "passages": ContextualEmbedder(view)}
    distances = {
        name: [
            compute_cosine_distance(*embeddings.by_period)
            for embeddings in embedder.embed_by_period(terms, periods)
        ]
        for name, embedder in embedders.items()
    }
    probe = StockProbe(view.store.model_directory)
    distances["stock_prompts"] = [probe.measure_change(term.text, periods) for term in terms]

    strengths = list(dataset.strengths.values())
    correlations = {
        name: round(float(spearmanr(values, strengths).statistic), 3)
        for name, values in distances.items()
    }
    grounded_words = dataset.strengths.keys() & view.store.require_model().grounded_terms
    print_result(part="planted", spearman=correlations, grounded_pseudowords=len(grounded_words))
    return {"planted_score": all(correlations[name] >= MIN_SPEARMAN for name in embedders)}


def check_curves(view: CorpusView, queries: Sequence[str] | None) -> dict[str, bool]:
    """Print each term's distance from its undated embedding, in a few evenly spaced years."""
    vocabulary = view.corpus.vocabulary
    queries = queries or [vocabulary[rank % len(vocabulary)] for rank in DEFAULT_WORD_RANKS]
    terms = [Term.parse(query) for query in queries]
    embedder = GroundedPromptEmbedder(view)
    years = np.array([period.first for period in embedder.get_finest_periods()])
    are_finite = True
    for term, embeddings in zip(terms, embedder.embed_curves(terms), strict=True):
        valid_mask = embeddings.valid_mask
        distances = compute_cosine_distance(embeddings.by_period[valid_mask], embeddings.undated)
        are_finite &= bool(valid_mask.any() and np.isfinite(distances).all())
        step = max(1, len(distances) // PRINTED_YEAR_COUNT)
        curve = {
            int(year): round(float(distance), 3)
            for year, distance in zip(years[valid_mask][::step], distances[::step], strict=True)
        }
        print_result(part="curve", term=term.label, basis=embeddings.embedding_kind, curve=curve)
    return {"curves": are_finite}


def main(argv: Sequence[str] | None = None) -> dict[str, bool]:
    """Run every check, and return whether each passed."""
    start_time = time.monotonic()
    arguments = parse_arguments(argv)
    configure_allocator()
    DeviceConfig.detect(arguments.device)  # Fails at once if the device is missing.
    checks = {}

    # The tests use the GPU while this process tokenizes, and end before the timed training.
    test_process = None if arguments.skip_tests else start_gpu_tests()
    documents = list(read_json_lines(arguments.corpus))
    dataset = inject_pseudowords(documents, arguments.words, arguments.uses, seed=0)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        store = create_study(build_corpus(dataset.documents), Path(directory))
        if test_process:
            checks["tests"] = test_process.wait() == 0
        config = TrainConfig(size=arguments.size, device=arguments.device)
        checks |= check_training(store, config, arguments.minutes)
        view = CorpusView.open(store)
        checks |= check_planted_score(view, dataset)
        checks |= check_curves(view, arguments.terms)

    seconds = time.monotonic() - start_time
    checks["time_limit"] = seconds < TIME_LIMIT_SECONDS
    print_result(part="summary", seconds=round(seconds), passed=all(checks.values()), **checks)
    return checks


if __name__ == "__main__":
    sys.exit(0 if all(main().values()) else 1)
