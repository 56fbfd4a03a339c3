"""PowerPoint decks: their content, templates, and protection against overwriting."""

import json
import re
import zipfile

import pptx
import pytest

from yearbert import YearbertError
from yearbert.reporting.pptx import is_unmodified_deck


def list_texts(slide):
    return [shape.text_frame.text for shape in slide.shapes if shape.has_text_frame]


def save_as_template(deck, path):
    """Save `deck` as a .potx file, which python-pptx cannot write."""
    deck_path = path.with_suffix(".pptx")
    deck.save(deck_path)
    with zipfile.ZipFile(deck_path) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"presentation.main", b"template.main"))


def test_deck_has_editable_text_and_claims_only_significant_changes(
    trained_study, run_cli, tmp_path
):
    path = tmp_path / "talk.pptx"
    status, stdout, _ = run_cli("slides", trained_study.path, "wire", "horse", "-o", path, "--json")
    assert status == 0

    deck = pptx.Presentation(path)
    slides = {slide.shapes.title.text: slide for slide in deck.slides}
    assert len(slides) == 11
    assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9, abs=1e-3)
    for slide in deck.slides:
        for shape in slide.shapes:
            assert 0 <= shape.left <= deck.slide_width - shape.width
            assert 0 <= shape.top <= deck.slide_height - shape.height

    notes = {title: slide.notes_slide.notes_text_frame.text for title, slide in slides.items()}
    assert all(notes.values())
    assert re.search(r"yearbert.*passes the control.*about (189|190)\d", notes["Drift of “wire”"])
    assert re.search("yearbert.*no change is claimed", notes["Drift of “horse”"])

    quotations = json.loads(stdout)["quotations"]
    slide_texts = list_texts(slides["“wire” in use"]) + list_texts(slides["“horse” in use"])
    assert len(quotations) == 8
    assert list(quotations[0]) == ["term", "date", "source", "text", "harsh"]
    assert {quotation["text"] for quotation in quotations} <= set(slide_texts)


def test_template_supplies_master_and_size_but_no_slides(escaping_study, tmp_path):
    template = pptx.Presentation()
    template.slide_master.name = "House style"
    template.slides.add_slide(template.slide_layouts[0]).shapes.title.text = "Sample"
    template_path = tmp_path / "template.potx"
    save_as_template(template, template_path)

    path = tmp_path / "talk.pptx"
    escaping_study.slides("wire", path=path, template=template_path, methods="ppmi")

    deck = pptx.Presentation(path)
    assert deck.slide_master.name == "House style"
    assert deck.slide_width == template.slide_width
    assert list_texts(deck.slides[0]) == [
        "“wire” through time",
        "<b>$5 to $10</b> , 1850\u20131950",
    ]
    assert is_unmodified_deck(path)


def test_deck_is_not_overwritten_after_an_editor_saves_it(escaping_study, tmp_path):
    path = tmp_path / "talk.pptx"
    pptx.Presentation().save(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = b"yearbert"  # The signature that released versions wrote.
    assert is_unmodified_deck(path)

    pptx.Presentation(path).save(path)
    with pytest.raises(YearbertError, match=r"was edited.*overwrite"):
        escaping_study.slides("wire", path=path)


def test_template_that_is_not_powerpoint_is_rejected(escaping_study, tmp_path):
    template_path = escaping_study.path / "study.json"
    with pytest.raises(YearbertError, match=r"no \.pptx or \.potx"):
        escaping_study.slides("wire", path=tmp_path / "talk.pptx", template=template_path)
