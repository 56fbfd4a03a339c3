"""Runs that are interrupted, damaged or continued."""

import os

import pytest

from tests.training.helpers import (
    EVERY_STEP,
    FIRST_GROUNDING_STEP,
    GROUNDING_STEPS,
    PRETRAINING_STEPS,
    assert_same_weights,
    copy_study,
    install_step_hook,
    interrupt_training,
    train_briefly,
)
from yearbert import YearbertError
from yearbert.training.budget import TimeBudget

pytestmark = pytest.mark.usefixtures("small_model_config")


def truncate_file(path):
    os.truncate(path, path.stat().st_size // 2)


def zero_file_tail(path):
    contents = path.read_bytes()
    path.write_bytes(contents[:-4096].ljust(len(contents), b"\0"))


@pytest.mark.parametrize("step_indexes", [[7], [29], [34], [42], [3, 30]], ids=str)
def test_resumed_run_equals_an_uninterrupted_one(
    untrained_study, uninterrupted_study, step_indexes
):
    for step_index in step_indexes:
        interrupt_training(untrained_study, step_index)

    manifest = train_briefly(untrained_study)

    assert_same_weights(untrained_study, uninterrupted_study)
    assert manifest.tokens_seen == uninterrupted_study.info()["model"]["tokens_seen"]
    assert not untrained_study.info()["interrupted"]


@pytest.mark.parametrize(
    ("file_name", "damage_file"),
    [
        ("model.safetensors", truncate_file),
        ("optimiser.safetensors", truncate_file),
        ("progress.json", truncate_file),
        ("yearbert.json", truncate_file),
        ("model.safetensors", zero_file_tail),
    ],
)
def test_damaged_checkpoint_falls_back_to_the_previous_one(
    untrained_study, uninterrupted_study, monkeypatch, file_name, damage_file
):
    interrupt_training(untrained_study, 20)
    interrupt_training(untrained_study, 12)
    damage_file(untrained_study.path / "checkpoint" / file_name)
    steps = []
    install_step_hook(monkeypatch, EVERY_STEP, steps.append)

    train_briefly(untrained_study)

    assert len(steps) == PRETRAINING_STEPS - 21 + GROUNDING_STEPS
    assert_same_weights(untrained_study, uninterrupted_study)


def test_damaged_checkpoint_does_not_fall_back_to_an_overwritten_run(
    untrained_study, uninterrupted_study
):
    interrupt_training(untrained_study, 3, seed=1)
    interrupt_training(untrained_study, 3, overwrite=True)
    truncate_file(untrained_study.path / "checkpoint" / "model.safetensors")

    manifest = train_briefly(untrained_study)

    assert manifest.seed == 0
    assert_same_weights(untrained_study, uninterrupted_study)


def test_checkpoint_of_weights_alone_is_resumed(untrained_study):
    interrupt_training(untrained_study, 20)
    (untrained_study.path / "checkpoint" / "optimiser.safetensors").unlink()
    (untrained_study.path / "checkpoint" / "progress.json").unlink()

    assert train_briefly(untrained_study, steps=1).tokens_seen > 20 * 512


def test_other_options_do_not_resume_an_interrupted_run(untrained_study):
    interrupt_training(untrained_study, 0)

    with pytest.raises(YearbertError, match=r"interrupted run.*tiny.*seed.0"):
        train_briefly(untrained_study, seed=1)


def test_resuming_with_the_same_budget_charges_the_time_already_used(untrained_study):
    first_budget = TimeBudget(1000)
    first_budget.start_time -= 200
    interrupt_training(untrained_study, 0, budget=first_budget, steps=None, size="tiny")

    second_budget = TimeBudget(1000)
    interrupt_training(untrained_study, 0, budget=second_budget, steps=None, size="tiny")

    assert 200 < second_budget.elapsed_seconds < 400


def test_more_continues_from_the_finished_model(uninterrupted_study, tmp_path):
    study = copy_study(uninterrupted_study, tmp_path)
    previous_model = study.info()["model"]

    manifest = train_briefly(study, more=True)

    assert manifest.tokens_seen > previous_model["tokens_seen"]
    assert manifest.held_out_loss < previous_model["held_out_loss"]


def test_more_does_not_finish_a_run_that_would_replace_the_model(uninterrupted_study, tmp_path):
    study = copy_study(uninterrupted_study, tmp_path)
    interrupt_training(study, 0, overwrite=True)

    with pytest.raises(YearbertError, match="will replace its model"):
        train_briefly(study, more=True)


@pytest.mark.parametrize(
    "file_name", ["yearbert.json", "checksums.json", "pretrained/model.safetensors"]
)
def test_overwrite_replaces_a_damaged_model(uninterrupted_study, tmp_path, file_name):
    study = copy_study(uninterrupted_study, tmp_path)
    truncate_file(study.path / "model" / file_name)

    study.train(steps=2, overwrite=True, progress=False)

    assert study.info()["model"]["tokens_seen"] < uninterrupted_study.info()["model"]["tokens_seen"]
    assert study.drift("wire", methods="yearbert").table["distance"].notna().any()


def test_interrupted_grounding_leaves_a_model_that_answers_from_occurrences(untrained_study):
    interrupt_training(untrained_study, FIRST_GROUNDING_STEP)

    assert untrained_study.info()["model"]["grounded_terms"] == 0
    table = untrained_study.drift("wire", methods="yearbert").table
    expected_table = untrained_study.drift("wire", methods="passages").table
    assert table["distance"].notna().any()
    assert table["distance"].equals(expected_table["distance"])


def test_interrupted_grounding_keeps_an_existing_model(uninterrupted_study, tmp_path):
    study = copy_study(uninterrupted_study, tmp_path)

    interrupt_training(study, FIRST_GROUNDING_STEP, seed=1, overwrite=True)

    assert_same_weights(study, uninterrupted_study)


def test_full_disk_is_reported_and_the_run_resumes(untrained_study, uninterrupted_study, run_cli):
    resource = pytest.importorskip("resource")
    interrupt_training(untrained_study, 20)
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, hard_limit))
    try:
        status, _, stderr = run_cli("train", untrained_study.path, "--steps", PRETRAINING_STEPS)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))

    assert status == 1
    assert "free some space" in stderr
    assert "Retrying" not in stderr
    train_briefly(untrained_study)
    assert_same_weights(untrained_study, uninterrupted_study)
