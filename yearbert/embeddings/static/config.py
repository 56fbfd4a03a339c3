"""The hyperparameters of the dense static methods. Each config is part of its cache keys."""

from dataclasses import dataclass
from enum import Enum, auto


class Architecture(Enum):
    """What a word2vec model predicts, and from what."""

    SKIP_GRAM = auto()  # Each context word, from the center word.
    STRUCTURED_SKIP_GRAM = auto()  # The same, with output vectors for each relative position.
    CBOW = auto()  # The center word, from the mean of its window.
    CLAUSE_CBOW = auto()  # The center word, from its whole clause weighted by 1 / distance.

    @property
    def is_skip_gram(self) -> bool:
        return self in (Architecture.SKIP_GRAM, Architecture.STRUCTURED_SKIP_GRAM)


@dataclass(frozen=True)
class Word2VecConfig:
    """The settings of a word2vec model. `word2vec_kernel` fixes its width, window and negatives.

    Attributes:
        learning_rate: The initial rate, which decays linearly to 0.
        subsampling_threshold: Words with a higher relative frequency are subsampled.
        token_budget: The tokens to train on in all epochs together. It sets the epoch count,
            within `min_epochs` and `max_epochs`.
        min_count: Rarer words are dropped from the training text.
        max_pretraining_excerpts: The sample size for a model that all periods start from.
    """

    architecture: Architecture = Architecture.SKIP_GRAM
    learning_rate: float = 0.04
    subsampling_threshold: float = 3e-4
    token_budget: int = 8_000_000
    min_epochs: int = 2
    max_epochs: int = 15
    min_count: int = 5
    max_pretraining_excerpts: int = 120_000


@dataclass(frozen=True)
class SvdConfig:
    """The settings of a truncated SVD of PPMI rows.

    Attributes:
        max_nonzeros: The rows of one SVD are subsampled to about this many nonzero entries.
        min_count: The SVD is fitted to the rows of words that occur this often in a period.
        min_word_count: If fewer words reach `min_count`, it is fitted to all rows.
        power_iterations: The iterations of the randomized SVD.
    """

    dimension_count: int
    max_nonzeros: int = 3_000_000
    min_count: int = 20
    min_word_count: int = 200
    power_iterations: int = 2


@dataclass(frozen=True)
class SecondOrderConfig:
    """The settings of concatenated first- and second-order vectors, and of their projection.

    Attributes:
        first_order: The SVD that gives the first-order vectors.
        second_order_weight: The norm of the second-order half. The first-order half has norm 1.
        dimension_count: The width after the discriminant projection.
        min_count: The projection is fitted to words that occur this often in two periods.
        min_word_count: With fewer such words there is no projection, because it would learn to
            suppress their real changes as noise.
        ridge: Regularizes the within-word scatter, as a fraction of its mean eigenvalue.
    """

    first_order: SvdConfig
    second_order_weight: float = 0.5
    dimension_count: int = 160
    min_count: int = 30
    min_word_count: int = 200
    ridge: float = 0.05


INDEPENDENT_SGNS = Word2VecConfig(
    learning_rate=0.06, subsampling_threshold=1e-3, token_budget=5_000_000
)
SHARED_SGNS = Word2VecConfig()
STRUCTURED_SGNS = Word2VecConfig(Architecture.STRUCTURED_SKIP_GRAM)
CBOW = Word2VecConfig(Architecture.CBOW, learning_rate=0.1)
CLAUSE_CBOW = Word2VecConfig(Architecture.CLAUSE_CBOW, learning_rate=0.1)

INDEPENDENT_SVD = SvdConfig(dimension_count=100, max_nonzeros=1_500_000)
STACKED_SVD = SvdConfig(dimension_count=200)
SECOND_ORDER_SVD = SecondOrderConfig(first_order=SvdConfig(dimension_count=200))
