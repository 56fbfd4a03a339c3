"""The corpus, the timed run and the evaluation common to `race`, `speed` and `scaling`."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.harness import print_result, read_json_lines
from tests.synthetic import create_toy_documents
from yearbert.corpus.corpus import Corpus
from yearbert.corpus.io import load_corpus
from yearbert.ingest.builder import build_corpus
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.config import ModelConfig
from yearbert.modeling.device import DeviceConfig
from yearbert.training.budget import TimeBudget
from yearbert.training.data import MlmDataset
from yearbert.training.evaluation import (
    build_held_out_batches,
    compute_held_out_loss,
    compute_unigram_loss,
)
from yearbert.training.initialization import create_model
from yearbert.training.pretraining import Pretrainer

SEED = 0
SYNTHETIC_SENTENCES_PER_YEAR = 1000
LOSS_DECIMALS = 4


@dataclass(frozen=True)
class BenchmarkConfig:
    """The corpus and the device that all runs of one benchmark use."""

    corpus: Corpus
    device_config: DeviceConfig


class RunResult(NamedTuple):
    """A run's wall time, training tokens and held-out loss. The field names are output keys."""

    seconds: float
    tokens: int
    loss: float


def create_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the optional `corpus` argument of `load_benchmark_config`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "corpus", type=Path, nargs="?", help="JSON Lines, or a study's corpus directory"
    )
    return parser


def load_benchmark_config(corpus_path: Path | None) -> BenchmarkConfig:
    """Load the corpus and select the device. Print both, with the unigram loss.

    Args:
        corpus_path: A JSON Lines file or a study's corpus directory. None generates synthetic text.
    """
    if corpus_path is None:
        corpus = build_corpus(create_toy_documents(SYNTHETIC_SENTENCES_PER_YEAR))
    elif corpus_path.is_dir():
        corpus = load_corpus(corpus_path)
    else:
        corpus = build_corpus(read_json_lines(corpus_path))
    device_config = DeviceConfig.detect()
    unigram_loss = compute_unigram_loss(corpus, build_held_out_batches(corpus))
    print_result(
        hardware=str(device_config),
        tokens=len(corpus.token_ids),
        frequency_loss=round(unigram_loss, LOSS_DECIMALS),
    )
    return BenchmarkConfig(corpus, device_config)


def create_pretrainer(
    corpus: Corpus, device_config: DeviceConfig, model_config: ModelConfig
) -> Pretrainer:
    """Initialize a model from `corpus`, and return its trainer with the default hyperparameters."""
    torch.manual_seed(SEED)
    dataset = MlmDataset(corpus)
    model = create_model(dataset, model_config, np.random.default_rng(SEED), device_config.device)
    return Pretrainer(model, dataset, device_config, model_config)


def run_pretraining(
    config: BenchmarkConfig,
    model_config: ModelConfig,
    seconds: float,
    training_corpus: Corpus | None = None,
) -> RunResult:
    """Run yearbert's pretraining, and evaluate it on the held-out split of `config.corpus`.

    Args:
        config: The corpus and the device.
        model_config: The size of the model.
        seconds: The time budget, which includes computing the initial PPMI-SVD embeddings.
        training_corpus: A subset of `config.corpus` to train on. None trains on all of it.
    """
    budget = TimeBudget(seconds)
    corpus = training_corpus or config.corpus
    trainer = create_pretrainer(corpus, config.device_config, model_config)
    token_count = sum(trainer.iterate_steps(budget, deadline_seconds=seconds))
    synchronize_device(trainer.model)
    elapsed_seconds = round(budget.elapsed_seconds, 1)
    return RunResult(elapsed_seconds, token_count, compute_float32_loss(trainer.model, config))


def compute_float32_loss(model: MaskedLM, config: BenchmarkConfig) -> float:
    """Put `model` in eval mode, and return its held-out loss, whatever its training precision."""
    batches = build_held_out_batches(config.corpus)
    loss = compute_held_out_loss(model, batches, config.device_config.to_fallback_path())
    return round(loss, LOSS_DECIMALS)


def synchronize_device(model: MaskedLM) -> None:
    """Block until the device of `model` has run all queued kernels."""
    next(model.parameters()).sum().item()
