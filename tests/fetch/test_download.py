"""`fetch`, against a local mock server."""

import json
import threading
from collections import Counter
from itertools import pairwise

import pytest

from tests.fetch.mock_server import (
    ARCHIVE_ENDPOINT,
    DETAILS_ENDPOINT,
    PAGE_TEXT_BYTES,
    SEARCH_ENDPOINT,
    TEXT_ENDPOINT,
    MockServer,
    create_page_text,
)
from yearbert import Study, YearbertError
from yearbert.fetch import fetch


@pytest.fixture
def server(monkeypatch):
    """A running mock server. Rate limits are off, and a request is retried twice without delay."""
    monkeypatch.setattr("yearbert.fetch.loc.MIN_SEARCH_INTERVAL_SECONDS", 0)
    monkeypatch.setattr("yearbert.fetch.loc.MIN_TEXT_INTERVAL_SECONDS", 0)
    monkeypatch.setattr("yearbert.fetch.american_stories.MIN_REQUEST_INTERVAL_SECONDS", 0)
    monkeypatch.setattr("yearbert.fetch.client.RETRY_DELAYS_SECONDS", (0, 0))
    with MockServer() as server:
        options = {"poll_interval": 0.01}
        threading.Thread(target=server.serve_forever, kwargs=options, daemon=True).start()
        yield server
        server.shutdown()


def read_valid_records(directory):
    """Return the downloaded records, and assert that each is unique, complete and in its year."""
    paths = sorted(directory.glob("*.jsonl"))
    records = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
    assert len({record["id"] for record in records}) == len(records)
    for record in records:
        assert record["text"].endswith("!")
        assert len(record["text"]) == PAGE_TEXT_BYTES
        assert f"of {record['date'][:4]}" in record["text"]
    return records


@pytest.mark.parametrize("source", ["loc", "american-stories"])
def test_years_get_equal_quotas_and_shortfalls_are_reported(server, tmp_path, run_cli, source):
    output_directory = tmp_path / "text"
    arguments = ["fetch", source, "--years", "1850-1853", "--size", "16 kB"]
    arguments += ["-o", output_directory, "--url", server.url]

    exit_status, stdout, _ = run_cli(*arguments, "--json")
    report = json.loads(stdout)
    assert exit_status == 0
    assert list(report["short"]) == ["1852", "1853"]
    assert report["years"] == {"1850": 4000, "1851": 4000, "1852": 200, "1853": 0}
    assert len(read_valid_records(output_directory)) == report["documents"] == 82

    server.requests.clear()
    _, stdout, _ = run_cli(*arguments)
    assert "1852-1853" in stdout
    assert len(server.requests) == 1  # Only 1853, which was not found, is requested again.

    study = Study.prepare(output_directory, tmp_path / "study", keep_repeats=True)
    assert study.info()["documents"] == 82
    assert study.info()["skipped"] == {}
    assert set(study.excerpts()["state"]) == {"Ohio", "Utah"}


def test_loc_sample_spans_all_result_pages_and_has_page_numbers(server, tmp_path):
    fetch("loc", 1850, tmp_path, size=6000, url=server.url)
    records = read_valid_records(tmp_path)
    assert all(record["text"].startswith(f"Page {record['page']} ") for record in records)
    assert {int(record["page"]) // 100 for record in records} == {0, 1, 2}


def test_search_and_text_requests_have_separate_rate_limits(server, tmp_path, monkeypatch):
    search_interval = 0.2
    text_interval = 0.05
    monkeypatch.setattr("yearbert.fetch.loc.MIN_SEARCH_INTERVAL_SECONDS", search_interval)
    monkeypatch.setattr("yearbert.fetch.loc.MIN_TEXT_INTERVAL_SECONDS", text_interval)
    # A fake clock, which only sleeping advances.
    sleep_durations = []
    monkeypatch.setattr("time.sleep", sleep_durations.append)
    monkeypatch.setattr("time.monotonic", lambda: sum(sleep_durations))

    fetch("loc", "1850-1851", tmp_path, size=3000, url=server.url)

    def find_min_interval(*endpoints):
        times = [request.time for request in server.requests if request.endpoint in endpoints]
        return min(later - earlier for earlier, later in pairwise(times))

    assert find_min_interval(SEARCH_ENDPOINT, DETAILS_ENDPOINT) == pytest.approx(search_interval)
    assert find_min_interval(TEXT_ENDPOINT) == pytest.approx(text_interval)


@pytest.mark.parametrize(
    ("source", "options", "expected_state_counts"),
    [
        ("loc", {"states": "Utah"}, {"Utah": 20}),
        ("loc", {"states": ["Utah", "OHIO"]}, {"Utah": 10, "Ohio": 10}),
        ("american-stories", {"states": "utah"}, {"Utah": 20}),
        ("american-stories", {"titles": "Ohio star"}, {"Ohio": 20}),
        ("american-stories", {"titles": "sn12345671"}, {"Utah": 20}),
    ],
)
def test_states_and_titles_filter_the_download(
    server, tmp_path, source, options, expected_state_counts
):
    fetch(source, 1850, tmp_path, size="2KB", url=server.url, **options)
    state_counts = Counter(record["state"] for record in read_valid_records(tmp_path))
    assert state_counts == expected_state_counts
    with pytest.raises(YearbertError, match="other states"):
        fetch(source, 1850, tmp_path, url=server.url)


@pytest.mark.parametrize("fault", ["disconnect", "truncate", 502])
@pytest.mark.parametrize(
    ("source", "endpoint", "record_count"),
    [
        ("loc", SEARCH_ENDPOINT, 5),
        ("loc", TEXT_ENDPOINT, 5),
        ("american-stories", ARCHIVE_ENDPOINT, 200),
    ],
)
def test_transient_error_is_retried(server, tmp_path, source, endpoint, record_count, fault):
    server.faults[endpoint, 1] = fault
    report = fetch(source, 1850, tmp_path, size=PAGE_TEXT_BYTES * record_count, url=server.url)
    assert not report["short"]
    assert len(read_valid_records(tmp_path)) == record_count
    assert not server.faults


@pytest.mark.parametrize("fault", ["challenge", 403, 429])
@pytest.mark.parametrize(
    ("source", "endpoint", "request_number"),
    [
        ("loc", SEARCH_ENDPOINT, 2),
        ("loc", TEXT_ENDPOINT, 7),
        ("american-stories", ARCHIVE_ENDPOINT, 2),
    ],
)
def test_blocked_request_aborts_without_retry_and_the_download_resumes(
    server, tmp_path, source, endpoint, request_number, fault
):
    server.faults[endpoint, request_number] = fault
    with pytest.raises(YearbertError, match="Wait an hour"):
        fetch(source, "1850-1851", tmp_path, size=2000, url=server.url)
    assert server.count_requests(endpoint) == request_number

    with (tmp_path / "1850.jsonl").open("a") as file:
        file.write('{"id": "truncated by a kill", "te')
    fetch(source, "1850-1851", tmp_path, size=2000, url=server.url)
    assert len(read_valid_records(tmp_path)) == 20


def test_year_that_exhausts_its_retries_is_reported_and_requested_next_run(server, tmp_path):
    for request_number in (1, 2, 3):
        server.faults[ARCHIVE_ENDPOINT, request_number] = 503
    first_report = fetch("american-stories", "1850-1851", tmp_path, size=2000, url=server.url)
    second_report = fetch("american-stories", "1850-1851", tmp_path, size=2000, url=server.url)
    assert "status 503" in first_report["short"]["1850"]
    assert not second_report["short"]


@pytest.mark.parametrize(
    ("source", "endpoint"), [("loc", SEARCH_ENDPOINT), ("american-stories", ARCHIVE_ENDPOINT)]
)
def test_year_with_status_404_is_requested_next_run(server, tmp_path, source, endpoint):
    server.faults[endpoint, 1] = 404
    first_report = fetch(source, "1850-1851", tmp_path, size="2kB", url=server.url)
    second_report = fetch(source, "1850-1851", tmp_path, size="2kB", url=server.url)
    assert list(first_report["short"]) == ["1850"]
    assert not second_report["short"]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"source": "times"}, "no source 'times'"),
        ({"size": "300"}, "'300' is not a size"),
        ({"titles": "The Star"}, "'the star' is not an LCCN"),
        ({"states": "OH"}, "spell any state in full"),
    ],
)
def test_invalid_argument_is_reported(server, tmp_path, options, expected_message):
    valid_arguments = {"source": "loc", "years": 1850, "path": tmp_path, "url": server.url}
    with pytest.raises(YearbertError, match=expected_message):
        fetch(**valid_arguments | options)


def test_download_in_the_released_format_resumes(server, tmp_path):
    def format_stored_line(page_number):
        record = {
            "id": f"1_1850-01-02_p1_sn12345670_no_reel_{page_number}",
            "date": "1850-01-02",
            "source": "The ohio Star.",
            "lccn": "sn12345670",
            "state": "Ohio",
            "page": "",
            "text": create_page_text(1850, page_number),
        }
        return json.dumps(record) + "\n"

    stored_state = (
        '{"request": {"source": "american-stories", "states": ["ohio"], "titles": []}, '
        '"exhausted": [1851]}'
    )
    (tmp_path / ".fetch.json").write_text(stored_state)
    (tmp_path / "1850.jsonl").write_text(format_stored_line(0))

    fetch("american-stories", "1850-1851", tmp_path, size=400, states="Ohio", url=server.url)

    assert (tmp_path / "1850.jsonl").read_text() == format_stored_line(0) + format_stored_line(2)
    assert (tmp_path / ".fetch.json").read_text() == stored_state
    assert len(server.requests) == 1
