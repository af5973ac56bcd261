"""A stand-in for the hub, which can break off a download half way."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from types import SimpleNamespace
from urllib.parse import urlsplit

WEIGHTS = (".onnx", ".bin")


@contextmanager
def stand_in_hub(context, find_file):
    """Redirects a browser context's https requests, as the hub does to its CDN.

    While `hub.whole` is unset, weights stall half way, and break off once `hub.cut` is set.
    """
    hub = SimpleNamespace(whole=Event(), cut=Event())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            file = find_file(self.path)
            content = file.read_bytes() if file.is_file() else b""
            is_probe = bool(content) and self.headers["range"] == "bytes=0-0"
            self.send_response(206 if is_probe else 200 if content else 404)
            self.send_header("access-control-allow-origin", "*")
            self.send_header("access-control-expose-headers", "*")
            self.send_header("content-length", 1 if is_probe else len(content))
            if is_probe:
                self.send_header("content-range", f"bytes 0-0/{len(content)}")
            self.end_headers()
            if is_probe:
                self.wfile.write(content[:1])
            elif hub.whole.is_set() or file.suffix not in WEIGHTS:
                self.wfile.write(content)
            else:
                self.wfile.write(content[: len(content) // 2])
                hub.cut.wait(60)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:

        def redirect(route):
            location = f"http://127.0.0.1:{server.server_port}{urlsplit(route.request.url).path}"
            route.fulfill(status=302, headers={"location": location, "access-control-allow-origin": "*"})

        context.route("https://**/*", redirect)
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield hub
        finally:
            hub.cut.set()
            server.shutdown()
