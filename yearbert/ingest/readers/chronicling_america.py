"""The directory layout of Chronicling America's bulk OCR: LCCN/YYYY/MM/DD/ed-N/seq-N/ocr.txt."""

import re
from pathlib import PurePosixPath

# The Library of Congress serves this in place of the text of a page that has no OCR.
MISSING_TEXT_PLACEHOLDER = "Text not available"

_PAGE_PATH = re.compile(
    r"(?P<lccn>[a-z]*\d{8,10})/(?:\d+/)?\d{4}/\d\d/\d\d/ed-\d+/seq-(?P<page>\d+)/[^/]+$"
)
_PAGE_FILE_NAMES = ("ocr.txt", "ocr.xml")


def parse_page_path(path: PurePosixPath) -> dict[str, object]:
    """Return a record's `source` and `page` columns, or nothing for a path in another layout."""
    match = _PAGE_PATH.search(str(path))
    return {"source": match["lccn"], "page": match["page"]} if match else {}


class DuplicatePageFilter:
    """Deduplicates pages, each of which is distributed as both ocr.txt and ocr.xml."""

    def __init__(self) -> None:
        self._unpaired_directories: set[PurePosixPath] = set()

    def accept_file(self, path: PurePosixPath) -> bool:
        """Register `path`, and return False if it is the second file of its page."""
        if path.name.lower() not in _PAGE_FILE_NAMES:
            return True
        if path.parent in self._unpaired_directories:
            self._unpaired_directories.remove(path.parent)
            return False
        self._unpaired_directories.add(path.parent)
        return True
