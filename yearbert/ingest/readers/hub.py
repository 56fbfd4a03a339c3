"""Datasets on the Hugging Face Hub."""

lazy import datasets

from yearbert.errors import YearbertError
from yearbert.ingest.records import Records

_MAX_CAUSE_CHARACTERS = 200


def read_hub_dataset(name: str) -> Records:
    """Stream every split of a dataset.

    Args:
        name: "owner/name" or "owner/name:subset".

    Raises:
        YearbertError: The dataset cannot be loaded.
    """
    repository, _, subset = name.partition(":")
    try:
        splits = datasets.load_dataset(repository, subset or None, streaming=True)
    except Exception as error:  # The Hub's client libraries have no common base exception.
        cause = str(error).partition("\n")[0][:_MAX_CAUSE_CHARACTERS]
        raise YearbertError(
            f"There is no file or directory at {name}, and loading it from the hub failed: {cause}"
        ) from None
    for split_name, records in splits.items():
        for row_number, record in enumerate(records, start=1):
            yield record, f"{name}, {split_name}, row {row_number}"
