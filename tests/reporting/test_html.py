"""HTML reports: escaping, embedded files, and protection against overwriting."""

import re

import pytest

from yearbert import YearbertError
from yearbert.reporting.html import is_unmodified_report

# The signature line as released versions wrote it, and the body that its checksum covers.
SIGNED_REPORT = (
    b'<!doctype html><meta name="generator" content="yearbert 31b21e2d01559b30">\n<p>wire</p>'
)


def test_report_is_self_contained_and_escapes_markup(escaping_study, run_cli, tmp_path):
    path = tmp_path / "report.html"
    status, _, _ = run_cli("report", escaping_study.path, "wire", "--method", "ppmi", "-o", path)
    assert status == 0

    page = path.read_text(encoding="utf-8")
    assert "&lt;b&gt;$5 to $10" in page
    assert "<i>" not in page
    assert page.count("<img") == 4
    urls = re.findall(r'(?:src|href)="(.*?)"', page)
    assert {url.partition(":")[0] for url in urls} == {"data"}
    assert all(url.partition("base64,")[2] for url in urls)
    assert is_unmodified_report(path)


def test_report_is_not_overwritten_after_an_edit(escaping_study, tmp_path):
    path = tmp_path / "report.html"
    path.write_bytes(SIGNED_REPORT)
    assert is_unmodified_report(path)

    path.write_bytes(SIGNED_REPORT + b"A note.")
    with pytest.raises(YearbertError, match="was edited"):
        escaping_study.slides("wire", path=path)
