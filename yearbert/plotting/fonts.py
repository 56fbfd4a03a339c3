"""Font fallback for Chinese, and the warning about missing glyphs."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from matplotlib import font_manager

logger = logging.getLogger(__name__)

_PRIMARY_FONT_FAMILY = "DejaVu Sans"
_MAX_FONT_FAMILIES = 2  # The primary family and one fallback.
# Matched by file name, because matplotlib's font cache lacks fonts that were installed after it.
_CHINESE_FONT_FILE = re.compile(
    r"NotoSans(CJK|SC)(sc)?-(Regular|Bold|VF)|SourceHanSans|PingFang|Hiragino Sans GB|STHeiti|msyh"
    r"|simhei|wqy-|DroidSansFallback|Arial Unicode",
    re.IGNORECASE,
)
_FONT_DIRECTORIES = [
    *font_manager.X11FontDirectories,
    *font_manager.OSXFontDirectories,
    *font_manager.MSUserFontDirectories,
]
_MISSING_GLYPH_WARNING = r"Glyph \d+ .* missing from font"


@cache
def find_font_families() -> list[str]:
    """Return the primary font family, and then a Chinese one if any is installed."""
    # Without explicit directories, `findSystemFonts` runs a slow subprocess on macOS.
    font_paths = set(font_manager.findSystemFonts(_FONT_DIRECTORIES))
    font_paths.update(font.fname for font in font_manager.fontManager.ttflist)
    families = [_PRIMARY_FONT_FAMILY]
    for path in sorted(font_paths):
        if _CHINESE_FONT_FILE.match(Path(path).name):
            with suppress(OSError, RuntimeError):  # FreeType cannot open every system font.
                font_manager.fontManager.addfont(path)
                families.append(font_manager.get_font(path).family_name)
    return list(dict.fromkeys(families))[:_MAX_FONT_FAMILIES]


@contextmanager
def report_missing_glyphs() -> Iterator[None]:
    """Log one message for the block, instead of matplotlib's warning for each missing glyph."""
    with warnings.catch_warnings(record=True, action="always") as recorded_warnings:
        yield
    if any(re.match(_MISSING_GLYPH_WARNING, str(item.message)) for item in recorded_warnings):
        logger.warning(
            "No installed font has some of the figure's characters. For Chinese, install Noto Sans "
            "CJK (on Debian or Ubuntu: apt install fonts-noto-cjk), and draw it again."
        )


@contextmanager
def suppress_glyph_warnings() -> Iterator[None]:
    """Ignore missing glyphs during layout. `report_missing_glyphs` reports them on saving."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _MISSING_GLYPH_WARNING)
        yield
