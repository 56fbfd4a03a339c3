"""Figure sidecars: CSV encoding, and the protection of files that yearbert did not write."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from yearbert import YearbertError
from yearbert.plotting.files import check_figure_path, encode_csv, write_figure_files

TABLE = pd.DataFrame({"term": ["wire"]})


def write_figure(path, table_names):
    with write_figure_files(path, dict.fromkeys(table_names, TABLE), {}) as staging_path:
        staging_path.write_text("<svg/>")


def test_csv_has_byte_order_mark_only_for_non_ascii_letters():
    assert encode_csv(pd.DataFrame({"term": ["caf\u00e9"]})) == "\ufeffterm\ncaf\u00e9\n".encode()
    assert encode_csv(pd.DataFrame({"term": ["wire"]})) == b"term\nwire\n"
    assert encode_csv(pd.DataFrame({"period": ["1850\u20131859"]})).startswith(b"period")


def test_csv_escapes_source_name_that_starts_like_formula(escaping_study, tmp_path):
    escaping_study.sources("wire").save(tmp_path / "sources.pdf")
    assert set(pd.read_csv(tmp_path / "sources.csv")["source"]) == {"'=SUM(A1) <i>"}


def test_save_does_not_replace_csv_that_yearbert_did_not_write(escaping_study, tmp_path):
    figure_path = tmp_path / "drift.svg"
    escaping_study.drift("wire", methods="ppmi", reference=np.int64(1900)).save(figure_path)
    user_file = tmp_path / "drift-agreement.csv"
    user_file.write_text("User data")

    with pytest.raises(YearbertError, match="did not write"):
        escaping_study.drift("wire", methods=["ppmi", "ppmi-raw"]).save(figure_path)
    assert user_file.read_text() == "User data"


def test_save_deletes_stale_extra_table(escaping_study, tmp_path):
    for methods in (["ppmi", "ppmi-raw"], ["ppmi"], ["ppmi", "ppmi-raw"]):
        escaping_study.drift("wire", methods=methods).save(tmp_path / "drift.svg")
        assert (tmp_path / "drift-agreement.csv").exists() == (len(methods) == 2)


@pytest.mark.parametrize("file_name", ["drift.csv", "drift.json"])
def test_figure_path_is_rejected_if_sidecar_path_holds_user_file(file_name, tmp_path):
    (tmp_path / file_name).write_text("{}")
    with pytest.raises(YearbertError, match=f"would replace .*{file_name}"):
        check_figure_path(tmp_path / "drift.png")


@pytest.mark.parametrize(
    "sidecar_text",
    [
        '{\n "made_by": "yearbert",\n "corpus": "toy"\n}',
        '{\n "made_by": "yearbert",\n "tables": [\n  "",\n  "agreement"\n ]\n}',
    ],
    ids=["0.3.0", "0.4.0"],
)
def test_sidecars_of_released_versions_are_replaced(sidecar_text, tmp_path):
    (tmp_path / "drift.json").write_text(sidecar_text)
    (tmp_path / "drift.csv").write_text("stale")
    (tmp_path / "drift-agreement.csv").write_text("stale")

    write_figure(tmp_path / "drift.svg", [""])

    assert (tmp_path / "drift.csv").read_text() == "term\nwire\n"
    assert not (tmp_path / "drift-agreement.csv").exists()
    assert json.loads((tmp_path / "drift.json").read_text())["tables"] == [""]


def test_files_and_style_modules_do_not_import_matplotlib_or_pandas():
    code = "import sys, yearbert.plotting.files, yearbert.plotting.style; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "yearbert.plotting.style" in module_names
    assert {"matplotlib", "pandas"}.isdisjoint(module_names)
