"""Encode a sequence of figures as a GIF or an MP4."""

import shutil
import subprocess
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from PIL import Image

from yearbert.errors import YearbertError
from yearbert.plotting.files import render_figure

FRAME_DPI = 96
VIDEO_FRAMES_PER_SECOND = 10
LAST_FRAME_SECONDS = 2.5
_MAX_FFMPEG_ERROR_LENGTH = 300


class _Frame(NamedTuple):
    png: bytes
    seconds: float


def write_animation(figures: Iterable[tuple[Figure, float]], path: Path) -> None:
    """Write a GIF if `path` ends in .gif, and otherwise an MP4.

    Args:
        figures: Each frame's figure and its duration in seconds. The last frame's duration is
            replaced by `LAST_FRAME_SECONDS`.
        path: The output file.

    Raises:
        YearbertError: An MP4 was requested, and ffmpeg is missing or fails.
    """
    if path.suffix.lower() == ".gif":
        _write_gif(_render_frames(figures), path)
        return
    ffmpeg_path = shutil.which("ffmpeg")
    if not ffmpeg_path:
        raise YearbertError("An MP4 needs the program ffmpeg. Install it, or name a .gif file.")
    _write_mp4(_render_frames(figures), path, ffmpeg_path)


def _render_frames(figures: Iterable[tuple[Figure, float]]) -> list[_Frame]:
    frames = [
        _Frame(render_figure(figure, "png", dpi=FRAME_DPI), seconds) for figure, seconds in figures
    ]
    frames[-1] = frames[-1]._replace(seconds=LAST_FRAME_SECONDS)
    return frames


def _write_gif(frames: Sequence[_Frame], path: Path) -> None:
    images = [Image.open(BytesIO(frame.png)).convert("RGB") for frame in frames]
    milliseconds = [1000 * frame.seconds for frame in frames]
    images[0].save(path, save_all=True, append_images=images[1:], duration=milliseconds, loop=0)


def _write_mp4(frames: Sequence[_Frame], path: Path, ffmpeg_path: str) -> None:
    input_options = ["-f", "image2pipe", "-framerate", str(VIDEO_FRAMES_PER_SECOND), "-i", "-"]
    # Common players require even dimensions and 4:2:0 chroma subsampling.
    output_options = ["-vf", "scale=1280:720", "-pix_fmt", "yuv420p"]
    command = [ffmpeg_path, "-v", "error", *input_options, *output_options, f"file:{path}"]
    # The frame rate is constant, so an image is repeated for its duration.
    stream = b"".join(
        frame.png * round(frame.seconds * VIDEO_FRAMES_PER_SECOND) for frame in frames
    )
    process = subprocess.run(command, input=stream, capture_output=True)
    if process.returncode:
        message = process.stderr.decode(errors="replace").strip()
        raise YearbertError(f"ffmpeg failed: {message[-_MAX_FFMPEG_ERROR_LENGTH:]}")
