from dataclasses import replace


def test_missing_glyphs_log_one_message_that_names_a_font(
    untrained_study, tmp_path, monkeypatch, caplog, recwarn
):
    monkeypatch.setattr("yearbert.plotting.style.find_font_families", lambda: ["DejaVu Sans"])
    result = untrained_study.frequency("wire")
    provenance = replace(result.provenance, corpus_name="政府工作报告")
    replace(result, provenance=provenance).save(tmp_path / "frequency.png")
    [message] = caplog.messages
    assert "Noto Sans CJK" in message
    assert not recwarn.list
