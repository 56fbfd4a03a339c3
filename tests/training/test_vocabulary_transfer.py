"""Training from a pretrained encoder, on small random encoders of each architecture."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM, pipeline

import yearbert
from benchmarks.stock_probe import StockProbe
from tests.synthetic import save_toy_encoder
from tests.training.helpers import (
    CPU_FLOAT32,
    PRETRAINING_STEPS,
    assert_same_weights,
    interrupt_training,
    train_briefly,
)
from yearbert.modeling.forward import compute_hidden_states
from yearbert.modeling.io import load_pretrained_encoder, save_model
from yearbert.modeling.prompt_encoder import embed_prompts_in_batches
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.training.evaluation import build_held_out_batches, compute_masked_logits
from yearbert.training.vocabulary_transfer import init_from_pretrained


def compute_stock_hidden_states(directory, text):
    model, tokenizer = load_pretrained_encoder(str(directory))
    return model.base_model(**tokenizer(text, return_tensors="pt")).last_hidden_state


@pytest.mark.parametrize("model_type", ["bert", "distilbert", "roberta", "modernbert"])
@torch.no_grad()
def test_transferred_encoder_keeps_its_hidden_states(toy_dataset, tmp_path, model_type):
    base_model = save_toy_encoder(model_type, tmp_path / "base")
    directory = tmp_path / "transferred"

    model = init_from_pretrained(base_model, toy_dataset, CPU_FLOAT32)
    save_model(model, toy_dataset.corpus.tokenizer, directory)

    text = "the farmer tied the horse"
    expected_states = compute_stock_hidden_states(base_model, text)
    states = compute_stock_hidden_states(directory, text)
    torch.testing.assert_close(states, expected_states, atol=1e-4, rtol=1e-4)

    batch = build_held_out_batches(toy_dataset.corpus)[0]
    output = AutoModelForMaskedLM.from_pretrained(directory)(torch.as_tensor(batch.input_ids))
    expected_logits = output.logits.flatten(0, 1)[batch.output_positions]
    logits = compute_masked_logits(model, batch)
    torch.testing.assert_close(logits, expected_logits, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("model_type", ["bert", "distilbert", "roberta"])
def test_fine_tuned_encoder_loads_in_stock_transformers(untrained_study, tmp_path, model_type):
    base_model = save_toy_encoder(model_type, tmp_path / "base")

    model_info = untrained_study.train(steps=100, from_model=base_model).info()["model"]

    assert model_info["origin"] == base_model
    probe = StockProbe(model_info["path"])
    assert probe.model.config.model_type == model_type
    subword_ids = probe.tokenizer.encode("wire", add_special_tokens=False)
    [prompts] = embed_prompts_in_batches(probe.model, [subword_ids], np.array([10, 90]))
    np.testing.assert_allclose(prompts[1:], probe.embed_dated("wire", [1860, 1940]), atol=1e-4)
    assert compute_cosine_distance(*prompts[1:]) > 0

    text = "The farmer tied the [MASK]."
    prediction = untrained_study.fill(text).table.iloc[0]
    fill_mask = pipeline("fill-mask", model_info["path"], device="cpu")
    [expected] = fill_mask(f"YEAR: 1850 | {text}", targets=prediction["word"])
    assert prediction["probability"] == pytest.approx(expected["score"], abs=1e-4)
    assert untrained_study.drift("wire", methods="yearbert").table["distance"].notna().any()


@pytest.fixture
def dropout_calls():
    """Whether gradients and dropout were enabled, for every call of a dropout layer."""
    calls = []

    def record_call(module, _):
        if isinstance(module, torch.nn.Dropout):
            calls.append((torch.is_grad_enabled(), module.training))

    with torch.nn.modules.module.register_module_forward_pre_hook(record_call):
        yield calls


def test_dropout_is_active_exactly_in_optimization_steps(untrained_study, tmp_path, dropout_calls):
    base_model = save_toy_encoder("bert", tmp_path / "base")

    interrupt_training(untrained_study, 5, base_model=base_model)
    train_briefly(untrained_study, base_model=base_model)
    train_briefly(untrained_study, steps=10, more=True)

    assert set(dropout_calls) == {(True, True), (False, False)}


def test_modernbert_applies_its_attention_dropout_in_train_mode(tmp_path):
    base_model = save_toy_encoder("modernbert", tmp_path / "base")
    model = AutoModelForMaskedLM.from_pretrained(base_model, attention_dropout=0.5)
    input_ids = torch.arange(5, 15)[None]

    def is_deterministic():
        first, second = (
            compute_hidden_states(model, input_ids, torch.arange(10)) for _ in range(2)
        )
        return torch.equal(first, second)

    assert is_deterministic()
    model.train()
    assert not is_deterministic()


def test_resumed_run_with_dropout_equals_an_uninterrupted_one(toy_file, untrained_study, tmp_path):
    base_model = save_toy_encoder("bert", tmp_path / "base")
    uninterrupted_study = yearbert.Study.prepare(toy_file, tmp_path / "uninterrupted")
    train_briefly(uninterrupted_study, base_model=base_model)

    interrupt_training(untrained_study, 9, base_model=base_model)
    remaining_steps = PRETRAINING_STEPS - 10
    interrupt_training(untrained_study, remaining_steps + 2, base_model=base_model)  # In grounding.
    train_briefly(untrained_study, base_model=base_model)

    assert_same_weights(untrained_study, uninterrupted_study)
