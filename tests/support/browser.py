"""Starts Chromium and serves folders to it."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from tests.support.chromium import find_chromium
from tests.support.paths import unavailable

FLAGS = [
    "--enable-unsafe-webgpu",
    "--disable-background-networking",
    "--disable-component-update",
    # No page reaches beyond this machine.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def launch_chromium(playwright, flags=FLAGS, full=False):
    path = find_chromium(playwright, full)
    if path is None:
        unavailable("Chromium is not on PATH; install it, or set CHROMIUM")
    return playwright.chromium.launch(executable_path=path, args=flags)


@contextmanager
def serve_app(app):
    """Runs an ASGI app on a free loopback port and yields its origin."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def serve_folders(folders):
    app = FastAPI()
    app.get("/")(lambda: HTMLResponse("<!doctype html><title>test</title>"))
    for prefix, folder in folders.items():
        app.mount(prefix, StaticFiles(directory=folder, check_dir=False, follow_symlink=True))
    return serve_app(app)
