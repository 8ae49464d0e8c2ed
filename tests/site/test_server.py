import gzip
import http.client
import socket
import threading

import pytest

from mazelib.site import server
from mazelib.site.server import StaticServer, get_urls


@pytest.fixture
def fetch(tmp_path):
    """Serve `tmp_path`, and return a function that GETs a path and returns the response and its body."""
    with StaticServer(tmp_path, port=0) as static_server:
        threading.Thread(target=static_server.serve_forever, daemon=True).start()

        def fetch_path(path, headers=()):
            connection = http.client.HTTPConnection("127.0.0.1", static_server.port, timeout=60)
            connection.request("GET", path, headers=dict(headers))
            with connection.getresponse() as response:
                body = response.read()
            connection.close()
            return response, body

        yield fetch_path


@pytest.mark.parametrize(
    ("name", "content_type"),
    [("a.wasm", "application/wasm"), ("a.js", "text/javascript"), ("a.html", "text/html")],
)
def test_response_is_gzipped_only_on_request(fetch, tmp_path, name, content_type):
    content = b"0123456789" * 20_000
    (tmp_path / name).write_bytes(content)
    response, body = fetch(f"/{name}", {"Accept-Encoding": "gzip"})
    assert response.headers["Content-Type"] == content_type
    assert len(body) < len(content) / 10 and gzip.decompress(body) == content
    assert fetch(f"/{name}")[1] == content


def test_precompressed_file_is_sent_unchanged_only_on_request(fetch, tmp_path):
    content = b"0123456789" * 20_000
    (tmp_path / "a.wasm").write_bytes(content)
    (tmp_path / "a.wasm.gz").write_bytes(compressed := gzip.compress(content, compresslevel=1))
    response, body = fetch("/a.wasm", {"Accept-Encoding": "gzip"})
    assert body == compressed
    headers = [response.headers[name] for name in ("Content-Type", "Content-Encoding", "Vary")]
    assert headers == ["application/wasm", "gzip", "Accept-Encoding"]
    assert fetch("/a.wasm")[1] == content


@pytest.mark.parametrize("path", ["/", "/index.html?v=1"])
def test_revalidation_detects_rebuilt_file(fetch, tmp_path, path):
    (tmp_path / "index.html").write_text("old")
    response, _ = fetch(path)
    assert response.headers["Cache-Control"] == "no-cache"
    validators = {
        "If-None-Match": response.headers["ETag"],
        "If-Modified-Since": response.headers["Last-Modified"],
    }
    assert fetch(path, validators)[0].status == 304
    (tmp_path / "index.html").write_text("rebuilt")
    assert fetch(path, validators)[1] == b"rebuilt"


def test_missing_file_returns_404(fetch):
    assert fetch("/missing.html")[0].status == 404


def test_default_port_in_use_falls_back_to_free_port(tmp_path, monkeypatch):
    with StaticServer(tmp_path, port=0) as first:
        monkeypatch.setattr(server, "DEFAULT_PORT", first.port)
        with StaticServer(tmp_path) as second:
            assert second.port != first.port


def test_socket_does_not_reuse_address_on_windows(tmp_path, monkeypatch):
    """On Windows, SO_REUSEADDR lets a socket bind a port on which another one is listening."""
    with monkeypatch.context() as patch:
        patch.setattr("os.name", "nt")
        static_server = StaticServer(tmp_path, port=0)
    with static_server:
        (listener,) = static_server._sockets
        assert listener.getsockname()[0] == "127.0.0.1"
        assert not listener.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)


def test_get_urls_expands_wildcard_host():
    assert get_urls("127.0.0.1", 8000) == ["http://127.0.0.1:8000/"]
    assert get_urls("::1", 8000) == ["http://[::1]:8000/"]
    urls = get_urls("0.0.0.0", 8000)
    assert "http://127.0.0.1:8000/" in urls and "http://0.0.0.0:8000/" not in urls
