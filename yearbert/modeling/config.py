"""The model sizes, and the choice among them for a time budget."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from transformers import PretrainedConfig

from yearbert.modeling.device import DeviceConfig

# The fraction of the device's peak matrix throughput that a whole run spends on the encoder.
FLOPS_UTILIZATION = 0.4
TRAINING_FLOPS_PER_PARAMETER = 6  # Per token: 2 in the forward pass and 4 in the backward pass.
INFERENCE_SPEEDUP = 3  # The forward pass is a third of a training step.
# A low learning rate limits the forgetting of a pretrained encoder.
FINE_TUNING_LR_TIMES_HIDDEN_SIZE = 0.1
FINE_TUNING_GPU_BATCH_TOKENS = 8192


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    """The shape of an encoder, and the hyperparameters that depend on it.

    Attributes:
        intermediate_size: The width of the gated MLP. It has three matrices to BERT's two, and
            so is narrower.
        learning_rate: The peak learning rate.
        gpu_batch_tokens: The batch size on a GPU.
        min_training_tokens: The tokens that this size must train on to overtake a smaller one.
        min_corpus_tokens: The corpus size that it needs for the same.
        is_pretrained: Whether the encoder was trained elsewhere, and not initialized here.
    """

    layer_count: int
    hidden_size: int
    intermediate_size: int
    head_count: int
    learning_rate: float
    gpu_batch_tokens: int
    min_training_tokens: float = 0
    min_corpus_tokens: float = 0
    is_pretrained: bool = False

    @classmethod
    def from_pretrained_config(cls, config: PretrainedConfig) -> Self:
        """Describe a pretrained encoder that is to be fine-tuned."""
        return cls(
            layer_count=config.num_hidden_layers,
            hidden_size=config.hidden_size,
            # A gated MLP of this width has the parameter count of BERT's.
            intermediate_size=config.hidden_size * 8 // 3,
            head_count=config.num_attention_heads,
            learning_rate=FINE_TUNING_LR_TIMES_HIDDEN_SIZE / config.hidden_size,
            gpu_batch_tokens=FINE_TUNING_GPU_BATCH_TOKENS,
            is_pretrained=True,
        )

    def estimate_training_throughput(self, device_config: DeviceConfig) -> float:
        """Estimate the tokens per second of training, from the device's measured peak FLOPS."""
        layer_parameters = self.hidden_size * (4 * self.hidden_size + 3 * self.intermediate_size)
        flops_per_token = TRAINING_FLOPS_PER_PARAMETER * self.layer_count * layer_parameters
        return FLOPS_UTILIZATION * device_config.peak_flops / flops_per_token

    def estimate_inference_throughput(self, device_config: DeviceConfig) -> float:
        """Estimate the tokens per second of the forward pass alone."""
        return INFERENCE_SPEEDUP * self.estimate_training_throughput(device_config)


# From the smallest to the largest.
MODEL_CONFIGS = {
    "tiny": ModelConfig(
        layer_count=3,
        hidden_size=192,
        intermediate_size=384,
        head_count=6,
        learning_rate=2e-3,
        gpu_batch_tokens=16384,
    ),
    "mini": ModelConfig(
        layer_count=4,
        hidden_size=256,
        intermediate_size=672,
        head_count=8,
        learning_rate=1.5e-3,
        gpu_batch_tokens=16384,
        min_training_tokens=4e7,
        min_corpus_tokens=1e6,
    ),
    "base": ModelConfig(
        layer_count=12,
        hidden_size=768,
        intermediate_size=2048,
        head_count=12,
        learning_rate=4e-4,
        gpu_batch_tokens=8192,
        min_training_tokens=1e9,
        min_corpus_tokens=5e7,
    ),
}


def select_model_size(
    estimate_training_tokens: Callable[[ModelConfig], float], corpus_tokens: int
) -> str:
    """Return the name of the largest size that has the time and the text to be the best.

    Args:
        estimate_training_tokens: Returns the tokens that a size would train on within the budget.
        corpus_tokens: The size of the corpus.
    """
    feasible_sizes = [
        name
        for name, config in MODEL_CONFIGS.items()
        if estimate_training_tokens(config) >= config.min_training_tokens
        and corpus_tokens >= config.min_corpus_tokens
    ]
    return feasible_sizes[-1]
