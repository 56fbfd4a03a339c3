"""Time to equal held-out loss: yearbert's pretraining against two baselines, in one process.

    python -m benchmarks.race [CORPUS.jsonl.gz] [--seconds 1200] [--size mini] [--whole]

It needs only the libraries of training, Python 3.12 or later, and no network. Without a corpus it
runs on synthetic text, which shows only that the code works.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.baselines import BaselineResult, run_stock_baseline, run_tuned_baseline
from benchmarks.harness import create_study, print_result
from benchmarks.pretraining import (
    BenchmarkConfig,
    RunResult,
    compute_float32_loss,
    create_parser,
    load_benchmark_config,
    run_pretraining,
)
from yearbert.cli.allocator import configure_allocator
from yearbert.modeling.config import MODEL_CONFIGS
from yearbert.modeling.io import load_model
from yearbert.training.budget import TimeBudget
from yearbert.training.config import TrainConfig
from yearbert.training.pipeline import train_study

PIPELINE_BUDGET_FRACTION = 0.5  # Of a baseline's time.


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = create_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=1200, help="for each baseline run")
    parser.add_argument("--size", choices=MODEL_CONFIGS, default="mini")
    parser.add_argument(
        "--rates",
        type=float,
        nargs="*",
        default=[2e-4, 5e-4, 1e-3],
        help="the learning rates of the stock baseline",
    )
    parser.add_argument(
        "--tuned-rates",
        type=float,
        nargs="*",
        default=[5e-4, 1e-3, 2e-3],
        help="the learning rates of the tuned baseline",
    )
    parser.add_argument("--compile", action="store_true", help="compile the tuned baseline")
    parser.add_argument(
        "--sooner",
        dest="speedups",
        type=float,
        nargs="+",
        default=[5, 10, 20, 40, 80],
        help="run yearbert for --seconds divided by each of these",
    )
    parser.add_argument("--whole", action="store_true", help="also run all stages of `train`")
    return parser.parse_args(argv)


def run_baselines(config: BenchmarkConfig, arguments: argparse.Namespace) -> dict[str, float]:
    """Run and print each baseline at each of its learning rates. Return its lowest loss."""
    model_config = MODEL_CONFIGS[arguments.size]
    baselines: list[tuple[str, Callable[..., BaselineResult], list[float]]] = [
        ("stock", run_stock_baseline, arguments.rates),
        (
            "tuned",
            partial(run_tuned_baseline, use_compile=arguments.compile),
            arguments.tuned_rates,
        ),
    ]
    losses_by_name = defaultdict(list)
    for name, run_baseline, learning_rates in baselines:
        for learning_rate in learning_rates:
            run, loss_curve = run_baseline(config, model_config, arguments.seconds, learning_rate)
            print_result(recipe=name, rate=learning_rate, **run._asdict(), course=loss_curve)
            losses_by_name[name].append(run.loss)
    # A run that diverged has a loss of NaN.
    return {name: float(np.nanmin(losses)) for name, losses in losses_by_name.items()}


def run_pipeline(config: BenchmarkConfig, size: str, seconds: float) -> RunResult:
    """Run all stages of `train`, and evaluate the grounded model."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        store = create_study(config.corpus, Path(directory))
        manifest = train_study(store, TrainConfig(size=size), TimeBudget(seconds))
        model = load_model(store.model_directory).to(config.device_config.device)
    loss = compute_float32_loss(model, config)
    return RunResult(round(manifest.training_seconds, 1), manifest.tokens_seen, loss)


def compute_speedup(
    runs: Sequence[RunResult], baseline_loss: float, baseline_seconds: float
) -> float | None:
    """Return the speedup of the shortest run that reached `baseline_loss`, or None if none did."""
    durations = [run.seconds for run in runs if run.loss <= baseline_loss]
    if not durations:
        return None
    return round(baseline_seconds / min(durations), 1)


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parse_arguments(argv)
    configure_allocator()
    config = load_benchmark_config(arguments.corpus)
    baseline_losses = run_baselines(config, arguments)

    runs = []
    for speedup in arguments.speedups:
        run = run_pretraining(config, MODEL_CONFIGS[arguments.size], arguments.seconds / speedup)
        print_result(recipe="yearbert", **run._asdict())
        runs.append(run)
    if arguments.whole:
        run = run_pipeline(config, arguments.size, PIPELINE_BUDGET_FRACTION * arguments.seconds)
        print_result(recipe="yearbert, grounded", **run._asdict())

    speedups = {
        name: compute_speedup(runs, loss, arguments.seconds)
        for name, loss in baseline_losses.items()
    }
    print_result(times_sooner=speedups)


if __name__ == "__main__":
    main()
