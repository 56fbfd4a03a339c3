"""The explorer's HTTP API."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from yearbert.explorer.queries import QUERIES, Query

TIMEOUT_SECONDS = 120


@pytest.fixture
def client(server_url):
    with httpx2.Client(base_url=server_url, timeout=TIMEOUT_SECONDS, trust_env=False) as client:
        yield client


def test_drift_rows_equal_those_of_the_python_api(client, trained_study):
    rows = client.get("/api/drift", params={"term": "wire"}).json()["rows"]
    assert rows == trained_study.drift("wire").to_json()


def test_suggestions_ignore_letter_case(client):
    assert client.get("/api/suggestions", params={"start": "Wi"}).json() == ["wire"]


def test_user_error_is_returned_as_json(client):
    assert "Close spellings: wire" in client.get("/api/senses?term=wirre").json()["error"]


def test_passages_are_split_at_the_term(client):
    passage, *_ = client.get("/api/passages?term=Iron-Road").json()["rows"]
    assert passage["marked"][1] == "iron road"
    assert "".join(passage["marked"]) == passage["text"]


def test_csv_download_escapes_spreadsheet_formulas(client):
    assert "'=Star" in client.get("/api/passages.csv?term=wire").text


def test_untrusted_host_header_and_cross_site_request_are_rejected(client):
    assert client.get("/api/study", headers={"Host": "elsewhere.example"}).status_code == 400
    assert client.get("/api/study", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


@pytest.mark.parametrize(
    "path", ["/study.json", "/%2e%2e/server.py", "/..%2f__init__.py", "/docs", "/openapi.json"]
)
def test_paths_outside_the_page_are_not_served(client, path):
    assert client.get(path).status_code == 404


def test_slow_query_does_not_block_another(client, monkeypatch):
    has_started = threading.Event()
    may_finish = threading.Event()

    def run_slow_query(study, parameters):
        has_started.set()
        assert may_finish.wait(TIMEOUT_SECONDS)
        return study.passages("horse")

    monkeypatch.setitem(QUERIES, "slow", Query(run_slow_query))
    with ThreadPoolExecutor() as pool:
        slow_response = pool.submit(client.get, "/api/slow")
        assert has_started.wait(TIMEOUT_SECONDS)
        assert client.get("/api/passages?term=fence").json()["rows"]
        assert not slow_response.done()
        may_finish.set()
        assert slow_response.result().json()["rows"]
