"""The American Stories dataset, which has one JSON object for each scanned page."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from yearbert.ingest.dates import parse_path_date
from yearbert.ingest.readers.json_values import get_first_object

_FILE_NAME_LCCN = re.compile(r"_((?:sn|[a-z]{0,3})\d{8,10})_")
_MISSING_PAGE_NUMBER = re.compile(r"^(na|none)$", re.IGNORECASE)


class Article(NamedTuple):
    """One article of a scan. `lccn` is the newspaper's Library of Congress Control Number."""

    date: str | None
    source: str | None
    lccn: str | None
    state: str | None
    page: str
    text: str

    def to_record(self) -> dict[str, object]:
        """Return the article as a record with default column names."""
        return {
            "date": self.date,
            "source": self.source,
            "lccn": self.lccn,
            "state": self.state,
            "page": self.page,
            "text": self.text,
        }


def is_scan(json_object: dict[str, Any]) -> bool:
    """Whether `json_object` is a scan of American Stories."""
    return "full articles" in json_object or "bboxes" in json_object


def parse_articles(scan: dict[str, Any], file_name: str) -> Iterator[Article]:
    """Yield the articles of a scan, or one without text if it has none.

    Args:
        scan: The parsed JSON, in which every key is optional.
        file_name: The name of the scan's file, which is the fallback for the date and the LCCN.
    """
    newspaper = get_first_object(scan.get("lccn"))
    lccn_match = _FILE_NAME_LCCN.search(file_name)
    lccn = newspaper.get("lccn") or (lccn_match[1] if lccn_match else None)
    date = get_first_object(scan.get("edition")).get("date") or parse_path_date([file_name])
    page = _MISSING_PAGE_NUMBER.sub("", str(scan.get("page_number")))
    for text in _extract_texts(scan) or [""]:
        yield Article(
            date=date,
            source=newspaper.get("title") or lccn,
            lccn=lccn,
            state=newspaper.get("state"),
            page=page,
            text=text,
        )


def _extract_texts(scan: dict[str, Any]) -> list[str]:
    """Return the text of each assembled article, or else of each article's bounding box."""
    if scan.get("full articles"):
        articles = map(get_first_object, scan["full articles"])
        return [_join_paragraphs(item.get("headline"), item.get("article")) for item in articles]
    boxes = map(get_first_object, scan.get("bboxes") or [])
    return [_join_paragraphs(box.get("raw_text")) for box in boxes if box.get("class") == "article"]


def _join_paragraphs(*paragraphs: object) -> str:
    return "\n\n".join(str(paragraph) for paragraph in paragraphs if paragraph)
