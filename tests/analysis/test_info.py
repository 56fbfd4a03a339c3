"""What `info` reports about the coverage and OCR quality of each year."""

import json

import numpy as np

from tests.ingest.prose import add_ocr_noise, load_paragraphs
from yearbert import Study


def test_info_reports_missing_thin_and_noisy_years(tmp_path, run_cli):
    rng = np.random.default_rng(0)
    years_and_sources = [(1850, "A"), (1852, "A"), (1854, "B")]
    records = [{"text": "Few words.", "year": 1855}]
    for index, text in enumerate(load_paragraphs()[:300]):
        year, source = years_and_sources[index % 3]
        if year == 1850:
            for _ in range(5):
                text = add_ocr_noise(text, rng)
        records.append({"text": text, "year": year, "source": source})
    study = Study.prepare(records, tmp_path / "study")

    status, output, _ = run_cli("info", study.path, "--json", "-o", tmp_path / "info.png")
    info = json.loads(output)
    assert status == 0
    assert info["missing_years"] == [1851, 1853]
    assert info["thin_years"] == [1855]
    assert info["legible"]["1850"] < info["legible"]["1852"] - 0.05
    assert info["sources"]["B"] == {"1854": info["years"]["1854"]}
    assert study.overview().table["words"].sum() == info["words"]
    _, text_output, _ = run_cli("info", study.path)
    assert "100% B" in text_output
