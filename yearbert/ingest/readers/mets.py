"""METS, the XML format that gives a newspaper issue's date, title and ALTO pages."""

import itertools
import posixpath
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

_MAX_SIBLING_FILES = 2000
_DETECTION_BYTES = 1000
_METS_START_TAG = re.compile(rb"<(\w+:)?mets[\s>]")
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_LABEL_DATE_SUFFIX = re.compile(r",? *\d{4}-\d\d-\d\d.*")


def parse_page_metadata(root: Any, directory: str) -> dict[str, dict[str, object]]:
    """Extract the metadata of each page of an issue.

    Args:
        root: The root element of the METS file.
        directory: The logical directory of the METS file, to which its links are relative.

    Returns:
        For each page's normalized path, the `page` column and any `date` and `source` columns.
    """
    issue_metadata = _parse_issue_metadata(root)
    links = (element.get(_XLINK_HREF, "") for element in root.iter("{*}FLocat"))
    page_links = (link.removeprefix("file://") for link in links if link.lower().endswith(".xml"))
    return {
        posixpath.normpath(posixpath.join(directory, link)): issue_metadata | {"page": page_number}
        for page_number, link in enumerate(page_links, start=1)
    }


def find_sibling_mets_files(path: Path) -> list[Path]:
    """Return the METS files that could date `path`, an ALTO page passed without its directory."""
    if path.suffix.lower() != ".xml":
        return []
    mets_paths = _list_mets_files(path.parent.absolute(), path.parent.stat().st_mtime_ns)
    return [path.with_name(other.name) for other in mets_paths if other.name != path.name]


def _parse_issue_metadata(root: Any) -> dict[str, object]:
    # The longest date is the issue's. The newspaper's record may give the years of its whole run.
    date_elements = root.findall(".//{*}dateIssued")
    date_element = max(date_elements, key=lambda element: len(element.text or ""), default=None)
    if date_element is None:
        date = None
        description = root
    else:
        date = date_element.text
        description = next(date_element.iterancestors("{*}mods"), root)

    source = (
        description.findtext(".//{*}title")
        or _LABEL_DATE_SUFFIX.sub("", root.get("LABEL", ""))
        or description.findtext(".//{*}identifier[@type='lccn']")
    )
    metadata = {"date": date, "source": source}
    return {column: value for column, value in metadata.items() if value}


@lru_cache(maxsize=1)
def _list_mets_files(directory: Path, modification_time_ns: int) -> list[Path]:
    """List the METS files in `directory`. `modification_time_ns` only invalidates the cache.

    The result is cached because a shell glob passes every page of a directory separately.
    """
    xml_paths = itertools.islice(directory.glob("*.[xX][mM][lL]"), _MAX_SIBLING_FILES)
    return list(filter(_is_mets_file, xml_paths))


def _is_mets_file(path: Path) -> bool:
    with path.open("rb") as stream:
        return _METS_START_TAG.search(stream.read(_DETECTION_BYTES)) is not None
