"""Starts the server: takes the port, packages the sources, says where they are, and watches them."""

import contextlib
import errno
import json
import signal
import socket
import tempfile
import threading
from pathlib import Path

import uvicorn

from ..errors import PackagingError
from ..terminal import echo_lines
from .access import Access
from .app import create_app
from .served_models import Source
from .watched_bundle import LiveBundle

POLL_SECONDS = 0.3


def run(sources: list[Source], *, host: str, port: int, access: Access, as_json: bool) -> None:
    # The port comes first, so that a busy one is reported before a download.
    with _listen(host, port) as listener, tempfile.TemporaryDirectory(prefix="webconstrain-") as scratch:
        bundles = []
        for source in sources:
            if not source.is_bundle:
                _log(f"Packaging {source.model}")
            bundles.append(LiveBundle(source, Path(scratch, source.name)))
            _log_warnings(bundles[-1])
        config = uvicorn.Config(
            create_app(bundles, access),
            log_level="warning",
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=1,
        )
        stopped = threading.Event()
        watcher = threading.Thread(target=_watch, args=(bundles, stopped), daemon=True)
        # uvicorn raises the signal again after shutdown. As an exception, SIGTERM too clears the scratch.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            watcher.start()
            _announce(bundles, _origin(host, listener), access, as_json)
            uvicorn.Server(config).run([listener])
        stopped.set()
        watcher.join()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PackagingError(
                f"Port {port} on {host} is in use, perhaps by another `webconstrain serve`. "
                "Stop that program, or choose another port with --port (0 takes any free one).",
                code="port-busy",
            ) from error
        raise PackagingError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "--host must be an address of this machine, and a port below 1024 may need privileges.",
            code="cannot-listen",
        ) from error
    # Connections inherit this. Without it, each small response on a kept connection waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _origin(host: str, listener: socket.socket) -> str:
    # WebGPU needs a secure context, which a loopback address is and a wildcard is not.
    host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def _announce(bundles: list[LiveBundle], origin: str, access: Access, as_json: bool) -> None:
    if access.on_network:
        _log("Other machines on the network can read everything that is served.")
    if as_json:
        print(json.dumps({"url": f"{origin}/", "bundles": [b.describe(origin) for b in bundles]}), flush=True)
        return
    lines = ["", f"Playground  {origin}/"]
    for bundle in bundles:
        lines.append(f"Bundle      {origin}{bundle.url}")
        if bundle.source.has_weights():
            library = bundle.source.library() and f"{origin}{bundle.model_url}model.wasm"
            lines.append(f"  model     {origin}{bundle.model_url}")
            lines.append(f"  model_lib {library or 'none; pass --model-lib to run this model'}")
        if bundle.source.onnx_files():
            lines.append(f"  ONNX      {origin}{bundle.model_url}resolve/main/")
    echo_lines([*lines, "Press Ctrl+C to stop."])


def _watch(bundles: list[LiveBundle], stopped: threading.Event) -> None:
    while not stopped.wait(POLL_SECONDS):
        for bundle in bundles:
            if not bundle.poll():
                continue
            if bundle.error:
                _log(f"{bundle.source.name}: {bundle.error}")
                _log("The last good bundle is still being served.")
            else:
                _log(f"{bundle.source.name}: its files changed, and the bundle is up to date.")
                _log_warnings(bundle)


def _log_warnings(bundle: LiveBundle) -> None:
    for warning in bundle.release.warnings:
        _log(f"{bundle.source.name}: warning: {warning}")


def _log(message: str) -> None:
    echo_lines(message.split("\n"), err=True)
