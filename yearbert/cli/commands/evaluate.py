"""The subcommands of `evaluate`, which measure how well each method does."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from yearbert.cli.allocator import configure_allocator
from yearbert.cli.options import Methods, Minutes, ModelSize, SourceNames, StateNames, YearRange
from yearbert.cli.output import TextTable, format_number
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.evaluate import evaluate_dwug, evaluate_semeval
lazy from yearbert.evaluate.graded_change import GradedChangeResult
lazy from yearbert.evaluate.known_pairs import KnownPairsResult
lazy from yearbert.evaluate.smoothness import SmoothnessResult
lazy from yearbert.evaluate.synthetic_change import SyntheticChangeResult
lazy from yearbert.storage.store import is_study

app = Typer(help="Measure how well each method does.", no_args_is_help=True)

StudyOrInput = Annotated[Path, Argument(help="A study, or a file that prepare reads.")]
ModelName = Annotated[
    str, Option("--model", "--study", help="A study, a model's directory or its name on the hub.")
]


@contextmanager
def _open_or_prepare_study(path: Path) -> Iterator[Study]:
    """Open the study at `path`, or prepare a temporary one from the input there."""
    if is_study(path):
        yield Study(path)
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        yield Study.prepare(path, directory, name=path.name.partition(".")[0])


@register_result_command(app, "planted")
def run_planted(
    path: StudyOrInput,
    minutes: Minutes = 10,
    methods: Methods = None,
    seeds: Annotated[
        list[int] | None, Option("--seed", help="Repeat it to average over several runs.")
    ] = None,
    words: Annotated[int, Option(help="How many words to invent.")] = 40,
    uses: Annotated[int, Option(help="Uses of each on either side of the split.")] = 100,
    size: ModelSize = None,
    keep: Annotated[Path | None, Option(help="Keep the planted studies in this directory.")] = None,
    rank: Annotated[bool, Option("--rank", help="Also measure smoothness and time.")] = False,
) -> CommandOutput:
    """Plant changes of known strength in a copy of a corpus, and score each method."""
    configure_allocator()
    with _open_or_prepare_study(path) as study:
        result = study.evaluate_planted(
            minutes,
            methods=methods,
            seeds=seeds or [0],
            words=words,
            uses=uses,
            size=size,
            keep=keep,
            rank=rank,
        )
    return CommandOutput(result, _format_planted)


def _format_planted(result: SyntheticChangeResult) -> list[TextTable]:
    ranking = result.ranking
    extra_headings = [column.title() for column in ranking.columns[2:]]
    table = TextTable(["Method", "Spearman", "Each seed", *extra_headings])
    correlations = result.runs.groupby("method")["spearman"]
    for method, mean_correlation, *extra_values in ranking.to_numpy():
        by_seed = ", ".join(f"{value:.2f}" for value in correlations.get_group(method))
        extras = [format_number(value, ".2f") for value in extra_values]
        table.add_row(method, f"{mean_correlation:.2f}", by_seed, *extras)
    return [table]


@register_result_command(app, "smoothness")
def run_smoothness(path: StudyOrInput, methods: Methods = None) -> CommandOutput:
    """Score how well each method's similarities follow those of the counts."""
    with _open_or_prepare_study(path) as study:
        return CommandOutput(study.evaluate_smoothness(methods=methods), _format_smoothness)


def _format_smoothness(result: SmoothnessResult) -> list[TextTable]:
    table = TextTable(["Method", "Smoothness", "Words"])
    for row in result.table.to_dict("records"):
        table.add_row(row["method"], format_number(row["smoothness"], ".2f"), row["words"])
    return [table]


@register_result_command(app, "dwug")
def run_dwug(
    path: Annotated[Path, Argument(help="A DWUG directory, with data/ and stats/.")],
    model: ModelName,
) -> CommandOutput:
    """Score a model against people's judgements in a Diachronic Word Usage Graph."""
    configure_allocator()
    return CommandOutput(evaluate_dwug(path, model), _format_graded_change)


@register_result_command(app, "semeval")
def run_semeval(
    path: Annotated[
        Path, Argument(help="One language's directory, with corpus1/, corpus2/, truth/.")
    ],
    model: ModelName,
) -> CommandOutput:
    """Score a model on SemEval-2020 Task 1."""
    configure_allocator()
    return CommandOutput(evaluate_semeval(path, model), _format_graded_change)


def _format_graded_change(result: GradedChangeResult) -> list[TextTable]:
    table = TextTable(["Words", "Spearman (graded)", "Accuracy (binary)"])
    spearman = format_number(result.spearman, ".3f")
    accuracy = format_number(result.accuracy, ".3f")
    table.add_row(len(result.table), spearman, accuracy)
    return [table]


@register_result_command(app, "pairs")
def run_pairs(
    path: Annotated[Path, Argument(help="Rows like: wire,telegram,towards,1860")],
    study_path: Annotated[Path, Option("--study", "--model", help="A directory made by prepare.")],
    methods: Methods = None,
    sources: SourceNames = None,
    states: StateNames = None,
    years: YearRange = None,
) -> CommandOutput:
    """Score each method on pairs of terms that are known to have met or parted."""
    study = Study(study_path).within(sources=sources, states=states, years=years)
    return CommandOutput(study.evaluate_pairs(path, methods=methods), _format_pairs)


def _format_pairs(result: KnownPairsResult) -> list[TextTable]:
    table = TextTable(["Method", "Pairs with evidence", "Right direction", "And p < 0.05"])
    for row in result.summary.to_dict("records"):
        correct = format_number(row["correct"], ".0%")
        significant = format_number(row["significant"], ".0%")
        table.add_row(row["method"], row["pairs"], correct, significant)
    return [table]
