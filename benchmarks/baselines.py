"""The two baselines of `benchmarks.race`: MLM pretraining with stock transformers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import (
    BertConfig,
    BertForMaskedLM,
    DataCollatorForLanguageModeling,
    ModernBertConfig,
    ModernBertForMaskedLM,
)

from benchmarks.pretraining import SEED, BenchmarkConfig, RunResult, compute_float32_loss
from yearbert.corpus.corpus import CLS_ID, MASK_ID, PAD_ID, SEP_ID, Corpus
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.config import ModelConfig
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.io import wrap_tokenizer
from yearbert.training.budget import TimeBudget
from yearbert.training.config import PretrainConfig
from yearbert.training.initialization import MAX_SEQUENCE_LENGTH
from yearbert.training.pretraining import compute_batch_tokens

HEAD_SIZE = 64
MAX_GRADIENT_NORM = 1.0
UNTIMED_STEP_COUNT = 3
STEP_LIMIT = 10**9  # Never reached, so that only the time budget ends a run.
# The points of the loss curve, as fractions of the run.
EVALUATION_FRACTIONS = (1 / 16, 1 / 4, 1 / 2, 3 / 4, 1)

STOCK_MLP_RATIO = 4
STOCK_MIN_BATCH_SIZE = 8  # The default of transformers' Trainer.
STOCK_BATCH_TOKENS_DIVISOR = 4  # Above the minimum, yearbert's batches are this many times larger.
TYPICAL_EXCERPT_TOKENS = 64

TUNED_SEQUENCE_LENGTH = 64
TUNED_MASKING_RATE = 0.3
TUNED_WARMUP_FRACTION = 0.05
TUNED_WEIGHT_DECAY = 0.05
TUNED_BETAS = (0.9, 0.98)
IGNORED_LABEL = -100

type Batch = Mapping[str, Tensor]


class BaselineResult(NamedTuple):
    """The end of a run, and its (seconds, held-out loss) at each of `EVALUATION_FRACTIONS`."""

    run: RunResult
    loss_curve: list[tuple[float, float]]


def run_stock_baseline(
    config: BenchmarkConfig, model_config: ModelConfig, seconds: float, learning_rate: float
) -> BaselineResult:
    """Train `BertForMaskedLM` in float32 with Trainer's defaults, but a larger batch on a GPU."""
    torch.manual_seed(SEED)
    bert_config = BertConfig(
        intermediate_size=STOCK_MLP_RATIO * model_config.hidden_size,
        **_get_shape_arguments(config.corpus, model_config),
    )
    model = BertForMaskedLM(bert_config)
    excerpt_count = _compute_batch_tokens(config, model_config) // TYPICAL_EXCERPT_TOKENS
    batch_size = max(STOCK_MIN_BATCH_SIZE, excerpt_count // STOCK_BATCH_TOKENS_DIVISOR)
    batches = _iterate_padded_batches(config.corpus, batch_size)
    float32_config = replace(config.device_config, mixed_precision="no")
    trainer = _BaselineTrainer(model, batches, float32_config, weight_decay=0.0)

    def compute_learning_rate(progress_fraction: float) -> float:
        return learning_rate * (1 - progress_fraction)

    return _run_timed_steps(trainer, config, seconds, compute_learning_rate)


def run_tuned_baseline(
    config: BenchmarkConfig,
    model_config: ModelConfig,
    seconds: float,
    learning_rate: float,
    *,
    use_compile: bool,
) -> BaselineResult:
    """Train `ModernBertForMaskedLM` with sparse prediction, packing and mixed precision."""
    torch.manual_seed(SEED)
    modernbert_config = ModernBertConfig(
        intermediate_size=model_config.intermediate_size,
        sparse_prediction=True,
        cls_token_id=CLS_ID,
        bos_token_id=CLS_ID,
        sep_token_id=SEP_ID,
        eos_token_id=SEP_ID,
        **_get_shape_arguments(config.corpus, model_config),
    )
    model = ModernBertForMaskedLM(modernbert_config)
    if use_compile:
        model.model.compile(mode="reduce-overhead", dynamic=False)
    batch_size = _compute_batch_tokens(config, model_config) // TUNED_SEQUENCE_LENGTH
    batches = _iterate_packed_batches(config.corpus, batch_size)
    trainer = _BaselineTrainer(
        model, batches, config.device_config, weight_decay=TUNED_WEIGHT_DECAY, betas=TUNED_BETAS
    )

    def compute_learning_rate(progress_fraction: float) -> float:
        return learning_rate * min(progress_fraction / TUNED_WARMUP_FRACTION, 1 - progress_fraction)

    return _run_timed_steps(trainer, config, seconds, compute_learning_rate)


def _get_shape_arguments(corpus: Corpus, model_config: ModelConfig) -> dict[str, Any]:
    return {
        "vocab_size": corpus.tokenizer.get_vocab_size(),
        "hidden_size": model_config.hidden_size,
        "num_hidden_layers": model_config.layer_count,
        "num_attention_heads": model_config.hidden_size // HEAD_SIZE,
        "pad_token_id": PAD_ID,
    }


def _compute_batch_tokens(config: BenchmarkConfig, model_config: ModelConfig) -> int:
    return compute_batch_tokens(config.corpus, config.device_config, model_config, PretrainConfig())


def _iterate_padded_batches(corpus: Corpus, batch_size: int) -> Iterator[Batch]:
    """Yield random training excerpts, padded and masked by transformers' collator."""
    tokenizer = wrap_tokenizer(corpus.tokenizer, MAX_SEQUENCE_LENGTH)
    collator = DataCollatorForLanguageModeling(tokenizer)
    rng = np.random.default_rng(SEED)
    excerpt_indexes = np.flatnonzero(~corpus.held_out_mask)
    while True:
        spans = corpus.get_excerpt_spans(rng.choice(excerpt_indexes, batch_size))
        examples = [
            {"input_ids": corpus.token_ids[start:end].tolist()}
            for start, end in zip(spans.starts, spans.ends, strict=True)
        ]
        yield collator(examples)


def _iterate_packed_batches(corpus: Corpus, batch_size: int) -> Iterator[Batch]:
    """Yield masked rows of concatenated training excerpts. Each row starts with an excerpt."""
    rng = np.random.default_rng(SEED)
    spans = corpus.get_excerpt_spans(np.flatnonzero(~corpus.held_out_mask))
    # The second copy lets the rows of the last excerpts wrap around.
    token_stream = np.tile(corpus.token_ids[spans.list_positions()], 2)
    excerpt_starts = spans.lengths.cumsum() - spans.lengths
    batches_per_epoch = len(excerpt_starts) // batch_size
    while True:
        for row_starts in np.array_split(rng.permutation(excerpt_starts), batches_per_epoch):
            positions = row_starts[:batch_size, None] + np.arange(TUNED_SEQUENCE_LENGTH)
            token_ids = token_stream[positions].astype(np.int64)  # (batch_size, length)
            is_text = token_ids >= corpus.year_token_ids.stop
            is_masked = is_text & (rng.random(token_ids.shape) < TUNED_MASKING_RATE)
            yield {
                "input_ids": torch.from_numpy(np.where(is_masked, MASK_ID, token_ids)),
                "labels": torch.from_numpy(np.where(is_masked, token_ids, IGNORED_LABEL)),
            }


class _BaselineTrainer:
    """Fused AdamW with gradient clipping, and with loss scaling in float16."""

    def __init__(
        self,
        model: MaskedLM,
        batches: Iterator[Batch],
        device_config: DeviceConfig,
        **adamw_options: Any,
    ) -> None:
        self.model = model.to(device_config.device).train()
        self._batches = batches
        self._device_config = device_config
        self._optimizer = torch.optim.AdamW(model.parameters(), fused=True, **adamw_options)
        is_float16 = device_config.mixed_precision == "fp16"
        self._scaler = torch.GradScaler(device_config.device.type, enabled=is_float16)

    def run_step(self, learning_rate: float) -> int:
        """Train on the next batch, and return its token count, padding included."""
        device = self._device_config.device
        batch = {name: tensor.to(device) for name, tensor in next(self._batches).items()}
        self._optimizer.param_groups[0]["lr"] = learning_rate
        with self._device_config.autocast():
            loss = self.model(**batch).loss
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._optimizer)
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), MAX_GRADIENT_NORM)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._optimizer.zero_grad()
        return batch["input_ids"].numel()


def _run_timed_steps(
    trainer: _BaselineTrainer,
    config: BenchmarkConfig,
    seconds: float,
    compute_learning_rate: Callable[[float], float],
) -> BaselineResult:
    """Train for `seconds`. Neither compilation nor evaluation counts toward them."""
    for _ in range(UNTIMED_STEP_COUNT):
        trainer.run_step(learning_rate=0.0)

    budget = TimeBudget(seconds)
    loss_curve: list[tuple[float, float]] = []

    def record_loss() -> None:
        pause_start_seconds = budget.elapsed_seconds
        loss = compute_float32_loss(trainer.model, config)
        loss_curve.append((round(pause_start_seconds, 1), loss))
        trainer.model.train()
        budget.start_time += budget.elapsed_seconds - pause_start_seconds

    token_count = 0
    for progress_fraction in budget.schedule_steps("Baseline", seconds, STEP_LIMIT):
        if progress_fraction >= EVALUATION_FRACTIONS[len(loss_curve)]:
            record_loss()
        token_count += trainer.run_step(compute_learning_rate(progress_fraction))
    record_loss()
    elapsed_seconds, final_loss = loss_curve[-1]
    return BaselineResult(RunResult(elapsed_seconds, token_count, final_loss), loss_curve)
