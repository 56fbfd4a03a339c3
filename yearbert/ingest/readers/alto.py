"""ALTO, the XML format for a page of OCR. A page is dated by a METS file, or else by its path."""

import posixpath
from pathlib import PurePosixPath
from typing import Any, NamedTuple

lazy from lxml import etree

from yearbert.ingest.dates import parse_path_date
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.readers.chronicling_america import parse_page_path
from yearbert.ingest.readers.mets import parse_page_metadata
from yearbert.ingest.records import (
    MAX_RECORD_CHARACTERS,
    RecordParseError,
    Records,
    create_record_length_error,
)

# Bounds both buffers: pages without their METS entry, and METS entries without their page.
MAX_PENDING_PAGES = 2000


class _PendingPage(NamedTuple):
    text: str
    location: str


class AltoReader:
    """Joins ALTO pages with their METS metadata, in whichever order the files arrive."""

    def __init__(self) -> None:
        # Both are keyed by the page's normalized path, oldest first.
        self._pending_pages: dict[str, _PendingPage] = {}
        self._pending_metadata: dict[str, dict[str, object]] = {}

    def read_xml(self, file: InputFile, is_explicit_input: bool) -> Records:
        """Buffer an ALTO or METS file, and yield the pages that now have their metadata.

        Raises:
            RecordParseError: The file is neither format, is malformed, or is a METS file that
                the user passed as an input (`is_explicit_input`).
        """
        root = _parse_xml(file)
        path = posixpath.normpath(file.path)
        match etree.QName(root).localname.lower():
            case "alto":
                self._pending_pages[path] = _PendingPage(_extract_text(root), file.location)
            case "mets" if is_explicit_input:
                raise RecordParseError("a METS file, which holds no text; name its folder")
            case "mets":
                self._pending_metadata |= parse_page_metadata(root, posixpath.dirname(path))
            case _:
                raise RecordParseError("XML that is neither ALTO nor METS")

        for page_path in list(self._pending_pages):
            if page_path in self._pending_metadata or len(self._pending_pages) > MAX_PENDING_PAGES:
                yield self._pop_page(page_path)
        while len(self._pending_metadata) > MAX_PENDING_PAGES:
            oldest_path = next(iter(self._pending_metadata))
            del self._pending_metadata[oldest_path]

    def flush_pages(self) -> Records:
        """Yield the pages that no METS file describes. Call it after the last file."""
        for page_path in list(self._pending_pages):
            yield self._pop_page(page_path)

    def _pop_page(self, page_path: str) -> tuple[object, str]:
        page = self._pending_pages.pop(page_path)
        path = PurePosixPath(page_path)
        record = {
            **parse_page_path(path),
            "date": parse_path_date(path.parts),
            **self._pending_metadata.pop(page_path, {}),
            "text": page.text,
        }
        if not record["date"]:
            reason = "an ALTO page with no date in a METS file or in its path"
            return RecordParseError(reason), page.location
        return record, page.location


def _parse_xml(file: InputFile) -> Any:
    """Parse untrusted XML, without expanding entities or loading external resources."""
    data = file.stream.read(MAX_RECORD_CHARACTERS)
    if len(data) == MAX_RECORD_CHARACTERS:
        raise create_record_length_error(file.location)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        raise RecordParseError("XML that is cut short or malformed") from None
    # lxml still expands an entity when an attribute is read, and ALTO's words are attributes.
    internal_dtd = root.getroottree().docinfo.internalDTD
    if internal_dtd is not None and internal_dtd.entities():
        raise RecordParseError("XML that declares entities, which are never expanded")
    return root


def _extract_text(root: Any) -> str:
    """Return the page's lines. A word with hyphenation markup is rejoined on its first line."""
    fragments = []
    follows_rejoined_word = False
    for element in root.iter("{*}TextBlock", "{*}TextLine", "{*}String", "{*}HYP"):
        tag = element.tag.rpartition("}")[2]
        if tag == "String":
            substitution_type = element.get("SUBS_TYPE")
            full_word = element.get("SUBS_CONTENT") if substitution_type == "HypPart1" else None
            if not (follows_rejoined_word and substitution_type == "HypPart2"):
                word = full_word or element.get("CONTENT", "")
                fragments.append(f" {word}")
            follows_rejoined_word = bool(full_word)
        elif tag == "HYP":
            if not follows_rejoined_word:
                fragments.append("-")
        else:
            fragments.append("\n")
    return "".join(fragments).replace("\n ", "\n")
