"""The training loop of grounding: self-distillation with MLM replay."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.config import ModelConfig
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.prompt_encoder import embed_prompts, embed_prompts_in_batches, tokenize_term
from yearbert.stats.linalg import fit_procrustes
from yearbert.training.batch_feeder import BatchFeeder
from yearbert.training.context import TrainingContext
from yearbert.training.data import MaskingConfig
from yearbert.training.divergence import require_finite
from yearbert.training.grounding.loss import compute_grounding_loss, find_converged_terms
from yearbert.training.grounding.sampling import TermSampler
from yearbert.training.grounding.targets import GroundingTargets
from yearbert.training.loss import compute_mlm_loss
from yearbert.training.optimizer import ModelOptimizer

# The final check compares prompts and targets in this many evenly spaced years.
CHECK_YEAR_COUNT = 5
GPU_REPLAY_BATCH_DIVISOR = 4


class GroundingTrainer:
    """Grounds `model` in place. The model must be on the device of `device_config`."""

    def __init__(
        self,
        context: TrainingContext,
        model: MaskedLM,
        model_config: ModelConfig,
        device_config: DeviceConfig,
        targets: GroundingTargets,
    ) -> None:
        self._context = context
        self._config = context.config.grounding
        self._model = model
        self._model_config = model_config
        self._device_config = device_config
        self._targets = targets
        self._subword_ids = [tokenize_term(context.corpus, term) for term in targets.terms]
        self._year_indexes = torch.as_tensor(targets.year_indexes, device=model.device)
        # A column is an index into `targets.year_indexes`.
        last_column = len(targets.year_indexes) - 1
        check_columns = np.linspace(0, last_column, CHECK_YEAR_COUNT).round().astype(int)
        self._check_columns = np.unique(check_columns)
        self._sampler = TermSampler(self._subword_ids, self._config.terms_per_step, model.device)
        _untie_output_embeddings(model)

        start_seconds = context.budget.elapsed_seconds
        self._target_vectors = self._align_targets()  # (terms, 1 + years, hidden_size)
        # Alignment embedded 2 prompts for each term, which gives the cost of the final check.
        seconds_per_prompt = (context.budget.elapsed_seconds - start_seconds) / 2
        self._check_seconds = seconds_per_prompt * (1 + len(self._check_columns))

    def train_grounding(self, deadline_seconds: float, lr_scale: float) -> list[str]:
        """Train until `deadline_seconds` or the step limit, and return the grounded terms.

        Args:
            deadline_seconds: On the run's `TimeBudget`.
            lr_scale: Multiplies the model's learning rate.

        Raises:
            DivergenceError: The weights, the prompts or many steps' gradients are not finite.
        """
        context = self._context
        optimizer = self._create_optimizer(lr_scale)
        term_batches = self._sampler.iterate_batches(context.rng)
        replay_feeder = self._create_replay_feeder()
        schedule = context.budget.schedule_steps(
            "Grounding", deadline_seconds - self._check_seconds, self._compute_step_limit()
        )
        for progress_fraction in schedule:
            term_indexes, subword_ids = next(term_batches)
            inputs = (term_indexes, subword_ids, self._sample_columns())
            optimizer.accumulate_gradients(self._compute_distillation_loss, inputs)
            replay_feeder.feed_batch(optimizer, self._compute_replay_loss)
            # Grounding has no checkpoints, so one bad batch must not cost all its steps.
            optimizer.discard_non_finite_gradients()
            optimizer.update_weights(progress_fraction)
        optimizer.check_divergence()
        return self._list_grounded_terms()

    def _compute_distillation_loss(
        self, term_indexes: Tensor, subword_ids: Tensor, columns: Tensor
    ) -> Tensor:
        """The arguments are (terms,), (terms, subwords) and (terms, years_per_term)."""
        prompts = embed_prompts(self._model, subword_ids, self._year_indexes[columns])
        with torch.autocast(self._device_config.device.type, enabled=False):
            undated_and_dated = F.pad(columns + 1, (1, 0))
            targets = self._target_vectors[term_indexes[:, None], undated_and_dated]
            losses = compute_grounding_loss(F.normalize(prompts, dim=-1), targets, self._config)
        self._sampler.record_losses(term_indexes, losses.detach())
        return losses.mean()

    def _compute_replay_loss(self, *batch: Tensor) -> Tensor:
        return self._config.replay_weight * compute_mlm_loss(self._model, *batch)

    def _sample_columns(self) -> np.ndarray:
        """Stratify each term's years over the timeline, so that every step sees its whole curve."""
        stratum_count = self._config.years_per_term
        uniform = self._context.rng.random((self._config.terms_per_step, stratum_count))
        quantiles = (np.arange(stratum_count) + uniform) / stratum_count
        return (quantiles * len(self._targets.year_indexes)).astype(np.int64)

    def _create_optimizer(self, lr_scale: float) -> ModelOptimizer:
        input_embeddings = self._model.get_input_embeddings().weight
        return ModelOptimizer(
            self._model,
            self._context.corpus,
            self._device_config,
            self._context.config.optimizer,
            lr_scale * self._model_config.learning_rate,
            lr_multipliers={input_embeddings: self._config.embedding_lr_multiplier},
        )

    def _create_replay_feeder(self) -> BatchFeeder:
        if self._device_config.is_cpu:
            batch_tokens = self._config.cpu_replay_tokens
        else:
            batch_tokens = self._model_config.gpu_batch_tokens // GPU_REPLAY_BATCH_DIVISOR
        seed = [int(self._context.rng.integers(2**32))]
        return BatchFeeder(self._context.dataset, MaskingConfig(batch_tokens), seed)

    def _compute_step_limit(self) -> int:
        sample_count = self._config.max_samples_per_term * len(self._targets.terms)
        step_limit = max(self._config.min_step_limit, sample_count // self._config.terms_per_step)
        return int(min(step_limit, self._context.config.max_post_training_steps))

    def _embed_all_terms(self, columns: np.ndarray) -> Tensor:
        """Return unit prompt embeddings in eval mode, (terms, 1 + columns, hidden_size)."""
        self._model.eval()
        year_indexes = self._targets.year_indexes[columns]
        with self._device_config.autocast():
            prompts = embed_prompts_in_batches(self._model, self._subword_ids, year_indexes)
        require_finite("prompt_embeddings", prompts)
        return F.normalize(torch.as_tensor(prompts, device=self._model.device), dim=-1)

    def _align_targets(self) -> Tensor:
        """Rotate the targets into the model's space, as near as possible to the undated prompts."""
        targets = torch.as_tensor(self._targets.vectors, device=self._model.device)
        undated_prompts = self._embed_all_terms(self._check_columns[:1])[:, 0]
        return targets @ _fit_zero_mean_procrustes(targets[:, 0], undated_prompts)

    def _list_grounded_terms(self) -> list[str]:
        prompts = self._embed_all_terms(self._check_columns)
        targets = self._target_vectors[:, np.append(0, self._check_columns + 1)]
        is_converged = find_converged_terms(prompts, targets, self._config)
        term_indexes = is_converged.nonzero().flatten().tolist()
        return [self._targets.terms[index].text for index in term_indexes]


def _untie_output_embeddings(model: MaskedLM) -> None:
    """Let the input embeddings store each term's history, and freeze the output embeddings."""
    output_layer = model.get_output_embeddings()
    output_layer.weight = nn.Parameter(output_layer.weight.detach().clone(), requires_grad=False)
    output_layer.bias = nn.Parameter(output_layer.bias.detach().clone())
    model.config.tie_word_embeddings = False


def _fit_zero_mean_procrustes(sources: Tensor, destinations: Tensor) -> Tensor:
    """Solve orthogonal Procrustes within the zero-mean subspace, where the last norm's output is.

    Args:
        sources: (terms, dimensions).
        destinations: (terms, hidden_size).

    Returns:
        An isometry, (dimensions, hidden_size).
    """
    hidden_size = destinations.shape[1]
    centring_matrix = torch.eye(hidden_size) - 1 / hidden_size
    basis = torch.linalg.eigh(centring_matrix).eigenvectors[:, 1:]  # (hidden_size, hidden_size - 1)
    cross_covariance = (sources.T @ destinations).cpu() @ basis
    rotation = torch.from_numpy(fit_procrustes(cross_covariance.numpy()))
    return (rotation @ basis.T).to(destinations.device)
