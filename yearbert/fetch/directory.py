"""The download directory: a JSON Lines file for each year, and a state file for resuming.

The file names and the literal keys here are a stored format, and must never change.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from yearbert.errors import YearbertError
from yearbert.storage.atomic import write_file_atomically

_STATE_FILE = ".fetch.json"


@dataclass(frozen=True)
class DownloadQuery:
    """What a directory is a download of. It can be resumed only with an equal query.

    Attributes:
        source: The name of the source.
        states: Lower-case state names, sorted. Empty for all.
        titles: Lower-case newspaper titles or LCCNs, sorted. Empty for all.
    """

    source: str
    states: tuple[str, ...]
    titles: tuple[str, ...]

    def to_json(self) -> dict[str, object]:
        return {"source": self.source, "states": list(self.states), "titles": list(self.titles)}


class DownloadState:
    """The state file, which holds the query and the years whose source is exhausted."""

    def __init__(self, directory: Path, query: DownloadQuery) -> None:
        """Load the state of `directory`, or create both.

        Raises:
            YearbertError: `directory` has unrelated files, or a download of another query.
        """
        self._directory = directory
        self._path = directory / _STATE_FILE
        self._query = query
        self._exhausted_years: list[int] = []

        if self._path.is_file():
            stored_state = json.loads(self._path.read_bytes())
            if stored_state["request"] != query.to_json():
                raise YearbertError(
                    f"{directory} holds a download from another source, or of other states or "
                    f"titles: {json.dumps(stored_state['request'])}. Name a new directory."
                )
            self._exhausted_years = stored_state["exhausted"]
        elif directory.is_file() or any(directory.glob("[!.]*")):
            raise YearbertError(f"{directory} holds other files. Name a new or empty directory.")
        self._save()

    def is_exhausted(self, year: int) -> bool:
        """Whether everything that the source has for `year` is downloaded."""
        return year in self._exhausted_years

    def mark_exhausted(self, year: int) -> None:
        """Record that the source has no more text for `year`."""
        self._exhausted_years.append(year)
        self._save()

    def delete_if_empty(self) -> None:
        """Delete the state if no text was downloaded, so that a corrected query can be used."""
        if not any(self._directory.glob("*.jsonl")):
            self._path.unlink()

    def _save(self) -> None:
        state = {"request": self._query.to_json(), "exhausted": self._exhausted_years}
        with write_file_atomically(self._path) as staging_path:
            staging_path.write_text(json.dumps(state), encoding="utf-8")


class YearFile:
    """The append-only JSON Lines file of one year.

    Attributes:
        quota_bytes: The amount of text to download for the year.
        text_bytes: The UTF-8 size of the text in the file, without metadata.
        downloaded_ids: The IDs of the records in the file.
    """

    def __init__(self, directory: Path, year: int, quota_bytes: float) -> None:
        self.year = year
        self.quota_bytes = quota_bytes
        self.text_bytes = 0
        self.downloaded_ids: set[str] = set()
        self._path = directory / f"{year}.jsonl"
        if self._path.exists():
            self._recover_records()

    @property
    def is_full(self) -> bool:
        return self.text_bytes >= self.quota_bytes

    def append_record(self, record_id: str, metadata: Mapping[str, object], text: str) -> None:
        """Write one record. The keys of `metadata` are column names that `prepare` reads."""
        record = {"id": record_id, **metadata, "text": text}
        line = json.dumps(record, ensure_ascii=False) + "\n"
        with self._path.open("ab") as file:
            file.write(line.encode(errors="replace"))
        self._count_record(record_id, text)

    def _recover_records(self) -> None:
        """Count the existing records, and truncate a last line that a kill left incomplete."""
        with self._path.open("rb+") as file:
            complete_bytes = 0
            for line in file:
                if line.endswith(b"\n"):
                    record = json.loads(line)
                    self._count_record(record["id"], record["text"])
                    complete_bytes += len(line)
            file.truncate(complete_bytes)

    def _count_record(self, record_id: str, text: str) -> None:
        self.downloaded_ids.add(record_id)
        self.text_bytes += len(text.encode(errors="replace"))
