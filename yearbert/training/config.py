"""The options of `train`, and the hyperparameters of each stage. They are saved with the model."""

import math
from dataclasses import dataclass, field

from yearbert.errors import YearbertError, format_option
from yearbert.modeling.config import MODEL_CONFIGS
from yearbert.training.config_checks import require_fraction, require_non_negative, require_positive

MAX_SEED = 2**63 - 1


@dataclass(frozen=True, kw_only=True)
class DataConfig:
    """How excerpts are sampled and masked for masked language modelling (MLM)."""

    # The fraction of tokens that are masked and predicted.
    prediction_rate: float = 0.3
    # A token's masking weight is max(frequency, masking_min_frequency) ** -masking_power.
    masking_power: float = 0.25
    masking_min_frequency: float = 1e-4
    # The fraction of excerpts whose year prefix is dropped, and of the others, masked.
    undated_fraction: float = 0.2
    year_masking_rate: float = 0.1
    # An epoch takes at most this multiple of the mean year's text from any one year...
    max_year_to_mean_ratio: float = 3
    # ...but at least this fraction of it, or the few sparse years would be memorized.
    min_excerpt_probability: float = 0.05

    def __post_init__(self) -> None:
        require_fraction(self, "prediction_rate", "undated_fraction", "year_masking_rate")
        require_fraction(self, "masking_min_frequency", "min_excerpt_probability")
        require_positive(self, "max_year_to_mean_ratio")
        require_non_negative(self, "masking_power")


@dataclass(frozen=True, kw_only=True)
class OptimizerConfig:
    """AdamW with linear warm-up and decay. The peak learning rate is in `ModelConfig`."""

    beta1: float = 0.9
    beta2: float = 0.99
    # Applied to the encoder's matrices only.
    weight_decay: float = 0.05
    warmup_fraction: float = 0.03
    # The learning rate of the first step, as a fraction of the peak.
    initial_lr_fraction: float = 0.02
    # Year embeddings are constrained to the span of this many radial basis functions of time.
    year_basis_size: int = 16

    def __post_init__(self) -> None:
        require_fraction(self, "beta1", "beta2", "warmup_fraction", "initial_lr_fraction")
        require_non_negative(self, "weight_decay")
        require_positive(self, "year_basis_size")


@dataclass(frozen=True, kw_only=True)
class PretrainConfig:
    """MLM pretraining: the first layer alone, and then the whole model."""

    # With more, a small model memorizes its excerpts.
    max_epochs: int = 30
    # A GPU's batch size is in `ModelConfig`. A small corpus gets smaller batches than either.
    cpu_batch_tokens: int = 2048
    min_batches_per_epoch: int = 256
    # Negatives of the sampled softmax, for each token of a batch.
    negatives_per_token: float = 0.5

    # The first layer trains alone until it reaches one of these three limits.
    first_layer_budget_fraction: float = 0.75
    first_layer_max_epochs: float = 3
    first_layer_max_tokens: float = 60e6
    first_layer_lr_multiplier: float = 4
    # It predicts positions without masking them, and masks others at random as input noise.
    first_layer_prediction_rate: float = 0.5
    first_layer_noise_rate: float = 0.1
    # In the whole-model phase, for the parameters that the first phase has trained.
    trained_lr_multiplier: float = 0.5

    # A checkpoint is saved at least this often, unless saving is slow.
    checkpoint_interval_seconds: float = 60
    # Each retry after a divergence halves the learning rate.
    max_retries: int = 3

    def __post_init__(self) -> None:
        require_positive(self, "max_epochs", "cpu_batch_tokens", "min_batches_per_epoch")
        require_positive(self, "first_layer_lr_multiplier", "trained_lr_multiplier")
        require_positive(self, "negatives_per_token", "checkpoint_interval_seconds")
        require_fraction(self, "first_layer_budget_fraction", "first_layer_prediction_rate")
        require_fraction(self, "first_layer_noise_rate")
        require_non_negative(self, "first_layer_max_epochs", "first_layer_max_tokens")
        require_non_negative(self, "max_retries")


@dataclass(frozen=True, kw_only=True)
class EncodingConfig:
    """Which occurrences the pretrained model encodes. They define the occurrence space."""

    # The lexicon has as many terms as can get this many occurrences in the time available.
    occurrences_per_term: int = 300
    min_lexicon_size: int = 500
    max_lexicon_size: int = 12_000
    phrase_fraction: float = 0.12
    # A term needs this many occurrences in the corpus to enter the lexicon.
    min_term_occurrences: int = 50
    # More occurrences than this, of one term in one time bin, add little.
    occurrences_per_bin: int = 32
    # The memory for their hidden states.
    max_state_bytes: int = 1_000_000_000

    def __post_init__(self) -> None:
        require_positive(self, "occurrences_per_term", "min_lexicon_size", "max_lexicon_size")
        require_positive(self, "min_term_occurrences", "occurrences_per_bin", "max_state_bytes")
        require_fraction(self, "phrase_fraction")


@dataclass(frozen=True, kw_only=True)
class ContrastiveConfig:
    """Contrastive training of the projection head."""

    max_steps: int = 500
    # A head with fewer steps is discarded.
    min_steps: int = 40
    terms_per_step: int = 256
    # The size of a term's early sample, and of its late sample.
    occurrences_per_half: int = 8
    # With fewer terms or occurrences the head would overfit, so none is trained.
    min_terms: int = 300
    min_term_occurrences: int = 40
    # The fraction of a step's terms that the trimmed loss keeps.
    trimmed_loss_fraction: float = 0.85
    temperature: float = 0.1
    learning_rate: float = 3e-3
    weight_decay: float = 0.1

    def __post_init__(self) -> None:
        require_positive(self, "min_steps", "terms_per_step", "occurrences_per_half")
        require_positive(self, "min_term_occurrences", "temperature", "learning_rate")
        require_non_negative(self, "max_steps", "weight_decay")
        require_fraction(self, "trimmed_loss_fraction")
        if self.min_terms < self.terms_per_step:
            raise YearbertError(
                f"ContrastiveConfig.min_terms must be at least terms_per_step "
                f"({self.terms_per_step}), not {self.min_terms}."
            )


@dataclass(frozen=True, kw_only=True)
class GroundingConfig:
    """Grounding: self-distillation of occurrence embeddings into `YEAR: n | term` prompts."""

    # The number of target terms lets each be sampled this often, within these limits.
    planned_samples_per_term: int = 36
    min_terms: int = 2200
    max_terms: int = 12_000
    # A term has a target if this many of its occurrences were encoded, or this fraction of them.
    # A curve from a smaller sample is flat, whatever the term did.
    min_target_occurrences: int = 250
    min_target_fraction: float = 0.7
    max_target_years: int = 40

    terms_per_step: int = 96
    years_per_term: int = 4
    # With time to spare, grounding stops once it has reached both of these.
    min_step_limit: int = 1500
    max_samples_per_term: int = 200
    embedding_lr_multiplier: float = 2.0

    # The weights of the loss terms, relative to the error in a term's mean position.
    change_weight: float = 4.0
    distance_weight: float = 12.0
    # MLM replay prevents forgetting. A GPU replays a quarter of its pretraining batch.
    replay_weight: float = 0.4
    cpu_replay_tokens: int = 512

    # A term is grounded if its undated prompt has this cosine with its target...
    min_cosine: float = 0.8
    # ...and the distances between its prompts have at most this RMS error.
    max_distance_error: float = 0.1
    # Grounding has diverged if the held-out loss rises by more than this fraction of the
    # pretrained model's lead over the unigram loss, and by more than this many nats.
    max_forgetting_fraction: float = 0.5
    loss_tolerance: float = 0.5

    def __post_init__(self) -> None:
        require_positive(self, "planned_samples_per_term", "min_terms", "max_terms")
        require_positive(self, "min_target_occurrences", "max_target_years", "terms_per_step")
        require_positive(self, "years_per_term", "min_step_limit", "embedding_lr_multiplier")
        require_positive(self, "cpu_replay_tokens", "max_distance_error", "loss_tolerance")
        require_non_negative(self, "max_samples_per_term", "max_forgetting_fraction")
        require_non_negative(self, "change_weight", "distance_weight", "replay_weight")
        require_fraction(self, "min_target_fraction", "min_cosine")


@dataclass(frozen=True, kw_only=True)
class ScheduleConfig:
    """How the budget is divided. Post-training is every stage after pretraining."""

    # Post-training gets this fraction of a budget of up to `full_fraction_seconds`. Beyond that,
    # its time grows with the square root of the budget.
    post_training_fraction: float = 0.25
    full_fraction_seconds: float = 900
    # Of post-training: for encoding occurrences and the projection head. Grounding gets the rest.
    occurrence_fraction: float = 0.6
    # Of that fraction: for the projection head.
    projection_head_fraction: float = 0.15
    # Of the budget: the maximum for one evaluation, and the minimum for a retry.
    evaluation_fraction: float = 0.02
    retry_fraction: float = 0.05
    # With a step limit, post-training gets these for each step of pretraining.
    occurrences_per_step: int = 200
    post_training_step_ratio: float = 0.2

    def __post_init__(self) -> None:
        require_fraction(self, "post_training_fraction", "occurrence_fraction")
        require_fraction(self, "projection_head_fraction", "evaluation_fraction", "retry_fraction")
        require_positive(self, "full_fraction_seconds", "occurrences_per_step")
        require_positive(self, "post_training_step_ratio")


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """One run of `train`."""

    # A key of `MODEL_CONFIGS`. None selects one for the budget, the device and the corpus.
    size: str | None = None
    # A pretrained encoder to start from: a directory, or a name on the Hugging Face hub.
    base_model: str | None = None
    seed: int = 0
    # "cuda", "mps" or "cpu". None selects the best.
    device: str | None = None
    # The number of pretraining steps, in a reproducible run that has no time limit.
    steps: int | None = None
    # Replace the study's model, or train it further.
    overwrite: bool = False
    more: bool = False

    data: DataConfig = field(default_factory=DataConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    pretraining: PretrainConfig = field(default_factory=PretrainConfig)
    encoding: EncodingConfig = field(default_factory=EncodingConfig)
    contrastive: ContrastiveConfig = field(default_factory=ContrastiveConfig)
    grounding: GroundingConfig = field(default_factory=GroundingConfig)
    schedule: ScheduleConfig = field(default_factory=ScheduleConfig)

    def __post_init__(self) -> None:
        size_option = format_option("size")
        base_model_option = format_option("from_model")
        if self.size is not None and self.size not in MODEL_CONFIGS:
            choices = ", ".join(MODEL_CONFIGS)
            raise YearbertError(f"There is no size '{self.size}'. Choose from: {choices}.")
        if self.base_model and self.size:
            raise YearbertError(
                f"The pretrained model {self.base_model} has a fixed size. "
                f"Leave out {size_option} or {base_model_option}."
            )
        if self.more and self.requests_new_model:
            raise YearbertError(
                f"{format_option('more', True)} continues from the study's model. Leave out "
                f"{size_option}, {base_model_option} and {format_option('overwrite')}."
            )
        if self.steps is not None and self.steps < 1:
            raise YearbertError(f"The number of steps must be 1 or more, not {self.steps}.")
        check_seed(self.seed)

    @property
    def requests_new_model(self) -> bool:
        """Whether an option rules out continuing from the study's model."""
        return bool(self.size or self.base_model or self.overwrite)

    @property
    def max_occurrences(self) -> float:
        """The limit that `steps` sets on the occurrences to encode."""
        return self.schedule.occurrences_per_step * (self.steps or math.inf)

    @property
    def max_post_training_steps(self) -> float:
        """The limit that `steps` sets on the steps of the projection head, and of grounding."""
        return self.schedule.post_training_step_ratio * (self.steps or math.inf)


def check_seed(seed: int) -> None:
    """Raise `YearbertError` unless both numpy and torch accept `seed`."""
    if not 0 <= seed <= MAX_SEED:
        raise YearbertError(f"A seed is a whole number, 0 or above and below 2**63, not {seed}.")
