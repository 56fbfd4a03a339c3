"""The pretraining benchmarks `race`, `scaling` and `speed`, and their figures."""

import json
import math

import pytest

from benchmarks import plots, race, scaling, speed
from benchmarks.harness import read_json_lines
from benchmarks.pretraining import RunResult
from yearbert.ingest.builder import build_corpus

pytestmark = pytest.mark.usefixtures("small_model_config")

# yearbert's initialization alone predicts about as well as the unigram model.
MAX_UNIGRAM_LOSS_RATIO = 0.8


def assert_records_are_plotted(records, directory):
    output_path = directory / "toy.jsonl"
    output_path.write_text("\n".join(map(json.dumps, records)))
    figure_path = directory / "plot.png"
    plots.main([str(figure_path), str(output_path)])
    assert figure_path.exists()


@pytest.mark.usefixtures("simulated_clock")
def test_race_trains_every_recipe_and_is_plotted(toy_file, read_printed_records, tmp_path):
    options = "--seconds 20 --size tiny --rates 3e-3 --tuned-rates 3e-3 --sooner 1 --whole"
    race.main([str(toy_file), *options.split()])
    records = read_printed_records()
    header, stock, tuned, pretrained, grounded, summary = records
    recipes = [run["recipe"] for run in (stock, tuned, pretrained, grounded)]
    assert recipes == ["stock", "tuned", "yearbert", "yearbert, grounded"]

    # A randomly initialized baseline starts at the uniform loss.
    vocabulary_size = build_corpus(read_json_lines(toy_file)).tokenizer.get_vocab_size()
    uniform_loss = math.log(vocabulary_size)
    unigram_loss = header["frequency_loss"]
    for run in (stock, tuned):
        assert 0 < run["loss"] < (uniform_loss + unigram_loss) / 2
        assert len(run["course"]) == 5
        assert run["course"][-1] == [run["seconds"], run["loss"]]
    for run in (pretrained, grounded):
        assert 0 < run["loss"] < MAX_UNIGRAM_LOSS_RATIO * unigram_loss
    assert list(summary["times_sooner"]) == ["stock", "tuned"]
    assert_records_are_plotted(records, tmp_path)


@pytest.mark.parametrize(("baseline_loss", "expected"), [(6.0, 40), (5.0, 10), (3.0, None)])
def test_speedup_is_that_of_the_shortest_run_to_reach_the_baseline_loss(baseline_loss, expected):
    runs = [
        RunResult(seconds=120, tokens=800, loss=4.0),
        RunResult(seconds=60, tokens=400, loss=5.0),
        RunResult(seconds=15, tokens=100, loss=5.5),
    ]
    assert race.compute_speedup(runs, baseline_loss, baseline_seconds=600) == expected


@pytest.mark.usefixtures("simulated_clock")
def test_scaling_trains_on_each_subset_and_is_plotted(toy_file, read_printed_records, tmp_path):
    scaling.main([str(toy_file), "--seconds", "20", "--sizes", "tiny", "--shares", "0.5", "1"])
    records = read_printed_records()
    header, half_run, full_run = records
    assert half_run["text"] == pytest.approx(header["tokens"] / 2, rel=0.2)
    assert full_run["text"] == header["tokens"]
    for run in (half_run, full_run):
        assert 0 < run["loss"] < MAX_UNIGRAM_LOSS_RATIO * header["frequency_loss"]
    assert_records_are_plotted(records, tmp_path)


def test_first_layer_stage_needs_under_half_the_flops_per_token(toy_file, read_printed_records):
    speed.main([str(toy_file), "--sizes", "tiny", "--steps", "2"])
    *_, first_layer_run, whole_model_run = read_printed_records()
    first_layer_cost = first_layer_run["share_of_peak"] / first_layer_run["tokens_per_second"]
    whole_model_cost = whole_model_run["share_of_peak"] / whole_model_run["tokens_per_second"]
    assert 0 < first_layer_cost < whole_model_cost / 2
