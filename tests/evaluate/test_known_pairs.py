"""`evaluate pairs`, and the file that it reads."""

import json

import pytest

from yearbert import YearbertError
from yearbert.evaluate.pair_lists import KnownPair, read_known_pairs
from yearbert.text.terms import Term


def test_pairs_are_scored_by_the_direction_of_their_trend(run_cli, trained_study, tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("wire,letter,towards,1870\nwire,fence,away\nwire,rope\nwire,zebra\n")
    options = ["--study", trained_study.path, "--json", "-o", tmp_path / "scores.png"]
    _, output, _ = run_cli("evaluate", "pairs", path, *options)
    result = json.loads(output)
    assert [pair["correct"] for pair in result["pairs"]] == [True, True, False, None] * 2
    expected_summary = {"method": "yearbert", "pairs": 3, "correct": 2 / 3, "significant": 2 / 3}
    assert result["methods"][0] == pytest.approx(expected_summary)


@pytest.mark.parametrize(
    "content",
    [
        "wire,iron road,away,1870",
        "\ufeffWord;Other;Direction;Year\r\nwire;iron road;AWAY;1870\r\n;;;\r\n",
        "Known shifts\n\nterm\tother\tyear\tdirection\nwire\tiron road\t1870.0\taway\n",
        'Known shifts,,\n"wire", iron road , away, 1870',
    ],
)
def test_pairs_are_read_from_any_spreadsheet_export(tmp_path, content):
    path = tmp_path / "pairs.csv"
    path.write_bytes(content.encode())
    terms = (Term.parse("wire"), Term.parse("iron road"))
    assert read_known_pairs(path) == [KnownPair(*terms, is_converging=False, first_year=1870)]


def test_invalid_row_is_reported_with_its_line_number(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("wire,fence\nwire,letter,sideways\n")
    with pytest.raises(YearbertError, match="line 2"):
        read_known_pairs(path)
