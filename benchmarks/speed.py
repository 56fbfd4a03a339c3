"""Tokens per second in each phase of pretraining, and the fraction of peak FLOPS that they use.

    python -m benchmarks.speed [CORPUS.jsonl.gz] [--sizes mini base] [--steps 100]

The peak is the measured speed of a matrix product.
"""

import itertools
import math
from collections.abc import Sequence

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.harness import print_result
from benchmarks.pretraining import (
    SEED,
    create_parser,
    create_pretrainer,
    load_benchmark_config,
    synchronize_device,
)
from yearbert.cli.allocator import configure_allocator
from yearbert.modeling.config import MODEL_CONFIGS
from yearbert.training.budget import TimeBudget
from yearbert.training.pretraining import PhasePlan, Pretrainer
from yearbert.training.state import PretrainingPhase, TrainingProgress

PHASES = (PretrainingPhase.FIRST_LAYER, PretrainingPhase.WHOLE_MODEL)


def count_flops_per_token(trainer: Pretrainer, plan: PhasePlan) -> float:
    """Count the operations in the forward and backward pass of one batch of the phase."""
    batch = next(trainer.dataset.iterate_batches(plan.masking, [SEED]))
    tensors = [torch.as_tensor(array, device=trainer.model.device) for array in batch]
    with FlopCounterMode(display=False) as flop_counter, trainer.device_config.autocast():
        plan.compute_loss(*tensors).backward()
    return flop_counter.get_total_flops() / batch.input_ids.size


def measure_tokens_per_second(trainer: Pretrainer, step_count: int) -> float:
    """Time `step_count` steps, after as many warm-up steps."""
    budget = TimeBudget(math.inf)
    step_token_counts = trainer.iterate_steps(budget)

    def run_steps() -> int:
        token_count = sum(itertools.islice(step_token_counts, step_count))
        synchronize_device(trainer.model)
        return token_count

    run_steps()
    start_seconds = budget.elapsed_seconds
    token_count = run_steps()
    return token_count / (budget.elapsed_seconds - start_seconds)


def main(argv: Sequence[str] | None = None) -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--sizes", nargs="+", choices=MODEL_CONFIGS, default=["tiny", "mini"])
    parser.add_argument("--steps", type=int, default=100, help="timed steps of each stage")
    arguments = parser.parse_args(argv)
    configure_allocator()
    config = load_benchmark_config(arguments.corpus)
    peak_flops = config.device_config.peak_flops
    print_result(peak_gigaflops=round(peak_flops / 1e9))

    for size, phase in itertools.product(arguments.sizes, PHASES):
        trainer = create_pretrainer(config.corpus, config.device_config, MODEL_CONFIGS[size])
        trainer.progress = TrainingProgress(phase)
        plan = trainer.plan_phase(TimeBudget(math.inf))
        flops_per_token = count_flops_per_token(trainer, plan)
        # The warm-up and the timed steps must both end within this phase.
        step_count = min(arguments.steps, plan.step_limit // 2)
        tokens_per_second = measure_tokens_per_second(trainer, step_count)
        print_result(
            size=size,
            stage=plan.name,
            tokens_per_second=round(tokens_per_second),
            share_of_peak=round(tokens_per_second * flops_per_token / peak_flops, 5),
        )


if __name__ == "__main__":
    main()
