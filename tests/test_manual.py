"""The manual's commands run, on truncated text and with short budgets, and its links resolve."""

import json
import re
import threading
from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest

from docs.redraw import read_commands
from tests.fetch import mock_server
from yearbert import demo
from yearbert.analysis import changes, drift, neighbours, significance
from yearbert.embeddings import occurrence_sampling
from yearbert.embeddings.static import config as static_config

pytestmark = pytest.mark.usefixtures("small_model_config")

SOURCE_DIRECTORY = Path(__file__).parents[1]
ADDRESS_CHARACTERS = 5000
OPTION_OVERRIDES = {"--minutes": "0.05", "--size": "1MB", "--words": "300"}
LOCAL_LINK = re.compile(r"\]\((?!http)(?P<path>[^)#]*)#?(?P<anchor>[^)]*)\)")
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


@pytest.fixture
def reduced_workload(monkeypatch):
    """Lower the limits that determine the run time of the analyses."""
    monkeypatch.setattr(changes, "MAX_RANKED_WORDS", 100)
    monkeypatch.setattr(neighbours, "MAX_CANDIDATES", 100)
    small_sampling_config = partial(occurrence_sampling.SamplingConfig, max_occurrences=300)
    monkeypatch.setattr(occurrence_sampling, "SamplingConfig", small_sampling_config)
    # Closures and default arguments hold these frozen instances, so they are patched in place.
    for config in (significance.DEFAULT_CONFIG, drift.CONFIG, changes.CONFIG):
        monkeypatch.setitem(vars(config), "control_word_count", 12)
    for config in vars(static_config).values():
        if isinstance(config, static_config.Word2VecConfig):
            monkeypatch.setitem(vars(config), "max_epochs", 2)


@pytest.fixture
def addresses():
    """The records of the State of the Union addresses, truncated."""
    return [
        record | {"text": record["text"][:ADDRESS_CHARACTERS]}
        for record in demo.state_of_the_union()
    ]


@pytest.fixture
def archive_url(addresses, monkeypatch):
    """The URL of a mock server whose articles are the addresses, with the tutorial's terms."""
    articles_by_year = defaultdict(list)
    for record in addresses:
        articles_by_year[record["year"]].append(f"{record['text']} A telegraph to New York.")
    page_counts = {year: len(articles) for year, articles in articles_by_year.items()}

    def get_article(year, page_number):
        return articles_by_year[year][page_number]

    monkeypatch.setattr(mock_server, "PAGE_COUNTS_BY_YEAR", page_counts)
    monkeypatch.setattr(mock_server, "create_page_text", get_article)
    monkeypatch.setattr("yearbert.fetch.american_stories.MIN_REQUEST_INTERVAL_SECONDS", 0)
    with mock_server.MockServer() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.url
        server.shutdown()


@pytest.fixture
def run_manual_command(run_cli, reduced_workload, monkeypatch, tmp_path):
    """Run a command with `OPTION_OVERRIDES`, and assert that it succeeds and writes its output."""
    monkeypatch.chdir(tmp_path)

    def run_command(arguments):
        arguments = list(arguments)
        for option, value in OPTION_OVERRIDES.items():
            if option in arguments:
                arguments[arguments.index(option) + 1] = value
        exit_status, stdout, stderr = run_cli(*arguments)
        assert exit_status == 0, f"{arguments}: {stderr}"
        for option, value in pairwise(arguments):
            if option == "-o":
                assert Path(value).exists(), arguments
        return stdout

    return run_command


def list_anchors(page_path):
    """Return the anchor of each heading, as GitHub derives it."""
    headings = HEADING.findall(page_path.read_text("utf-8").lower())
    return [re.sub(r"[^\w-]", "", heading.replace(" ", "-")) for heading in headings]


def test_tutorial_runs_from_fetch_to_slides(run_manual_command, archive_url):
    commands = read_commands("tutorial.md")
    assert commands[0][0] == "fetch"
    assert commands[-1][0] == "slides"
    for arguments in commands:
        if arguments[0] == "fetch":
            arguments += ["--url", archive_url]
        run_manual_command(arguments)


def test_demo_writes_figures_and_gallery_runs_on_its_study(
    run_manual_command, addresses, monkeypatch
):
    monkeypatch.setattr(demo, "state_of_the_union", lambda: addresses)
    report = json.loads(run_manual_command(["demo", "--minutes", "0.05", "--json"]))
    assert [Path(path).exists() for path in report["figures"]] == [True, True]

    commands = read_commands("gallery.md")
    assert commands
    for arguments in commands:
        run_manual_command(arguments)


def test_local_links_resolve_to_files_and_headings():
    page_paths = [SOURCE_DIRECTORY / "README.md", *(SOURCE_DIRECTORY / "docs").glob("*.md")]
    broken_links = []
    for page_path in page_paths:
        for link in LOCAL_LINK.finditer(page_path.read_text("utf-8")):
            target_path = page_path.parent / (link["path"] or page_path.name)
            is_valid = target_path.exists()
            if is_valid and link["anchor"]:
                is_valid = link["anchor"] in list_anchors(target_path)
            if not is_valid:
                broken_links.append(f"{page_path.name}: {link[0]}")
    assert broken_links == []
