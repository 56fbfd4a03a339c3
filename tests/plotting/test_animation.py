"""Saving results as GIF and MP4."""

import json
import shutil
import subprocess

import pytest
from PIL import Image

from yearbert import YearbertError


def test_trajectory_gif_has_interpolated_frames(escaping_study, tmp_path):
    path = escaping_study.trajectory("wire", method="ppmi").save(tmp_path / "trajectory.gif")
    assert Image.open(path).n_frames == 7


def test_result_without_animation_raises_and_writes_nothing(escaping_study, tmp_path):
    with pytest.raises(YearbertError, match="`trajectory` and `atlas`"):
        escaping_study.frequency("wire").save(tmp_path / "frequency.gif")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(not shutil.which("ffprobe"), reason="needs ffmpeg")
def test_atlas_mp4_has_expected_width_and_duration(escaping_study, tmp_path):
    atlas = escaping_study.atlas(method="ppmi", slice_years=50)
    path = atlas.save(tmp_path / "atlas.mp4", "dark")

    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", path]
    [stream] = json.loads(subprocess.check_output(command))["streams"]
    assert stream["width"] == 1280
    assert float(stream["duration"]) == pytest.approx(3.7)
