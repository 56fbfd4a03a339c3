"""The state of pretraining between two steps, which is all that resuming needs."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

from torch import Tensor

from yearbert.modeling.architectures import MaskedLM
from yearbert.storage.records import CheckpointManifest


class PretrainingPhase(IntEnum):
    """Checkpoints store these values."""

    FIRST_LAYER = 0
    WHOLE_MODEL = 1
    FINISHED = 2


@dataclass(frozen=True)
class TrainingProgress:
    """How far pretraining has come.

    Attributes:
        step: The number of steps taken in this phase.
        progress_fraction: The completed fraction of this phase.
        previous_phase_steps: The number of steps taken in earlier phases.
        data_seed: With the run's seed, it sets the order of the data. It is 0 for a new model,
            and otherwise the `tokens_seen` of the finished model that the run continues.
        lr_scale: Multiplies the learning rate. Each divergence halves it.
    """

    phase: PretrainingPhase = PretrainingPhase.FIRST_LAYER
    step: int = 0
    progress_fraction: float = 0.0
    previous_phase_steps: int = 0
    data_seed: int = 0
    lr_scale: float = 1.0

    def advance_phase(self) -> "TrainingProgress":
        """Return the progress at the start of the next phase."""
        return replace(
            self,
            phase=PretrainingPhase(self.phase + 1),
            step=0,
            progress_fraction=0.0,
            previous_phase_steps=self.previous_phase_steps + self.step,
        )


@dataclass
class TrainingState:
    """What a run starts from, and what a checkpoint holds.

    Attributes:
        optimizer_state: AdamW's tensors, by "<parameter name>.<key>". Empty before a phase.
        budget_seconds: The time budget of the run that saved this state, if it had one.
        elapsed_seconds: The time that the run had used.
    """

    manifest: CheckpointManifest
    model: MaskedLM
    progress: TrainingProgress = field(
        default_factory=lambda: TrainingProgress(PretrainingPhase.WHOLE_MODEL)
    )
    optimizer_state: dict[str, Tensor] = field(default_factory=dict)
    budget_seconds: float | None = None
    elapsed_seconds: float = 0.0

    @property
    def continues_finished_model(self) -> bool:
        """Whether the run started from the study's model, as opposed to a new one."""
        return self.progress.data_seed > 0
