import shutil
from pathlib import Path

import pytest


@pytest.fixture
def released_study_path(tmp_path):
    """A trained study of format 2, which has no checksums."""
    archive = Path(__file__).with_name("studies") / "format-2.tar.xz"
    shutil.unpack_archive(archive, tmp_path / "study")
    return tmp_path / "study"
