"""The commands, as a user types them."""

import json
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from yearbert import YearbertError
from yearbert.embeddings.registry import parse_method_names
from yearbert.ingest.cleaning.cleaner import DUPLICATE_WORDS_KEY

pytestmark = pytest.mark.usefixtures("small_model_config")


@pytest.fixture
def run_json(run_cli):
    def run_command(*arguments):
        status, stdout, stderr = run_cli(*arguments, "--json")
        assert status == 0, stderr
        return json.loads(stdout)

    return run_command


def test_version_matches_the_project_file(run_cli):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert run_cli("--version") == (0, f"yearbert {project['version']}\n", "")


def test_prepare_and_info_print_the_same_json(run_json, toy_file, tmp_path):
    info = run_json("prepare", toy_file, "-o", tmp_path / "study")
    assert info == run_json("info", tmp_path / "study")
    assert info.keys() >= {"documents", "excerpts", "words", "years", "skipped", "model"}
    texts = [json.loads(line)["text"] for line in toy_file.read_text().splitlines()]
    assert info["words"] + info["cleaned"].get(DUPLICATE_WORDS_KEY, 0) == len(
        " ".join(texts).split()
    )


def test_info_describes_the_model(run_cli, run_json, trained_study):
    _, stdout, _ = run_cli("info", trained_study.path)
    assert "held-out loss" in stdout
    model = run_json("info", trained_study.path)["model"]
    assert model.keys() >= {"path", "parameters", "tokens_seen", "held_out_loss"}


@pytest.mark.parametrize(
    ("suffix", "magic_bytes"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")]
)
def test_drift_writes_a_figure_and_its_csv(run_json, trained_study, tmp_path, suffix, magic_bytes):
    figure_path = tmp_path / "new" / f"drift.{suffix}"
    for _ in range(2):  # The second run replaces the files of the first.
        rows = run_json("drift", trained_study.path, "wire", "-o", figure_path)
    assert figure_path.read_bytes().startswith(magic_bytes)
    assert {row["method"] for row in rows} == {"yearbert", "sgns"}
    assert next(row for row in rows if row["year"] == 1882)["distance"] is None
    pd.testing.assert_frame_equal(pd.read_csv(figure_path.with_suffix(".csv")), pd.DataFrame(rows))


@pytest.mark.parametrize(
    ("arguments", "keys"),
    [
        (["changes", "--between", "1800-1899", "1900-1999"], {"term", "score", "p", "q"}),
        (["neighbours", "wire"], {"year", "neighbour", "similarity"}),
        (["passages", "wire", "--years", "1850s", "--limit", 3], {"year", "text", "source"}),
        (["senses", "wire"], {"sense", "name", "year", "share", "example"}),
        (["sources", "wire"], {"year", "source", "share"}),
        (["fill", "The editor sent the [MASK] for $5 to $10."], {"year", "word", "probability"}),
        (["date", "The editor sent the radio."], {"year", "low", "high"}),
        (["drift", "wire", "--versus", "fence"], {"term", "year", "distance", "similarity"}),
    ],
)
def test_query_prints_a_table_and_writes_a_figure(
    run_cli, run_json, trained_study, tmp_path, arguments, keys
):
    command, *options = arguments
    status, stdout, _ = run_cli(command, trained_study.path, *options, "-o", tmp_path / "plot.png")
    assert status == 0
    assert stdout.strip()
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert ",=" not in (tmp_path / "plot.csv").read_text()
    document = run_json(command, trained_study.path, *options)
    first_row = document if command == "date" else document[0]
    assert first_row.keys() >= keys


def test_default_figure_is_written_into_the_study(run_cli, trained_study_copy):
    status, _, _ = run_cli("drift", trained_study_copy.path, "Iron Road")
    assert status == 0
    assert (trained_study_copy.path / "figures" / "drift-iron_road.png").exists()


def test_unrelated_csv_is_not_overwritten(run_cli, trained_study, tmp_path):
    (tmp_path / "wire.csv").write_text("mine")
    status, _, _ = run_cli("drift", trained_study.path, "wire", "-o", tmp_path / "wire.png")
    assert status == 1
    assert (tmp_path / "wire.csv").read_text() == "mine"


def test_messages_name_flags_in_the_cli_and_keywords_in_the_api(run_cli, untrained_study):
    _, _, stderr = run_cli("frequency", untrained_study.path, "wire", "--slice", 0)
    assert "--slice must be" in stderr
    with pytest.raises(YearbertError, match="`slice_years` must be"):
        untrained_study.frequency("wire", slice_years=0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("info nowhere", "not a study"),
        ("prepare nowhere.jsonl -o new", "no file"),
        ("drift toy wire", "yearbert train"),
        ("drift toy wirre --method sgns", "Close spellings: wire"),
        ("drift toy wire --method bert", "Choose from"),
        ("drift toy wire -o plot.docx", ".png"),
        ("drift toy wire --versus Wire --method sgns", "against itself"),
        ("drift toy wire --source Heralb", "The Herald"),
        ("drift toy radio --years 1850-1899", "Widen"),
        ("passages toy wire --years 1700-1750", "1850 to 1950"),
        ("passages toy wire --years soon", "1850-1899"),
        ("passages toy wire --state Ohio --source Star", "at once"),
        ("drift toy wire --years 1893", "two years"),
        ("passages toy wire --limit 0", "from 1"),
        ("changes toy --between 1850-1910 1900-1950", "share no year"),
        ("changes toy --terms nowhere.txt", "no file"),
        ("senses toy wire", "yearbert train"),
        ("fill toy nothing", "one [MASK]"),
        ("date toy nothing", "yearbert train"),
        ("evaluate dwug toy --model toy", "not a DWUG directory"),
        ("evaluate semeval toy --model toy", "truth/graded.txt"),
        ("train toy --from toy/corpus", "Could not load"),
        ("train toy --from toy --size tiny", "Leave out"),
        ("train toy --minutes 0", "above 0"),
        ("train toy --steps 0", "1 or more"),
        ("train toy --steps 5 --minutes 1", "either"),
        ("train toy --more", "has no model"),
        ("train toy --more --size tiny", "Leave out"),
        ("train toy --size huge", "tiny, mini, base"),
        ("train toy --device abacus", "cpu"),
        ("evaluate planted toy", "too small"),
    ],
)
def test_user_error_prints_its_cause(run_cli, untrained_study, monkeypatch, arguments, cause):
    monkeypatch.chdir(untrained_study.path.parent)
    status, stdout, stderr = run_cli(*arguments.split())
    assert (status, stdout) == (1, "")
    assert cause in stderr.splitlines()[-1]


def test_evaluate_planted_scores_every_method(run_json, toy_file, tmp_path):
    options = ["--words", 8, "--uses", 60, "--minutes", 0.1, "--rank"]
    result = run_json("evaluate", "planted", toy_file, *options, "-o", tmp_path / "planted.png")
    assert list(result["spearman"]) == parse_method_names("all")
    assert result["ranking"][0].keys() == {"method", "planted", "smoothness", "seconds"}
    assert result["spearman"]["sgns"] > 0.5
    assert len(pd.read_csv(tmp_path / "planted.csv")) == 13 * 8
