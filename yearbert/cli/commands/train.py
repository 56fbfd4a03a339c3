"""The `train` command."""

import logging
from typing import Annotated

from typer import Option, Typer

from yearbert.cli.allocator import configure_allocator
from yearbert.cli.info import print_info
from yearbert.cli.options import AsJson, ModelSize, StudyPath
from yearbert.study import Study
lazy from yearbert.training.progress import is_main_process

app = Typer()


@app.command("train")
def run_train(
    study_path: StudyPath,
    minutes: Annotated[float | None, Option(help="The time to train. Default: 10.")] = None,
    steps: Annotated[int | None, Option(help="Pretrain for this many steps instead.")] = None,
    more: Annotated[bool, Option("--more", help="Train a finished model further.")] = False,
    size: ModelSize = None,
    from_model: Annotated[
        str | None,
        Option("--from", help="A pretrained encoder: its directory, or its name on the hub."),
    ] = None,
    seed: int = 0,
    device: Annotated[str | None, Option(help="cuda, mps or cpu. Default: the best.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a trained model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Pretrain and ground the year-conditioned BERT."""
    configure_allocator()
    if not is_main_process():
        logging.disable(logging.WARNING)
    study = Study(study_path).train(
        minutes,
        steps=steps,
        more=more,
        size=size,
        from_model=from_model,
        seed=seed,
        device=device,
        overwrite=overwrite,
    )
    if is_main_process():
        print_info(study.get_info(), as_json, include_chart=False)
