"""Regenerate the manual's figures, by running the gallery's commands.

    python docs/redraw.py yearbert-demo

The explorer's screenshot needs Chromium. `benchmarks.plots` draws the training benchmarks' figures.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import ViewportSize, sync_playwright

DOCS_DIRECTORY = Path(__file__).parent
YEARBERT_COMMAND = [sys.executable, "-m", "yearbert"]
GALLERY_STUDY_NAME = "yearbert-demo"
MAX_IMAGE_PIXELS = 1280  # On either side.

EXPLORER_QUERY = "term=energy&years=1977"
EXPLORER_VIEWPORT = ViewportSize(width=1280, height=1000)
EXPLORER_TIMEOUT_MILLISECONDS = 300_000


def read_commands(page_name: str) -> list[list[str]]:
    """Return the arguments of each `yearbert` command on a page of the manual."""
    lines = (DOCS_DIRECTORY / page_name).read_text(encoding="utf-8").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("yearbert ")]


def run_gallery_commands(study_path: Path, output_directory: Path) -> None:
    """Run each command of the gallery on `study_path`, in `output_directory`."""
    for command in read_commands("gallery.md"):
        arguments = [
            str(study_path) if argument == GALLERY_STUDY_NAME else argument for argument in command
        ]
        subprocess.run([*YEARBERT_COMMAND, *arguments], cwd=output_directory, check=True)


@contextmanager
def serve_explorer(study_path: Path) -> Iterator[str]:
    """Run the explorer on a free port for the duration of the block, and yield its URL."""
    command = [*YEARBERT_COMMAND, "explore", str(study_path), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            startup_message = server.stderr.readline()
            urls = [word for word in startup_message.split() if "://" in word]
            if not urls:
                sys.exit(f"The explorer did not start: {startup_message}")
            yield urls[0]
        finally:
            server.terminate()


def capture_explorer_screenshot(study_path: Path, image_path: Path) -> None:
    """Save the explorer's page for `EXPLORER_QUERY`, once both of its plots have loaded."""
    with serve_explorer(study_path) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=EXPLORER_VIEWPORT)
        page.set_default_timeout(EXPLORER_TIMEOUT_MILLISECONDS)
        page.goto(f"{url}?{EXPLORER_QUERY}")
        page.locator(".js-plotly-plot .point").first.wait_for()
        page.locator(".js-plotly-plot").nth(1).wait_for()
        page.locator("#progress").wait_for(state="hidden")
        page.screenshot(path=image_path)


def compress_image(source_path: Path, destination_path: Path) -> None:
    """Downscale an image and quantize it to a palette, to keep the repository small."""
    image = Image.open(source_path).convert("RGB")
    image.thumbnail((MAX_IMAGE_PIXELS, MAX_IMAGE_PIXELS))
    image.quantize(method=Image.Quantize.FASTOCTREE).save(destination_path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, help="the study that `yearbert demo` made")
    study_path = parser.parse_args().study.resolve()
    with tempfile.TemporaryDirectory() as temporary_directory:
        output_directory = Path(temporary_directory)
        run_gallery_commands(study_path, output_directory)
        capture_explorer_screenshot(study_path, output_directory / "explorer.png")
        for image_path in output_directory.glob("*.png"):
            compress_image(image_path, DOCS_DIRECTORY / "figures" / image_path.name)


if __name__ == "__main__":
    main()
