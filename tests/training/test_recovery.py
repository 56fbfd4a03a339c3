"""Injected faults: every stage is retried on the fallback path, and grounding is optional."""

import itertools
import math
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from tests.training.helpers import (
    CPU_FLOAT32,
    EVERY_STEP,
    FIRST_GROUNDING_STEP,
    GROUNDING_STEPS,
    assert_same_weights,
    copy_study,
    create_seeded_model,
    install_step_hook,
    load_weights,
    read_settings,
    train_briefly,
)
from yearbert import YearbertError
from yearbert.modeling.config import MODEL_CONFIGS
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.occurrence_space import OccurrenceSpace
from yearbert.training import contrastive, evaluation, occurrence_encoding, pretraining, stages
from yearbert.training.budget import TimeBudget
from yearbert.training.config import (
    ContrastiveConfig,
    OptimizerConfig,
    PretrainConfig,
    ScheduleConfig,
    TrainConfig,
)
from yearbert.training.divergence import DivergenceError
from yearbert.training.grounding import targets as grounding_targets
from yearbert.training.grounding import trainer as grounding_trainer
from yearbert.training.grounding.sampling import TermSampler
from yearbert.training.loss import compute_mlm_loss
from yearbert.training.optimizer import ModelOptimizer
from yearbert.training.pretraining import Pretrainer
from yearbert.training.recovery import RetryLoop
from yearbert.training.state import PretrainingPhase, TrainingProgress

pytestmark = pytest.mark.usefixtures("small_model_config")

SMALL_HEAD = ContrastiveConfig(min_terms=16, terms_per_step=16, min_steps=1)
GROUNDING_STEP_INDEXES = range(FIRST_GROUNDING_STEP, FIRST_GROUNDING_STEP + GROUNDING_STEPS)


def inject_nan_weights(optimizer):
    optimizer.optimizer.param_groups[0]["params"][0].data.fill_(math.nan)


def raise_kernel_error(*_):
    raise RuntimeError("no kernel image is available")


def raise_out_of_memory(_):
    raise torch.OutOfMemoryError


def multiply_by_nan(values):
    return values * math.nan


def inject_fault(monkeypatch, owner, function_name, corrupt_output, call_indexes=(0,)):
    """Pass the output of some calls of a function through `corrupt_output`."""
    function = getattr(owner, function_name)
    counter = itertools.count()

    def call_with_fault(*args, **kwargs):
        output = function(*args, **kwargs)
        return corrupt_output(output) if next(counter) in call_indexes else output

    monkeypatch.setattr(owner, function_name, call_with_fault)


def list_failed_stages(study):
    return [fallback["stage"] for fallback in read_settings(study)["fallbacks"]]


def assert_model_is_grounded(study):
    """Grounding has moved the weights, and they are finite."""
    weights = load_weights(study)
    pretrained_weights = load_weights(study, "model/pretrained")
    assert all(tensor.isfinite().all() for tensor in weights.values())
    name = "model.layers.0.mlp.Wo.weight"
    assert not torch.equal(weights[name], pretrained_weights[name])


def test_retry_gets_the_fallback_path_and_time_past_the_deadline():
    fast_path = DeviceConfig(torch.device("cpu"), "bf16")
    budget = TimeBudget(100)
    budget.start_time -= 100
    attempts = []

    def diverge_once(attempt):
        attempts.append(attempt)
        if len(attempts) == 1:
            raise DivergenceError("loss contains nan")
        return "result"

    retry_loop = RetryLoop(fast_path, budget, min_retry_seconds=5)
    assert retry_loop.run_stage("Stage", diverge_once, deadline_seconds=99) == "result"

    first_attempt, retry = attempts
    assert first_attempt == (fast_path, 99, 0)
    assert retry.device_config == DeviceConfig(torch.device("cpu"), "no", use_fast_kernels=False)
    assert retry.deadline_seconds >= 105
    assert retry.divergence_count == 1


@pytest.mark.parametrize("error_class", [OSError, KeyboardInterrupt, YearbertError])
def test_error_that_the_fallback_path_cannot_fix_is_not_retried(error_class):
    attempts = []

    def raise_error(attempt):
        attempts.append(attempt)
        raise error_class

    retry_loop = RetryLoop(CPU_FLOAT32, TimeBudget(math.inf), min_retry_seconds=0)
    with pytest.raises(error_class):
        retry_loop.run_optional_stage("Stage", raise_error, consequence="")
    assert len(attempts) == 1


def test_diverged_pretraining_is_retried_at_half_the_learning_rate(untrained_study, monkeypatch):
    peak_rates = []

    def record_peak_rate(optimizer):
        peak_rates.append(optimizer.optimizer.param_groups[0]["peak_lr"])

    install_step_hook(monkeypatch, [5], inject_nan_weights)
    # The divergence is detected after the 30 steps of the first stage.
    install_step_hook(monkeypatch, [0, 30], record_peak_rate)

    manifest = train_briefly(untrained_study)

    assert manifest.has_learned
    assert peak_rates[1] == peak_rates[0] / 2
    assert list_failed_stages(untrained_study) == ["Pretraining"]
    assert read_settings(untrained_study)["lr_scale"] == 0.5


def test_failing_fused_optimizer_is_replaced_at_the_same_learning_rate(
    untrained_study, uninterrupted_study, monkeypatch
):
    monkeypatch.setattr(torch, "_fused_adamw_", lambda *_, **__: raise_kernel_error())

    manifest = train_briefly(untrained_study)

    assert list_failed_stages(untrained_study) == ["Pretraining"]
    assert read_settings(untrained_study)["lr_scale"] == 1
    expected_loss = uninterrupted_study.info()["model"]["held_out_loss"]
    assert manifest.held_out_loss == pytest.approx(expected_loss, rel=0.02)


def test_persistent_divergence_keeps_the_existing_model(uninterrupted_study, tmp_path, monkeypatch):
    study = copy_study(uninterrupted_study, tmp_path)
    install_step_hook(monkeypatch, EVERY_STEP, inject_nan_weights)

    with pytest.raises(YearbertError, match=r"Pretraining diverged \(.*weight contains nan\)"):
        train_briefly(study, steps=2, overwrite=True)

    assert_same_weights(study, uninterrupted_study)


def test_float16_gradients_that_always_overflow_count_as_divergence(toy_dataset):
    model = create_seeded_model(toy_dataset, "tiny")
    float16 = DeviceConfig(torch.device("cpu"), "fp16")
    optimizer = ModelOptimizer(model, toy_dataset.corpus, float16, OptimizerConfig(), 1e-3, {})
    for _ in range(20):
        optimizer.accumulate_gradients(lambda: model.decoder.bias.sum() * math.inf, [])
        optimizer.update_weights(0.5)

    with pytest.raises(DivergenceError, match="loss scale"):
        optimizer.check_divergence()


def test_batch_that_exceeds_memory_is_halved(toy_dataset, monkeypatch):
    def compute_loss_in_small_memory(model, input_ids, *other_inputs):
        if input_ids.numel() > 1024:
            raise torch.OutOfMemoryError
        return compute_mlm_loss(model, input_ids, *other_inputs)

    monkeypatch.setattr(pretraining, "compute_mlm_loss", compute_loss_in_small_memory)
    trainer = Pretrainer(
        create_seeded_model(toy_dataset, "tiny"),
        toy_dataset,
        CPU_FLOAT32,
        MODEL_CONFIGS["tiny"],
        TrainConfig(
            steps=3, pretraining=PretrainConfig(cpu_batch_tokens=4096, min_batches_per_epoch=1)
        ),
        TrainingProgress(PretrainingPhase.WHOLE_MODEL),
    )

    token_counts = list(trainer.iterate_steps(TimeBudget(math.inf)))

    assert len(token_counts) == 3
    assert all(900 < token_count <= 1024 for token_count in token_counts)


@pytest.mark.parametrize(
    ("stage", "owner", "function_name", "corrupt_output"),
    [
        ("Evaluation", evaluation, "compute_held_out_loss", multiply_by_nan),
        (
            "Occurrence encoding",
            occurrence_encoding,
            "encode_masked_occurrences",
            raise_kernel_error,
        ),
        ("Projection head training", contrastive, "compute_contrastive_loss", multiply_by_nan),
        ("Occurrence projection", OccurrenceSpace, "project_states", multiply_by_nan),
        ("Target smoothing", grounding_targets, "fit_yearly_curves", multiply_by_nan),
        ("Grounding", grounding_trainer, "embed_prompts", raise_kernel_error),
    ],
)
def test_post_training_stage_is_retried_after_a_fault(
    untrained_study, monkeypatch, stage, owner, function_name, corrupt_output
):
    inject_fault(monkeypatch, owner, function_name, corrupt_output)

    train_briefly(untrained_study, contrastive=SMALL_HEAD)

    assert list_failed_stages(untrained_study) == [stage]
    assert OccurrenceSpace.load(untrained_study.path / "model").projection_head is not None
    assert_model_is_grounded(untrained_study)


def test_non_finite_hidden_states_are_encoded_again(untrained_study, monkeypatch):
    def corrupt_states(output):
        states, encoded_indexes = output
        return np.full_like(states, np.inf), encoded_indexes

    inject_fault(monkeypatch, occurrence_encoding, "encode_masked_occurrences", corrupt_states)

    train_briefly(untrained_study)

    assert list_failed_stages(untrained_study) == ["Occurrence encoding"]
    assert_model_is_grounded(untrained_study)


def test_nan_in_half_precision_grounding_is_retried_in_float32(untrained_study, monkeypatch):
    def return_nan_under_autocast(prompts):
        return prompts * math.nan if torch.is_autocast_enabled("cpu") else prompts

    monkeypatch.setattr(DeviceConfig, "detect", lambda _: DeviceConfig(torch.device("cpu"), "bf16"))
    inject_fault(
        monkeypatch, grounding_trainer, "embed_prompts", return_nan_under_autocast, EVERY_STEP
    )

    train_briefly(untrained_study, steps=15, schedule=ScheduleConfig(occurrences_per_step=400))

    [fallback] = read_settings(untrained_study)["fallbacks"]
    assert fallback["device"] == "cpu, bfloat16"
    assert "3 of 3 steps had non-finite gradients" in fallback["error"]
    assert_model_is_grounded(untrained_study)


def test_grounding_that_degrades_the_held_out_loss_is_retried(
    untrained_study, uninterrupted_study, monkeypatch
):
    def randomize_output_bias(optimizer):
        optimizer.model.get_output_embeddings().bias.data.normal_(std=5)

    install_step_hook(monkeypatch, GROUNDING_STEP_INDEXES[-1:], randomize_output_bias)

    manifest = train_briefly(untrained_study)

    [fallback] = read_settings(untrained_study)["fallbacks"]
    assert "held_out_loss rose" in fallback["error"]
    expected_loss = uninterrupted_study.info()["model"]["held_out_loss"]
    assert manifest.held_out_loss == pytest.approx(expected_loss, rel=0.1)


def test_one_non_finite_grounding_step_needs_no_retry(untrained_study, monkeypatch):
    corrupt_loss = Mock(side_effect=multiply_by_nan)
    inject_fault(monkeypatch, grounding_trainer, "compute_grounding_loss", corrupt_loss)

    train_briefly(untrained_study)

    corrupt_loss.assert_called_once()
    assert list_failed_stages(untrained_study) == []
    assert_model_is_grounded(untrained_study)


def test_non_finite_loss_does_not_leave_its_terms_oversampled():
    sampler = TermSampler([[token_id] for token_id in range(10)], 20, torch.device("cpu"))
    term_indexes = torch.arange(10)
    sampler.record_losses(term_indexes[:2], torch.tensor([math.nan, math.inf]))
    for _ in range(20):
        sampler.record_losses(term_indexes, torch.full((10,), 0.01))

    batches = itertools.islice(sampler.iterate_batches(np.random.default_rng(0)), 50)
    sample_counts = np.bincount(np.concatenate([batch.term_indexes for batch in batches]))

    np.testing.assert_allclose(sample_counts, np.full(10, 100), rtol=0.1)


@pytest.mark.parametrize("fault", [inject_nan_weights, raise_kernel_error, raise_out_of_memory])
def test_failed_grounding_leaves_the_pretrained_model(
    untrained_study, uninterrupted_study, monkeypatch, caplog, fault
):
    install_step_hook(monkeypatch, EVERY_STEP[FIRST_GROUNDING_STEP:], fault)

    manifest = train_briefly(untrained_study)

    assert "will answer from occurrences" in caplog.text
    assert manifest.grounded_terms == []
    assert manifest.has_learned
    assert not untrained_study.info()["interrupted"]
    expected_weights = load_weights(uninterrupted_study, "model/pretrained")
    torch.testing.assert_close(load_weights(untrained_study), expected_weights, rtol=0, atol=0)
    distances = untrained_study.drift("wire", methods="yearbert").table["distance"]
    expected_distances = uninterrupted_study.drift("wire", methods="passages").table["distance"]
    assert distances.notna().any()
    np.testing.assert_allclose(distances, expected_distances, atol=1e-5)


def test_failed_grounding_keeps_a_grounded_model_and_the_checkpoint(
    trained_study_copy, monkeypatch
):
    expected_model = trained_study_copy.info()["model"]
    monkeypatch.setattr(stages, "ground_model", raise_kernel_error)

    train_briefly(trained_study_copy, steps=2, more=True)

    info = trained_study_copy.info()
    assert info["model"] == expected_model
    assert info["interrupted"]


def test_failed_projection_head_is_left_out(untrained_study, monkeypatch, caplog):
    monkeypatch.setattr(stages, "train_projection_head", raise_kernel_error)

    train_briefly(untrained_study, contrastive=SMALL_HEAD)

    assert "compared without" in caplog.text
    assert OccurrenceSpace.load(untrained_study.path / "model").projection_head is None
    assert_model_is_grounded(untrained_study)
