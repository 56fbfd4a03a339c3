"""Render an outline as a PowerPoint deck, with editable text and the figures as images."""

import math
import re
import zipfile
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE, PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Pt
from rich.cells import cell_len

from yearbert.plotting.files import HeaderlessImage, render_without_header
from yearbert.plotting.passages import format_attribution
from yearbert.plotting.style import truncate_text
from yearbert.reporting.outline import MethodStep, Section
from yearbert.reporting.pptx_template import PPTX_READ_ERRORS, TITLE_PLACEHOLDERS, select_layout
from yearbert.reporting.quotations import Quotation
from yearbert.text.terms import Term

# Stored as the zip archive's comment. An editor rewrites the archive without it.
_SIGNATURE = b"yearbert"
_ILLEGAL_XML_CHARACTERS = re.compile("[\0-\t\v-\x1f\ufffe\uffff]")
_MAX_TITLE_PROPERTY_LENGTH = 250  # python-pptx rejects a property of over 255 characters.

_MIN_FONT_POINTS = 14
# Estimated font metrics, in ems. The template's font may not be installed here.
_CHARACTER_WIDTH_EMS = 0.6
_LINE_HEIGHT_EMS = 1.22
_HORIZONTAL_INSET_EMS = 0.7
_VERTICAL_INSET_EMS = _HORIZONTAL_INSET_EMS / 3

_MAX_TITLE_BOTTOM = 0.3  # As a fraction of the slide's height.
_QUOTATION_ROW_COUNT = 4


class _Box(NamedTuple):
    """A rectangle on a slide, in English Metric Units."""

    left: int
    top: int
    width: int
    height: int

    def create_subregion(
        self, *, left: float = 0, top: float = 0, width: float = 1, height: float = 1
    ) -> _Box:
        """Return a rectangle whose position and size are given as fractions of this one."""
        return _Box(
            left=self.left + int(left * self.width),
            top=self.top + int(top * self.height),
            width=int(width * self.width),
            height=int(height * self.height),
        )


def render_deck(deck: Any, sections: Sequence[Section], theme: str, events: Sequence[str]) -> bytes:
    """Add a slide per section to `deck`, and return the signed .pptx file.

    Args:
        deck: The result of `create_empty_deck`.
        sections: The result of `build_outline`. The first becomes the title slide.
        theme: The figures' theme.
        events: The years to mark on the figures.

    Raises:
        YearbertError: No layout of `deck` has a title.
    """
    deck.core_properties.title = _sanitize_text(sections[0].title)[:_MAX_TITLE_PROPERTY_LENGTH]
    for index, section in enumerate(sections):
        is_title_slide = index == 0
        slide = deck.slides.add_slide(select_layout(deck, needs_subtitle=is_title_slide))
        slide.notes_slide.notes_text_frame.text = _sanitize_text(section.notes)
        title_bottom = _fill_placeholders(slide, section, is_title_slide)
        body = _compute_body_box(deck, title_bottom)
        if section.result:
            image = render_without_header(section.result.plot_with_theme(theme, events), "png")
            _add_figure(slide, body, image, section)
        elif section.quotations:
            _add_quotations(slide, body, section.quotations)
        elif section.steps:
            _add_steps(slide, body, section.steps)
        elif section.bullets:
            _add_bullets(slide, body, section.bullets)
    return _serialize_with_signature(deck)


def is_unmodified_deck(path: Path) -> bool:
    """Whether `render_deck` wrote the file at `path`, and no editor has saved it since."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == _SIGNATURE
    except PPTX_READ_ERRORS:
        return False


def _serialize_with_signature(deck: Any) -> bytes:
    buffer = BytesIO()
    deck.save(buffer)
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.comment = _SIGNATURE
    return buffer.getvalue()


def _fill_placeholders(slide: Any, section: Section, is_title_slide: bool) -> int:
    """Set the title and subtitle, and remove the other placeholders. Returns the title's bottom."""
    title_bottom = 0
    for shape in list(slide.placeholders):
        placeholder_type = shape.placeholder_format.type
        if placeholder_type in TITLE_PLACEHOLDERS:
            _set_text(shape, [section.title], max_points=44 if is_title_slide else 32)
            title_bottom = shape.top + shape.height
        elif placeholder_type == PP_PLACEHOLDER.SUBTITLE and is_title_slide:
            _set_text(shape, [section.subtitle], max_points=26)
        else:
            shape.element.getparent().remove(shape.element)
    return title_bottom


def _compute_body_box(deck: Any, title_bottom: int) -> _Box:
    slide_box = _Box(0, 0, deck.slide_width, deck.slide_height)
    top = min(_MAX_TITLE_BOTTOM, title_bottom / slide_box.height)
    return slide_box.create_subregion(left=0.0375, top=top, width=0.925, height=0.98 - top)


def _add_figure(slide: Any, body: _Box, image: HeaderlessImage, section: Section) -> None:
    subtitle_box = body.create_subregion(top=-0.01, height=0.085)
    _add_text_box(slide, subtitle_box, [section.subtitle or image.subtitle], max_points=20)

    image_box = body.create_subregion(top=0.08, height=0.92)
    width = min(image_box.width, int(image_box.height * image.aspect_ratio))
    left = image_box.left + (image_box.width - width) // 2
    picture = slide.shapes.add_picture(BytesIO(image.data), left, image_box.top, width)
    # The alternative text, for screen readers.
    [properties] = picture.element.xpath("p:nvPicPr/p:cNvPr")
    properties.set("descr", _sanitize_text(section.notes))


def _add_quotations(slide: Any, body: _Box, quotations: Sequence[Quotation]) -> None:
    for index, quotation in enumerate(quotations):
        top = index / _QUOTATION_ROW_COUNT
        attribution = truncate_text(format_attribution(quotation.date, quotation.source), 80)
        attribution_box = body.create_subregion(top=top, height=0.075)
        attribution_frame = _add_text_box(slide, attribution_box, [attribution], max_points=18)
        attribution_font = attribution_frame.paragraphs[0].runs[0].font
        attribution_font.bold = True
        attribution_font.color.theme_color = MSO_THEME_COLOR.ACCENT_1

        text_box = body.create_subregion(top=top + 0.065, height=0.18)
        text_frame = _add_text_box(slide, text_box, [quotation.text], max_points=20)
        _highlight_term(text_frame.paragraphs[0], Term.parse(quotation.term))


def _highlight_term(paragraph: Any, term: Term) -> None:
    """Split `paragraph` into runs, so that the occurrences of `term` are bold."""
    segments = term.split_at_occurrences(paragraph.text)
    font_size = paragraph.runs[0].font.size
    paragraph.clear()
    for index, segment in enumerate(segments):
        run = paragraph.add_run()
        run.text = segment
        run.font.size = font_size
        run.font.bold = index % 2 == 1


def _add_steps(slide: Any, body: _Box, steps: Sequence[MethodStep]) -> None:
    """Draw a row of arrows, each with its step's description underneath."""
    column_width = 1 / len(steps)
    for index, step in enumerate(steps):
        left = index * column_width
        arrow_box = body.create_subregion(
            left=left, top=0.15, width=0.96 * column_width, height=0.2
        )
        arrow = slide.shapes.add_shape(MSO_SHAPE.PENTAGON, *arrow_box)
        arrow.fill.solid()
        arrow.fill.fore_color.theme_color = MSO_THEME_COLOR.ACCENT_1
        arrow.shadow.inherit = False
        _set_text(arrow, [step.name], max_points=30)
        arrow.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        arrow.text_frame.paragraphs[0].alignment = PP_ALIGN.CENTER

        text_box = body.create_subregion(
            left=left, top=0.39, width=0.92 * column_width, height=0.58
        )
        _add_text_box(slide, text_box, [step.description], max_points=24)


def _add_bullets(slide: Any, body: _Box, bullets: Sequence[str]) -> None:
    box = body.create_subregion(top=0.05, height=0.9)
    text_frame = _add_text_box(slide, box, bullets, max_points=24, spacing_lines=0.8)
    for paragraph in text_frame.paragraphs:
        paragraph.space_after = int(0.7 * paragraph.runs[0].font.size)


def _add_text_box(
    slide: Any, box: _Box, paragraphs: Sequence[str], max_points: int, spacing_lines: float = 0
) -> Any:
    """Add a text box with `_set_text`, and return its text frame."""
    shape = slide.shapes.add_textbox(*box)
    _set_text(shape, paragraphs, max_points, spacing_lines)
    return shape.text_frame


def _set_text(
    shape: Any, paragraphs: Sequence[str], max_points: int, spacing_lines: float = 0
) -> None:
    """Fill `shape` in the largest font up to `max_points` that is estimated to fit.

    `spacing_lines` is the height to reserve after each paragraph.
    """
    font_points = max_points
    while font_points > _MIN_FONT_POINTS and _is_overflowing(
        shape, paragraphs, font_points, spacing_lines
    ):
        font_points -= 1

    text_frame = shape.text_frame
    text_frame.text = "\n".join(_sanitize_text(text) for text in paragraphs)
    text_frame.word_wrap = True
    text_frame.auto_size = MSO_AUTO_SIZE.NONE
    for paragraph in text_frame.paragraphs:
        for run in paragraph.runs:
            run.font.size = Pt(font_points)


def _is_overflowing(
    shape: Any, paragraphs: Sequence[str], font_points: int, spacing_lines: float
) -> bool:
    width_ems = shape.width / Pt(font_points)
    height_ems = shape.height / Pt(font_points)
    line_width = max(1, (width_ems - _HORIZONTAL_INSET_EMS) / _CHARACTER_WIDTH_EMS)
    line_count = sum(math.ceil(cell_len(text) / line_width) + spacing_lines for text in paragraphs)
    return line_count * _LINE_HEIGHT_EMS + _VERTICAL_INSET_EMS > height_ems


def _sanitize_text(text: str) -> str:
    """Replace the control characters that XML cannot hold with spaces."""
    return _ILLEGAL_XML_CHARACTERS.sub(" ", text)
