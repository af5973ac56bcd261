"""Places where commands run and can be ended when time is up: a Chromium worker, or a child process."""

import json
import queue
import subprocess
import threading
from typing import Any, Protocol

from playwright.sync_api import Browser

from tests.support.paths import ROOT

PATIENCE_SECONDS = 300.0

_START_WORKER = """(url) => {
    const worker = new Worker(url, { type: "module" });
    const failed = new Promise((resolve) => {
        worker.onerror = (event) => resolve({ error: `${event.message}` });
    });
    globalThis.send = (request, seconds) => new Promise((resolve) => {
        const timer = setTimeout(() => resolve("null"), 1000 * seconds);
        const finish = (reply) => { clearTimeout(timer); resolve(JSON.stringify(reply)); };
        worker.onmessage = ({ data }) => finish(data);
        failed.then(finish);
        worker.postMessage(JSON.parse(request));
    });
}"""


class CommandError(Exception):
    """A command threw, or its process ended."""


class Host(Protocol):
    def call(self, command: str, argument: Any = None, seconds: float = PATIENCE_SECONDS) -> Any:
        """Raises TimeoutError after `seconds`. The host is then fit only to be closed."""

    def heap_bytes(self) -> int:
        """JavaScript objects and array buffers that outlive a garbage collection."""

    def close(self) -> None: ...


class WorkerHost:
    """A new browser context, so it shares no HTTP cache and no compiled code with earlier ones."""

    def __init__(self, browser: Browser, origin: str) -> None:
        self._context = browser.new_context()
        self._page = self._context.new_page()
        self._origin = origin
        self.reload()

    def reload(self) -> None:
        """A new page and a new worker, with the same storage."""
        self._page.goto(self._origin)
        self._page.evaluate(_START_WORKER, f"{self._origin}/bench/dist/browser/worker.js")

    def call(self, command: str, argument: Any = None, seconds: float = PATIENCE_SECONDS) -> Any:
        request = json.dumps({"command": command, "argument": argument})
        reply = self._page.evaluate("([request, seconds]) => send(request, seconds)", [request, seconds])
        return _unwrap(command, json.loads(reply))

    def heap_bytes(self) -> int:
        return self._page.evaluate("async () => (await performance.measureUserAgentSpecificMemory()).bytes")

    def close(self) -> None:
        self._context.close()


class ProcessHost:
    """A process that answers each line of JSON with one."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, encoding="utf-8")
        self._replies: queue.Queue[dict[str, Any]] = queue.Queue()
        threading.Thread(target=self._read_replies, daemon=True).start()

    def _read_replies(self) -> None:
        for line in self._process.stdout:
            self._replies.put(json.loads(line))
        self._replies.put({"error": "the process ended"})

    def call(self, command: str, argument: Any = None, seconds: float = PATIENCE_SECONDS) -> Any:
        print(json.dumps({"command": command, "argument": argument}), file=self._process.stdin, flush=True)
        try:
            return _unwrap(command, self._replies.get(timeout=seconds))
        except queue.Empty:
            raise TimeoutError(command) from None

    def heap_bytes(self) -> int:
        return self.call("nodeHeapBytes")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


def _unwrap(command: str, reply: dict[str, Any] | None) -> Any:
    if reply is None:
        raise TimeoutError(command)
    if "error" in reply:
        raise CommandError(f"{command}: {reply['error']}")
    return reply["value"]
