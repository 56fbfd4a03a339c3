"""Colour themes, applied to finished figures."""

import json

import numpy as np
import pytest
from PIL import Image

from yearbert import YearbertError
from yearbert.plotting.themes import check_theme_and_events


def render_drift_pixels(run_cli, study, theme, path):
    """Run `drift` with a theme and an event. Returns RGB values of shape (height, width, 3)."""
    options = ["--method", "ppmi", "--theme", theme, "--event", "1898: war with Spain"]
    status, _, _ = run_cli("drift", study.path, "wire", "horse", *options, "-o", path)
    assert status == 0
    return np.array(Image.open(path).convert("RGB"))


def test_dark_theme_has_light_text_on_dark_background(escaping_study, run_cli, tmp_path):
    pixels = render_drift_pixels(run_cli, escaping_study, "dark", tmp_path / "dark.png")
    assert np.median(pixels) < 40
    assert pixels.max() > 200
    assert "--event" in json.loads((tmp_path / "dark.json").read_text())["command"]


def test_print_theme_is_greyscale(escaping_study, run_cli, tmp_path):
    pixels = render_drift_pixels(run_cli, escaping_study, "print", tmp_path / "print.png")
    assert np.ptp(pixels, axis=2).max() <= 1


@pytest.mark.parametrize("theme", ["dark", "print"])
def test_theme_preserves_colourbar_tick_labels(escaping_study, theme):
    _, colourbar_ax = escaping_study.atlas(method="ppmi").plot_with_theme(theme).axes
    assert [text.get_text() for text in colourbar_ax.get_yticklabels()] == ["Falling", "Rising"]


@pytest.mark.parametrize("theme", ["dark", "print"])
def test_theme_does_not_fill_contours(escaping_study, theme):
    figure = escaping_study.construction("the * at").plot_with_theme(theme)
    contours = figure.axes[0].collections[0]
    assert len(contours.get_facecolor()) == 0


def test_unknown_theme_error_lists_valid_themes():
    with pytest.raises(YearbertError, match=r"'sepia'.*light, dark, print"):
        check_theme_and_events("sepia", [])
