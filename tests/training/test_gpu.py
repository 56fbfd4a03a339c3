"""Training on an accelerator. It runs from the source tree on Python 3.12, without `datasets`.

The first test also has a CPU case, which covers float32 where the default is bfloat16.
"""

import itertools
import json
import math
from functools import partial

import numpy as np
import pytest
import torch

from benchmarks.harness import create_study
from benchmarks.stock_probe import StockProbe
from tests.synthetic import create_toy_documents, save_toy_encoder
from yearbert.ingest.builder import build_corpus
from yearbert.modeling.config import MODEL_CONFIGS
from yearbert.modeling.device import DeviceConfig
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.training import pretraining
from yearbert.training.budget import TimeBudget
from yearbert.training.config import OptimizerConfig, ScheduleConfig, TrainConfig
from yearbert.training.data import MaskingConfig, MlmDataset
from yearbert.training.evaluation import build_held_out_batches, compute_held_out_loss
from yearbert.training.grounding import trainer as grounding_trainer
from yearbert.training.initialization import create_model
from yearbert.training.loss import compute_mlm_loss
from yearbert.training.optimizer import ModelOptimizer
from yearbert.training.pipeline import train_study
from yearbert.training.pretraining import Pretrainer
from yearbert.training.state import PretrainingPhase, TrainingProgress

requires_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
requires_mps = pytest.mark.skipif(
    not torch.backends.mps.is_available(), reason="needs an Apple GPU"
)

CPU_FLOAT32 = DeviceConfig(torch.device("cpu"), "no")
# Enough steps of each stage to ground the stable terms.
SHORT_RUN = TrainConfig(size="tiny", steps=150, schedule=ScheduleConfig(post_training_step_ratio=1))


@pytest.fixture
def store(toy_corpus, tmp_path):
    return create_study(toy_corpus, tmp_path / "study")


def create_seeded_model(dataset, size, device="cpu"):
    torch.manual_seed(0)
    return create_model(dataset, MODEL_CONFIGS[size], np.random.default_rng(0), device)


def read_fallbacks(store):
    return json.loads((store.model_directory / "settings.json").read_bytes())["fallbacks"]


def list_failed_stages(store):
    return [fallback["stage"] for fallback in read_fallbacks(store)]


def inject_fault(monkeypatch, module, function_name, corrupt_output):
    """Pass the function's output through `corrupt_output`."""
    function = getattr(module, function_name)
    monkeypatch.setattr(
        module, function_name, lambda *args, **kwargs: corrupt_output(function(*args, **kwargs))
    )


def invalidate_capture(tensor):
    """Synchronizing is illegal during a capture, and makes CUDA invalidate it."""
    if torch.cuda.is_current_stream_capturing():
        tensor.sum().item()
    return tensor


def return_nan_in_half_precision(tensor):
    return tensor * math.nan if torch.is_autocast_enabled(tensor.device.type) else tensor


@pytest.mark.parametrize(
    ("device", "precision", "size"),
    [
        ("cpu", "no", "tiny"),
        pytest.param("cuda", "no", "mini", marks=requires_cuda),
        pytest.param("cuda", "fp16", "mini", marks=requires_cuda),
        pytest.param("cuda", None, "base", marks=requires_cuda),
        pytest.param("mps", "no", "mini", marks=requires_mps),
    ],
)
def test_pretraining_lowers_a_loss_that_the_cpu_reproduces(toy_corpus, device, precision, size):
    device_config = DeviceConfig.detect(device)
    if precision:
        device_config = DeviceConfig(device_config.device, precision)
    dataset = MlmDataset(toy_corpus)
    batches = build_held_out_batches(toy_corpus)
    model = create_seeded_model(dataset, size)
    initial_loss = compute_held_out_loss(model, batches, CPU_FLOAT32)

    trainer = Pretrainer(model, dataset, device_config, MODEL_CONFIGS[size], TrainConfig(steps=150))
    list(trainer.iterate_steps(TimeBudget(math.inf)))

    assert model.device.type == device
    device_loss = compute_held_out_loss(model, batches, device_config)
    assert device_loss < 0.7 * initial_loss
    cpu_loss = compute_held_out_loss(model.cpu(), batches, CPU_FLOAT32)
    assert cpu_loss == pytest.approx(device_loss, abs=0.03)


@requires_cuda
def test_graph_replay_matches_the_fallback_path(toy_corpus):
    dataset = MlmDataset(toy_corpus)

    def train_weight(device_config):
        model = create_seeded_model(dataset, "tiny")
        optimizer = ModelOptimizer(model, toy_corpus, device_config, OptimizerConfig(), 1e-3, {})
        compute_loss = partial(compute_mlm_loss, model)
        for batch in itertools.islice(dataset.iterate_batches(MaskingConfig(1024), [0]), 20):
            optimizer.accumulate_gradients(compute_loss, batch)
            optimizer.update_weights(0.5)
        return model.model.layers[0].mlp.Wo.weight.detach()

    fast_path = DeviceConfig(torch.device("cuda"), "no")
    expected_weight = train_weight(fast_path.to_fallback_path())
    assert (train_weight(fast_path) - expected_weight).norm() < 0.01 * expected_weight.norm()


@requires_cuda
def test_batch_is_halved_until_base_fits_in_memory(monkeypatch):
    monkeypatch.setattr(pretraining, "compute_batch_tokens", lambda *_: 32768)
    dataset = MlmDataset(build_corpus(create_toy_documents(800)))
    model = create_seeded_model(dataset, "base", "cuda")
    trainer = Pretrainer(
        model,
        dataset,
        DeviceConfig.detect(),
        MODEL_CONFIGS["base"],
        TrainConfig(steps=30),
        TrainingProgress(PretrainingPhase.WHOLE_MODEL),
    )
    torch.cuda.empty_cache()
    _, total_bytes = torch.cuda.mem_get_info()
    torch.cuda.set_per_process_memory_fraction(min(1.0, 7 * 2**30 / total_bytes))
    try:
        batch_token_counts = list(trainer.iterate_steps(TimeBudget(math.inf)))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert 2000 < batch_token_counts[-1] <= 16384
    assert all(parameter.isfinite().all() for parameter in model.parameters())


@requires_cuda
@pytest.mark.parametrize("model_type", ["bert", "distilbert", "roberta"])
def test_pretrained_encoder_trains_on_the_fast_path(store, tmp_path, model_type):
    base_model = save_toy_encoder(model_type, tmp_path / "encoder")

    config = TrainConfig(base_model=base_model, steps=1000)
    manifest = train_study(store, config, TimeBudget(math.inf))

    assert read_fallbacks(store) == []
    assert manifest.has_learned


@pytest.mark.parametrize(
    "device", [pytest.param("cuda", marks=requires_cuda), pytest.param("mps", marks=requires_mps)]
)
def test_model_grounded_on_a_gpu_shows_the_change_on_a_cpu(store, device):
    seconds = 40 if device == "cuda" else 60

    manifest = train_study(store, TrainConfig(size="mini", device=device), TimeBudget(seconds))

    assert read_fallbacks(store) == []
    assert {"wire", "horse"} <= set(manifest.grounded_terms)
    probe = StockProbe(store.model_directory)
    wire_distance = compute_cosine_distance(*probe.embed_dated("wire", [1870, 1930]))
    horse_distance = compute_cosine_distance(*probe.embed_dated("horse", [1870, 1930]))
    assert wire_distance > 10 * horse_distance


@requires_cuda
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_nan_in_half_precision_grounding_is_retried_in_float32(store, monkeypatch, precision):
    if precision == "bf16" and not torch.cuda.is_bf16_supported():
        pytest.skip("needs bfloat16")
    monkeypatch.setattr(
        DeviceConfig, "detect", lambda _: DeviceConfig(torch.device("cuda"), precision)
    )
    inject_fault(monkeypatch, grounding_trainer, "embed_prompts", return_nan_in_half_precision)

    manifest = train_study(store, SHORT_RUN, TimeBudget(math.inf))

    assert list_failed_stages(store) == ["Grounding"]
    assert "horse" in manifest.grounded_terms


@requires_cuda
def test_nan_in_half_precision_pretraining_is_retried_in_float32(store, monkeypatch):
    monkeypatch.setattr(
        DeviceConfig, "detect", lambda _: DeviceConfig(torch.device("cuda"), "fp16")
    )
    inject_fault(monkeypatch, pretraining, "compute_mlm_loss", return_nan_in_half_precision)

    manifest = train_study(store, TrainConfig(size="tiny", steps=150), TimeBudget(math.inf))

    assert list_failed_stages(store) == ["Pretraining"]
    assert manifest.device_description.endswith("float32")
    assert manifest.has_learned


# The capture tests come last, so that a failure to clean up after them cannot fail the others.


@requires_cuda
def test_failed_graph_capture_in_grounding_is_retried_without_graphs(store, monkeypatch):
    inject_fault(monkeypatch, grounding_trainer, "embed_prompts", invalidate_capture)

    manifest = train_study(store, SHORT_RUN, TimeBudget(math.inf))

    assert list_failed_stages(store) == ["Grounding"]
    assert "horse" in manifest.grounded_terms


@requires_cuda
def test_failed_graph_capture_leaves_dropout_and_later_captures_working(store, tmp_path):
    base_model = save_toy_encoder("bert", tmp_path / "encoder")
    config = TrainConfig(base_model=base_model, steps=50, overwrite=True)

    with pytest.MonkeyPatch.context() as patch:
        inject_fault(patch, pretraining, "compute_mlm_loss", invalidate_capture)
        fallback_manifest = train_study(store, config, TimeBudget(math.inf))
    assert list_failed_stages(store) == ["Pretraining"]
    assert torch.cuda.current_stream() == torch.cuda.default_stream()

    fast_manifest = train_study(store, config, TimeBudget(math.inf))
    assert read_fallbacks(store) == []
    assert fallback_manifest.held_out_loss == pytest.approx(fast_manifest.held_out_loss, rel=0.1)

    # An allocator that still counts a capture as active keeps its cached blocks.
    torch.empty(2**30, dtype=torch.uint8, device="cuda")
    reserved_bytes = torch.cuda.memory_reserved()
    torch.cuda.empty_cache()
    assert torch.cuda.memory_reserved() <= reserved_bytes - 2**30
