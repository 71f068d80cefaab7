"""A web server on loopback that serves bytes, or misbehaves to order."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.headers.append(self.headers)
        page = self.server.pages.get(self.path)
        with suppress(OSError):
            if callable(page):
                page(self)
            elif page is None:
                self.reply(404)
            elif self.headers["If-None-Match"] == (tag := f'"{hashlib.sha1(page).hexdigest()}"'):
                self.reply(304)
            else:
                self.reply(200, page, ETag=tag)

    def reply(self, status, body=b"", **headers):
        self.server.statuses.append(status)
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class WebServer(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.pages, self.requests, self.headers, self.statuses = {}, [], [], []
        self.closing = threading.Event()

    def serve(self, path, page):
        self.pages[path] = page
        return self.url + path

    def gate(self, path, body):
        """A URL that answers only once the returned event is set."""
        opened = threading.Event()

        def page(handler):
            while not opened.wait(0.05) and not self.closing.is_set():
                pass
            handler.reply(200, body)

        return self.serve(path, page), opened

    def handle_error(self, *_):
        pass

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
