"""`evaluate dwug` and `semeval`: score an encoder against human annotations of change."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import PathLike
from yearbert.analysis.result import Result
from yearbert.analysis.significance import (
    SignificanceConfig,
    compute_period_distance,
    run_permutation_test,
)
from yearbert.errors import YearbertError
from yearbert.evaluate.control_words import PERIOD_COUNT, ControlSample, sample_control_words
from yearbert.evaluate.datasets import GoldDataset, TextOccurrence, read_dwug, read_semeval
from yearbert.stats.permutation import sum_by_permuted_period
from yearbert.storage.atomic import resolve_committed_directory
from yearbert.storage.store import StudyStore, is_study
lazy from yearbert.evaluate.text_encoder import OccurrenceVectors, TextEncoder
lazy from yearbert.plotting.graded_change import plot_judged

MIN_TARGET_COUNT = 3
# A control word costs as much to encode as a target, so there are fewer than in a study.
CONFIG = SignificanceConfig(matched_control_count=20)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GradedChangeResult(Result):
    """A row per `lemma`: its `score` and `p`, and the annotators' `graded` and `binary` labels.

    Attributes:
        benchmark_name: The dataset's kind, such as "DWUG".
        encoder_name: The model, as the user named it.
        control_word_count: The number of control words that each target was compared to.
        config: The settings of the significance test.
    """

    benchmark_name: str
    encoder_name: str
    control_word_count: int
    config: SignificanceConfig

    @property
    def spearman(self) -> float:
        """The rank correlation of `score` with graded change."""
        return float(self.table["score"].corr(self.table["graded"], method="spearman"))

    @property
    def accuracy(self) -> float:
        """The fraction of words whose significance agrees with their binary label."""
        labelled = self.table.dropna(subset="binary")
        is_significant = labelled["p"] < self.config.level
        return float((is_significant == labelled["binary"]).mean())

    @property
    def notes(self) -> list[str]:
        if self.control_word_count >= self.config.min_control_count:
            return []
        return [
            f"The texts have only {self.control_word_count} frequent words to use as controls, so "
            "the accuracy does not allow for the drift of ordinary words."
        ]

    def to_json(self) -> dict[str, Any]:
        metrics = pd.Series({"spearman": self.spearman, "accuracy": self.accuracy})
        scores = dict(zip(self.table["lemma"], self.table["score"].tolist(), strict=True))
        return json.loads(metrics.to_json()) | {"scores": scores}

    def get_settings(self) -> dict[str, Any]:
        return {"benchmark": self.benchmark_name, "encoder": self.encoder_name}

    def plot(self) -> Figure:
        short_name = Path(self.encoder_name).name
        subtitle = f"{self.benchmark_name}, {len(self.table)} words. {short_name}"
        return plot_judged(self.table, self.spearman, subtitle)


def evaluate_dwug(path: PathLike, model: PathLike) -> GradedChangeResult:
    """Score an encoder on a Diachronic Word Usage Graph dataset.

    Args:
        path: The dataset's directory, with `data/` and `stats/`.
        model: A study, a model's directory, or a model's name on the Hugging Face hub.

    Raises:
        YearbertError: The dataset is malformed, or the model cannot be loaded.
    """
    return _evaluate_dataset("DWUG", read_dwug(Path(path).expanduser()), os.fspath(model))


def evaluate_semeval(path: PathLike, model: PathLike) -> GradedChangeResult:
    """Score an encoder on one language of SemEval-2020 Task 1.

    Args:
        path: The language's directory, with `corpus1/`, `corpus2/` and `truth/`.
        model: A study, a model's directory, or a model's name on the Hugging Face hub.

    Raises:
        YearbertError: The dataset is malformed, or the model cannot be loaded.
    """
    dataset = read_semeval(Path(path).expanduser())
    return _evaluate_dataset("SemEval-2020", dataset, os.fspath(model))


def _evaluate_dataset(
    benchmark_name: str, dataset: GoldDataset, encoder_name: str
) -> GradedChangeResult:
    config = CONFIG
    lemmas = _list_lemmas_in_both_periods(dataset)
    targets = [occurrence for occurrence in dataset.occurrences if occurrence.lemma in lemmas]
    controls = sample_control_words(targets, config)
    encoder = TextEncoder(_resolve_model_path(encoder_name))

    table = _score_targets(encoder, lemmas, targets, controls, config)
    table["graded"] = table["lemma"].map(dataset.graded_change)
    table["binary"] = table["lemma"].map(dataset.binary_change)
    return GradedChangeResult(
        table=table.sort_values("score", ascending=False, ignore_index=True),
        benchmark_name=benchmark_name,
        encoder_name=encoder_name,
        control_word_count=min(map(len, controls.matched_words.values())),
        config=config,
    )


def _list_lemmas_in_both_periods(dataset: GoldDataset) -> list[str]:
    attested = {(occurrence.lemma, occurrence.period_index) for occurrence in dataset.occurrences}
    lemmas = [lemma for lemma in dataset.graded_change if {(lemma, 0), (lemma, 1)} <= attested]
    if len(lemmas) < MIN_TARGET_COUNT:
        raise YearbertError(
            f"Fewer than {MIN_TARGET_COUNT} judged words have uses in both periods: "
            f"{len(lemmas)} do. Check the directory."
        )
    return lemmas


def _resolve_model_path(encoder_name: str) -> str:
    """Return the model directory of a study, and any other name unchanged."""
    if not is_study(Path(encoder_name)):
        return encoder_name
    store = StudyStore.open(Path(encoder_name))
    store.require_model()
    return str(resolve_committed_directory(store.model_directory))


def _score_targets(
    encoder: TextEncoder,
    lemmas: Sequence[str],
    targets: Sequence[TextOccurrence],
    controls: ControlSample,
    config: SignificanceConfig,
) -> pd.DataFrame:
    """Return each lemma's `score`, in a space fitted to all targets, and its `p`."""
    # The text of a target occurrence is the unit of permutation, for control words too.
    target_states = encoder.encode_occurrences(targets, text_indexes=range(len(targets)))
    control_states = encoder.encode_occurrences(controls.occurrences, controls.text_indexes)
    target_vectors = encoder.embed_states(target_states)

    rows = []
    for lemma in lemmas:
        control_words = controls.matched_words[lemma]
        lemma_vectors = target_vectors.select_words([lemma])
        distances = _compute_distances(lemma_vectors, config.permutation_count)
        if len(control_words) >= config.min_control_count:
            lemma_states = target_states.select_words([lemma])
            states = lemma_states.concatenate(control_states.select_words(control_words))
            p_value = _test_against_controls(lemma, encoder.embed_states(states), config)
        else:
            p_value = run_permutation_test(distances[0], distances[1:], np.empty(0), config).p_value
        rows.append({"lemma": lemma, "score": distances[0], "p": p_value})
    return pd.DataFrame(rows)


def _test_against_controls(
    lemma: str, vectors: OccurrenceVectors, config: SignificanceConfig
) -> float:
    """Return the p-value of `lemma`, with every other word of `vectors` as a control word.

    The space of `vectors` must be fitted to these words alone. A space that is fitted to several
    targets takes their changes for a period effect, and so displaces the stable words.
    """
    control_excesses = []
    for word in np.unique(vectors.lemmas[vectors.lemmas != lemma]):
        word_vectors = vectors.select_words([word])
        distances = _compute_distances(word_vectors, config.control_permutation_count)
        control_excesses.append(distances[0] - distances[1:].mean())
    distances = _compute_distances(vectors.select_words([lemma]), config.permutation_count)
    result = run_permutation_test(distances[0], distances[1:], np.array(control_excesses), config)
    return result.p_value


def _compute_distances(word: OccurrenceVectors, permutation_count: int) -> np.ndarray:
    """Return the cosine distance between one word's periods, and then after each permutation."""
    sums, counts = sum_by_permuted_period(
        word.vectors, word.text_indexes, word.period_indexes, PERIOD_COUNT, permutation_count
    )
    return compute_period_distance(sums, counts).astype(float)
