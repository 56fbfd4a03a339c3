"""Builders of input files, and wrappers of `read_documents`, for the readers' tests."""

import csv
import io
import json
import tarfile
import zipfile

from yearbert.ingest.readers import read_documents
from yearbert.ingest.skips import SkipReport

# The texts have a quotation mark, a line break, missing-value markers, and more characters than
# the csv module's default field limit.
SAMPLE_RECORDS = [
    {"date": "1861-09-03", "source": "The Herald", "text": '"Stop," he said; then\nhe left.'},
    {
        "date": "1665-03-26",
        "source": "Caf\u00e9 News",
        "text": "NA null, and more. " * 8000 + "End",
    },
]
SAMPLE_FIELDS = [
    (int(record["date"][:4]), record["date"], record["source"], record["text"])
    for record in SAMPLE_RECORDS
]
SAMPLE_JSON_LINES = "".join(json.dumps(record) + "\n" for record in SAMPLE_RECORDS)


def read_input(inputs, **options):
    """Return the documents and the skip report."""
    skip_report = SkipReport()
    documents = list(read_documents(inputs, skip_report, **options))
    return documents, skip_report


def read_all_documents(inputs, **options):
    """Return the documents, and assert that nothing was skipped."""
    documents, skip_report = read_input(inputs, **options)
    assert not skip_report.counts
    return documents


def read_fields(inputs, **options):
    """Return each document as in `SAMPLE_FIELDS`, and assert that nothing was skipped."""
    documents = read_all_documents(inputs, **options)
    return [
        (document.year, document.date, document.source, document.text) for document in documents
    ]


def get_years(documents):
    return [document.year for document in documents]


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_to_bytes(content))
    return path


def write_files(directory, contents_by_name):
    for name, content in contents_by_name.items():
        write_file(directory / name, content)
    return directory


def format_sample_table(delimiter=",", header=("date", "source", "text"), **csv_options):
    output = io.StringIO()
    writer = csv.writer(output, delimiter=delimiter, **csv_options)
    writer.writerow(header)
    writer.writerows(record.values() for record in SAMPLE_RECORDS)
    return output.getvalue()


def create_tar(contents_by_name):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for name, content in contents_by_name.items():
            data = _to_bytes(content)
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return output.getvalue()


def create_zip(contents_by_name):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents_by_name.items():
            archive.writestr(name, content)
    return output.getvalue()


def _to_bytes(content):
    return content if isinstance(content, bytes) else content.encode()
