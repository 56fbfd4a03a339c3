"""A study for the tests of figures and of presentations."""

import pytest

import yearbert
from tests.synthetic import create_toy_documents


@pytest.fixture(scope="session")
def escaping_study(tmp_path_factory):
    """An untrained study whose text needs escaping or filtering before it is shown.

    Its name has HTML, TeX and a control character, and its source is a spreadsheet formula.
    In three of four documents, each sentence ends with the offensive word "mob".
    """
    records = []
    for index, document in enumerate(create_toy_documents()):
        text = document.text.replace(".", " mob.") if index % 4 else document.text
        records.append({"year": document.year, "source": "=SUM(A1) <i>", "text": text})
    directory = tmp_path_factory.mktemp("escaping") / "toy"
    return yearbert.Study.prepare(records, directory, name="<b>$5 to $10</b>\a")
