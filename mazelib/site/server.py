"""A static file server for the built site, on Tornado."""

import asyncio
import errno
import os
import socket
import threading
from pathlib import Path
from typing import Self

import psutil
from tornado import httpserver, netutil, web

DEFAULT_PORT = 8000
# Browsers refuse modules and WebAssembly of any other type, and some systems' MIME tables are wrong.
CONTENT_TYPES = {".js": "text/javascript", ".wasm": "application/wasm"}


class _FileHandler(web.StaticFileHandler):
    def validate_absolute_path(self, root: str, absolute_path: str) -> str | None:
        """Select the precompressed NAME.gz for a script or WebAssembly module, if the client accepts it."""
        if (
            Path(absolute_path).suffix in CONTENT_TYPES
            and "gzip" in self.request.headers.get("Accept-Encoding", "")
            and os.path.isfile(f"{absolute_path}.gz")
        ):
            absolute_path += ".gz"
            self.set_header("Content-Encoding", "gzip")
        return super().validate_absolute_path(root, absolute_path)

    def get_content_type(self) -> str:
        return CONTENT_TYPES.get(Path(self.path).suffix) or super().get_content_type()

    def compute_etag(self) -> str:
        """Tornado's own ETag is cached for the life of the process, so it would hide a rebuild."""
        status = Path(self.absolute_path or "").stat()
        return f'W/"{status.st_mtime_ns:x}-{status.st_size:x}"'

    def set_extra_headers(self, path: str) -> None:
        self.set_header("Cache-Control", "no-cache")  # store, but revalidate before every use


class _GzipEncoding(web.GZipContentEncoding):
    CONTENT_TYPES = web.GZipContentEncoding.CONTENT_TYPES | {"application/wasm"}


class StaticServer:
    """Serves `directory` with gzip and revalidation. The constructor binds the port, and never shares one.

    With `port=None` it binds `DEFAULT_PORT`, or any free port if that is in use.
    """

    def __init__(self, directory: Path, host: str = "127.0.0.1", port: int | None = None) -> None:
        self.directory = directory
        try:
            self._sockets = netutil.bind_sockets(DEFAULT_PORT if port is None else port, host)
        except OSError as error:
            # Windows reports a reserved or exclusively bound port as EACCES.
            if port is not None or error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
            self._sockets = netutil.bind_sockets(0, host)
        self.port: int = self._sockets[0].getsockname()[1]
        self._shutdown_requested = threading.Event()
        self._serving = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        """Stop `serve_forever`, if another thread is running it, and release the port."""
        self._shutdown_requested.set()
        with self._serving:
            for listener in self._sockets:
                listener.close()

    def serve_forever(self) -> None:
        """Handle requests until Ctrl-C, or until the `with` block ends."""
        with self._serving:
            if not self._shutdown_requested.is_set():
                asyncio.run(self._serve())

    async def _serve(self) -> None:
        options = {"path": str(self.directory), "default_filename": "index.html"}
        application = web.Application(
            [("/(.*)", _FileHandler, options)], transforms=[_GzipEncoding], log_function=lambda handler: None
        )
        server = httpserver.HTTPServer(application)
        server.add_sockets(self._sockets)
        try:
            while not self._shutdown_requested.is_set():
                await asyncio.sleep(0.1)
        finally:
            server.stop()
            await server.close_all_connections()


def get_urls(host: str, port: int) -> list[str]:
    """The URLs of a server bound to `host`. For 0.0.0.0, one for each IPv4 address of this machine."""
    hosts = [f"[{host}]" if ":" in host else host]
    if host == "0.0.0.0":
        interfaces = psutil.net_if_addrs().values()
        hosts = [
            entry.address for entries in interfaces for entry in entries if entry.family == socket.AF_INET
        ]
    return [f"http://{name}:{port}/" for name in hosts]
