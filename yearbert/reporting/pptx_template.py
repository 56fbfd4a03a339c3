"""The empty PowerPoint deck that slides are added to: the default one, or a user's template.

python-pptx's objects are typed `Any`, because its annotations make most attributes optional.
"""

import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

import pptx
from pptx.dml.color import RGBColor
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.exc import PythonPptxError
from pptx.util import Inches

from yearbert.errors import YearbertError
from yearbert.plotting.style import HEIGHT_INCHES, WIDTH_INCHES
from yearbert.plotting.themes import DARK_BACKGROUND_COLOUR

AUTHOR = "yearbert"
TITLE_PLACEHOLDERS = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
# lxml's XMLSyntaxError is a SyntaxError.
PPTX_READ_ERRORS = (PythonPptxError, zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError)

_FOOTER_PLACEHOLDERS = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER)
_TITLE_STYLE_XPATH = "p:txStyles/p:titleStyle/a:lvl1pPr"


def create_empty_deck(template_path: Path | None, theme: str) -> Any:
    """Return a python-pptx presentation without slides.

    Args:
        template_path: A .pptx or .potx file. None selects a plain 16:9 deck.
        theme: Sets the background of the plain deck. A template keeps its colours.

    Raises:
        YearbertError: `template_path` is not a PowerPoint file.
    """
    deck = _load_template(template_path) if template_path else _create_default_deck(theme)
    deck.core_properties.author = AUTHOR
    deck.core_properties.last_modified_by = AUTHOR
    return deck


def select_layout(deck: Any, needs_subtitle: bool) -> Any:
    """Return the layout with a title that matches `needs_subtitle` and has fewest placeholders.

    Raises:
        YearbertError: No layout of `deck` has a title.
    """

    def rank_layout(layout: Any) -> tuple[bool, int]:
        placeholder_types = _list_placeholder_types(layout)
        has_subtitle = PP_PLACEHOLDER.SUBTITLE in placeholder_types
        return has_subtitle != needs_subtitle, len(placeholder_types)

    titled_layouts = [layout for layout in deck.slide_layouts if _has_title(layout)]
    if not titled_layouts:
        raise YearbertError("The template has no layout with a title. Add one, or choose another.")
    return min(titled_layouts, key=rank_layout)


def _list_placeholder_types(layout: Any) -> list[PP_PLACEHOLDER]:
    """Return the types of the placeholders of `layout`, except those of the footer."""
    all_types = [shape.placeholder_format.type for shape in layout.placeholders]
    return [shape_type for shape_type in all_types if shape_type not in _FOOTER_PLACEHOLDERS]


def _has_title(layout: Any) -> bool:
    return not set(_list_placeholder_types(layout)).isdisjoint(TITLE_PLACEHOLDERS)


def _create_default_deck(theme: str) -> Any:
    deck = pptx.Presentation()
    _resize_to_widescreen(deck)
    _style_titles(deck)
    if theme.lower() == "dark":
        _apply_dark_background(deck.slide_master)
    return deck


def _resize_to_widescreen(deck: Any) -> None:
    """Stretch python-pptx's 4:3 layouts to the size of a figure."""
    width_scale = Inches(WIDTH_INCHES) / deck.slide_width
    deck.slide_width = Inches(WIDTH_INCHES)
    deck.slide_height = Inches(HEIGHT_INCHES)
    for layout in (deck.slide_master, *deck.slide_layouts):
        for shape in layout.placeholders:
            # A placeholder without a transform inherits the master's.
            if shape.element.spPr.xfrm is not None:
                shape.left = int(shape.left * width_scale)
                shape.width = int(shape.width * width_scale)


def _style_titles(deck: Any) -> None:
    """Make titles compact, bold and left-aligned, like those of the figures."""
    master = deck.slide_master
    master_title = master.placeholders[0]
    master_title.left = Inches(0.5)
    master_title.top = Inches(0.2)
    master_title.width = Inches(WIDTH_INCHES - 1)
    master_title.height = Inches(0.9)

    title, subtitle, *_ = deck.slide_layouts[0].placeholders
    subtitle.left = title.left
    subtitle_styles = subtitle.element.xpath(".//a:lvl1pPr")
    for paragraph_style in [*subtitle_styles, *master.element.xpath(_TITLE_STYLE_XPATH)]:
        paragraph_style.set("algn", "l")
    [title_font] = master.element.xpath(f"{_TITLE_STYLE_XPATH}/a:defRPr")
    title_font.set("b", "1")


def _apply_dark_background(master: Any) -> None:
    # Swapping the theme's dark and light colours makes all text light.
    [colour_map] = master.element.xpath("p:clrMap")
    colour_map.attrib.update({"bg1": "dk1", "tx1": "lt1"})
    fill = master.background.fill
    fill.solid()
    fill.fore_color.rgb = RGBColor.from_string(DARK_BACKGROUND_COLOUR.removeprefix("#"))


def _load_template(path: Path) -> Any:
    try:
        deck = pptx.Presentation(_convert_to_pptx(path))
    except PPTX_READ_ERRORS:
        raise YearbertError(f"{path} is no .pptx or .potx file. Name one that is.") from None
    _remove_slides(deck)
    return deck


def _convert_to_pptx(path: Path) -> BytesIO:
    """Copy a .potx or .pptx as a .pptx. They differ only in one content type."""
    buffer = BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            if name == "[Content_Types].xml":
                data = data.replace(b"ml.template.main", b"ml.presentation.main")
            target.writestr(name, data)
    return buffer


def _remove_slides(deck: Any) -> None:
    """Remove the slides, and the list of sections that refers to them."""
    slide_ids = deck.element.get_or_add_sldIdLst()
    for slide_id in list(slide_ids):
        deck.part.drop_rel(slide_id.rId)
        slide_ids.remove(slide_id)
    for section_list in deck.element.xpath("p:extLst/p:ext[*[local-name()='sectionLst']]"):
        section_list.getparent().remove(section_list)
