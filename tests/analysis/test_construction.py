import re
from collections import Counter

import pandas as pd
import pytest
import spacy

from tests.synthetic import create_toy_documents
from yearbert import Study, YearbertError


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    records = (
        {"text": document.text, "year": document.year} for document in create_toy_documents()
    )
    return Study.prepare(records, tmp_path_factory.mktemp("patterns") / "toy", keep_repeats=True)


@pytest.mark.parametrize(
    ("pattern", "expression"),
    [
        ("mended the *", r"mended the (\w+)"),
        ("* the (fence|iron road) at", r"(\w+) the (?:fence|iron road) at"),
        ("The (JUDGE|lawyer) * the", r"the (?:judge|lawyer) (\w+) the"),
    ],
)
def test_filler_counts_match_a_regular_expression(study, pattern, expression):
    text = " ".join(document.text for document in create_toy_documents()).lower()
    expected = Counter(re.findall(expression, text))
    table = study.construction(pattern, layout="pca").table
    assert table.groupby("filler")["uses"].sum().to_dict() == expected
    assert study.frequency(pattern).table["uses"][0] == expected.total()


def test_match_does_not_cross_a_sentence_boundary(study):
    with pytest.raises(YearbertError, match=r'Nothing matches.*"may \*"'):
        study.construction("(barn|field) *")


def test_final_slot_skips_a_determiner_unless_exact(study):
    assert set(study.construction("fence at *", exact=True).table["filler"]) == {"the"}
    assert set(study.construction("fence at *").table["filler"]) == {"barn", "field"}


@pytest.mark.parametrize(
    "pattern", ["", "may", "*", "* may *", "(his|her * way", "(a|) *", "ma* x", "to *:VRB"]
)
def test_malformed_pattern_error_shows_a_valid_example(study, pattern):
    with pytest.raises(YearbertError, match=r'Good ones are "may \*"'):
        study.construction(pattern)


@pytest.mark.parametrize(("view", "layout"), [("map", "tsne"), ("tree", "mds"), ("growth", "pca")])
def test_two_constructions_share_a_figure_and_sample_size(study, run_cli, tmp_path, view, layout):
    options = ["--view", view, "--layout", layout, "-o", tmp_path / "figure.png"]
    status, stdout, _ = run_cli(
        "construction", study.path, "the * at", "--versus", "* the", *options
    )
    assert status == 0
    assert stdout.count("Hapaxes") == 2
    assert pd.read_csv(tmp_path / "figure-periods.csv")["sample"].nunique() == 1


def test_filler_passages_contain_the_filled_construction(study):
    passages = study.filler_passages("mended the *", "wire").table
    assert all("mended the wire" in text for text in passages["text"])
    assert passages["year"].max() < 1900


def test_construction_can_be_embedded_as_a_term(study):
    neighbours = study.neighbours("(fence|rope)", method="ppmi", limit=3).table["neighbour"]
    assert set(neighbours) <= {"fence", "rope", "horse", "wire"}
    assert study.drift("mended the *", methods="svd").table["distance"].max() < 0.1


def test_stored_tags_are_used_unless_some_text_lacks_them(tmp_path):
    sentences = [
        "to\tPART\nboldly\tADV\ngo\tVERB",
        "to\tADP\nthe\tDET\ngo\tNOUN",
        "to\tPART\nfully\tRB\nbe\tVB",
    ]
    documents = []
    for offset in range(len(sentences)):
        body = "\n.\t.\n".join(sentences[offset:])
        documents.append(f'<text year="{1850 + offset}">\n{body}\n</text>\n')
    (tmp_path / "tagged.vrt").write_text("".join(documents))
    tagged_study = Study.prepare(tmp_path / "tagged.vrt", tmp_path / "study")
    table = tagged_study.construction("to * VERB").table
    assert table.groupby("filler")["uses"].sum().to_dict() == {"boldly": 1, "fully": 3}

    untagged_records = [{"year": 1900, "text": "to really go"}]
    mixed_study = Study.prepare(untagged_records, tagged_study.path, add=True)
    with pytest.raises(YearbertError, match="Not all of this corpus has tags"):
        mixed_study.construction("to * VERB", tagger="absent_model")


@pytest.fixture
def tagger_name(tmp_path):
    """A spaCy pipeline that tags only "sang" and "tied", as verbs."""
    pipeline = spacy.blank("en")
    ruler = pipeline.add_pipe("attribute_ruler")
    ruler.add([[{"ORTH": {"IN": ["sang", "tied"]}}]], {"POS": "VERB"})
    pipeline.to_disk(tmp_path / "tagger")
    return str(tmp_path / "tagger")


def test_spacy_tags_an_untagged_corpus(study, tagger_name):
    result = study.construction("*:VERB the", tagger=tagger_name)
    assert set(result.table["filler"]) == {"sang", "tied"}
    assert not result.notes
    with pytest.raises(YearbertError, match="spacy download"):
        study.construction("*:VERB the", tagger="absent_model")


def test_pilot_sample_spends_the_tagging_limit_on_plausible_words(study, tagger_name, monkeypatch):
    monkeypatch.setattr("yearbert.analysis.tagging.MAX_TAGGED_MATCHES", 200)
    monkeypatch.setattr("yearbert.analysis.tagging.PILOT_SAMPLE_SIZE", 500)
    result = study.construction("*:VERB the", tagger=tagger_name)
    assert set(result.table["filler"]) == {"sang", "tied"}
    # The two verbs are a tenth of all matches, and most of those that the pilot leaves.
    assert result.table["uses"].sum() > 150
    [note] = result.notes
    assert f"{result.tagged_fraction:.0%} of the matches" in note
