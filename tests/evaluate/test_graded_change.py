"""`evaluate dwug` and `evaluate semeval`, on synthetic datasets with known changes."""

import json

import numpy as np
import pytest
from scipy.stats import spearmanr

from tests.evaluate.gold_files import (
    GRADED_CHANGES,
    LEMMAS,
    WRITERS,
    create_graded_templates,
    write_dwug,
)
from tests.synthetic import TOPICS, save_toy_encoder
from yearbert.analysis.significance import DEFAULT_CONFIG
from yearbert.evaluate import evaluate_dwug, evaluate_semeval
from yearbert.evaluate.control_words import sample_control_words
from yearbert.evaluate.datasets import read_dwug

SAMPLE_SIZE = 40


def sample_templates(topic_index, rng):
    """Sample sentences of one topic of the toy corpus, with the target as their object."""
    topic = list(TOPICS.values())[topic_index % len(TOPICS)]
    templates = []
    for _ in range(SAMPLE_SIZE):
        subject = rng.choice(topic.subjects.split())
        verb = rng.choice(topic.verbs.split())
        location = rng.choice(topic.locations.split())
        templates.append(f"The {subject} {verb} the {{}} at the {location}.")
    return templates


def create_shifted_dataset(changed_count):
    """Shift the first `changed_count` lemmas to the next topic, and resample the others."""
    rng = np.random.default_rng(0)
    changes = {lemma: int(index < changed_count) for index, lemma in enumerate(LEMMAS)}
    templates = {}
    for index, (lemma, change) in enumerate(changes.items()):
        templates[lemma, 0] = sample_templates(index, rng)
        templates[lemma, 1] = sample_templates(index + change, rng)
    return templates, changes


@pytest.mark.parametrize("benchmark", WRITERS)
def test_study_model_ranks_graded_changes(run_cli, trained_study, tmp_path, benchmark):
    directory = WRITERS[benchmark](tmp_path / "gold", create_graded_templates(), GRADED_CHANGES)
    figure_path = tmp_path / "scores.png"
    options = ["--model", trained_study.path, "--json", "-o", figure_path]
    _, output, _ = run_cli("evaluate", benchmark, directory, *options)
    result = json.loads(output)

    scores = [result["scores"][lemma] for lemma in GRADED_CHANGES]
    expected_spearman = spearmanr(scores, list(GRADED_CHANGES.values())).statistic
    assert result["spearman"] == pytest.approx(expected_spearman)
    assert result["spearman"] >= 0.8
    scores_by_sense = np.reshape(scores, (-1, 3))
    assert (np.diff(scores_by_sense) > 0).all()
    assert figure_path.exists()


def test_pretrained_encoder_is_scored(run_cli, tmp_path):
    directory = write_dwug(tmp_path / "gold", create_graded_templates(), GRADED_CHANGES)
    model = save_toy_encoder("roberta", tmp_path / "encoder")
    _, output, _ = run_cli("evaluate", "dwug", directory, "--model", model, "--json")
    scores = json.loads(output)["scores"]
    assert scores.keys() == GRADED_CHANGES.keys()
    assert np.isfinite(list(scores.values())).all()


@pytest.mark.parametrize("changed_count", [0, 12, len(LEMMAS)], ids=["none", "most", "all"])
@pytest.mark.parametrize(
    ("benchmark", "evaluate"), [("dwug", evaluate_dwug), ("semeval", evaluate_semeval)]
)
def test_exactly_the_changed_targets_are_significant(
    trained_study, tmp_path, benchmark, evaluate, changed_count
):
    directory = WRITERS[benchmark](tmp_path, *create_shifted_dataset(changed_count))
    result = evaluate(directory, trained_study.path)
    assert result.control_word_count >= DEFAULT_CONFIG.min_control_count
    assert set(result.table.query("p < 0.05")["lemma"]) == set(LEMMAS[:changed_count])
    assert result.accuracy == 1


def test_change_of_style_in_every_text_is_not_significant(trained_study, tmp_path):
    templates, changes = create_shifted_dataset(changed_count=0)
    for lemma in LEMMAS:
        templates[lemma, 1] = [f"{text} The bishop sang the hymn." for text in templates[lemma, 1]]
    result = evaluate_dwug(write_dwug(tmp_path, templates, changes), trained_study.path)
    assert (result.table["p"] >= 0.05).all()


def test_control_words_are_not_targets_and_keep_the_period_of_their_text(tmp_path):
    templates, changes = create_shifted_dataset(changed_count=0)
    # "rag" is a target, and also frequent in the contexts of the other targets.
    templates = {key: [f"{text} A rag." for text in texts] for key, texts in templates.items()}
    targets = read_dwug(write_dwug(tmp_path, templates, changes)).occurrences
    controls = sample_control_words(targets, DEFAULT_CONFIG)

    control_words = {occurrence.lemma for occurrence in controls.occurrences}
    assert {"farmer", "signed", "bank"} <= control_words
    assert not control_words & {lemma.removesuffix("_nn") for lemma in LEMMAS}
    for occurrence, text_index in zip(controls.occurrences, controls.text_indexes, strict=True):
        assert occurrence.text[occurrence.start : occurrence.end].lower() == occurrence.lemma
        assert occurrence.text == targets[text_index].text
        assert occurrence.period_index == targets[text_index].period_index


def test_lack_of_control_words_is_noted(trained_study, tmp_path):
    templates, changes = create_shifted_dataset(changed_count=3)
    templates = {key: texts[:1] for key, texts in templates.items()}
    changes = dict(list(changes.items())[:5])
    result = evaluate_dwug(write_dwug(tmp_path, templates, changes), trained_study.path)
    assert result.table["p"].notna().all()
    assert "only 0 frequent words" in result.notes[0]
