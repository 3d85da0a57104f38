"""Downloads, against a server of the test's own."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from nidsbench import Download, InputError
from nidsbench.cli.data import app
from nidsbench_datasets.public import NslKdd

FLOWS = b"size,label\n1,benign\n" * 1000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = {"/form": b"\n<!DOCTYPE html><form>", "/other": FLOWS[1:]}.get(self.path, FLOWS)
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if self.path == "/cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def fetch(path):
            url = f"http://127.0.0.1:{server.server_port}{path}"
            download = Download("flows.txt", url, hashlib.sha256(FLOWS).hexdigest())
            monkeypatch.setattr(NslKdd, "downloads", (download,))
            command = ["fetch", "nsl-kdd", "--data", str(tmp_path)]
            return CliRunner().invoke(app, command, catch_exceptions=False).stdout

        yield fetch
        server.shutdown()


def test_a_file_is_saved_once_after_its_terms(fetch, tmp_path):
    assert NslKdd.terms in fetch("/flows")
    assert (tmp_path / "nsl-kdd/flows.txt").read_bytes() == FLOWS
    assert "Already there" in fetch("/gone")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/form", "HTML page"),
        ("/other", "SHA-256"),
        ("/gone", "404"),
        ("/cut", "not be downloaded"),
    ],
)
def test_a_failed_download_leaves_nothing(path, cause, fetch, tmp_path):
    with pytest.raises(InputError, match=cause) as error:
        fetch(path)
    assert NslKdd.homepage in str(error.value)
    assert list((tmp_path / "nsl-kdd").iterdir()) == []


def test_a_users_file_is_not_overwritten(fetch, write):
    mine = write("nsl-kdd/flows.txt", "mine")
    with pytest.raises(InputError, match="other contents"):
        fetch("/flows")
    assert mine.read_text() == "mine"


def test_a_dataset_behind_a_form_says_where_to_go(tmp_path):
    output = CliRunner().invoke(app, ["fetch", "iscx-tor2016", "--data", str(tmp_path)]).stdout
    assert "https://www.unb.ca/cic/datasets/tor.html" in output
    assert str(tmp_path / "iscx-tor2016") in output
