"""A static file server on loopback, with a path prefix. Benchmarks use it too."""

from contextlib import contextmanager, suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

PREFIX = "/~teacher/compilers/"


class Handler(SimpleHTTPRequestHandler):
    def handle(self):
        if self.server.is_online:  # Otherwise the connection closes with no response.
            with suppress(ConnectionError):
                super().handle()

    def translate_path(self, path):
        self.directory = str(self.server.directory)
        return super().translate_path(path.removeprefix(PREFIX)) if path.startswith(PREFIX) else ""

    def log_request(self, code="-", size="-"):
        if code == 200:
            self.server.sent_paths.append(self.translate_path(self.path))

    def log_message(self, *arguments):
        pass


@contextmanager
def serve_directory(directory):
    """Yield a server with a `url` and `sent_paths`. Its `directory` and `is_online` can be set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.directory, server.is_online, server.sent_paths = directory, True, []
        server.url = f"http://127.0.0.1:{server.server_port}{PREFIX}"
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
