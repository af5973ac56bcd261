"""Drives the system's Firefox and WebKitGTK with WebDriver's commands. Playwright needs builds of its own."""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx

from tests.support.paths import unavailable
from tests.support.serve import wait_for

# Firefox looks up no name and uses no proxy, so that it reaches only the addresses that a test gives it.
FIREFOX_PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}
CAPABILITIES = {"timeouts": {"implicit": 30_000, "script": 120_000}}
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # WebDriver's key for an element's id
CONTROL, RELEASE = "\ue009", "\ue000"
# Each command's name in Firefox's Marionette protocol, and its path over HTTP.
PATHS = {
    "Navigate": "url",
    "Refresh": "refresh",
    "FindElement": "element",
    "ElementClick": "element/{id}/click",
    "ElementSendKeys": "element/{id}/value",
    "ExecuteScript": "execute/sync",
}


class Browser:
    def __init__(self, send):
        self.send = send

    def open(self, url):
        self.send("Navigate", url=url)

    def reload(self):
        self.send("Refresh")

    def find(self, selector):
        return self.send("FindElement", using="css selector", value=selector)[ELEMENT]

    def click(self, selector):
        self.send("ElementClick", id=self.find(selector))

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self.find(selector), text=text)

    def shortcut(self, selector, key):
        self.type(selector, CONTROL + key + RELEASE)

    def call(self, function, *arguments):
        return self.send("ExecuteScript", script=f"return ({function})(...arguments)", args=arguments)


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or unavailable(
        f"{names[0]} is not on PATH; docs/development.md lists the packages to install"
    )


@contextmanager
def running(line, home):
    """Both browsers start processes of their own, which end with the group."""
    environment = {**os.environ, "HOME": str(home)}
    with subprocess.Popen(line, env=environment, start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def firefox(home):
    lines = [
        f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in FIREFOX_PREFERENCES.items()
    ]
    (home / "user.js").write_text("\n".join(lines))
    port_file = home / "MarionetteActivePort"
    line = [program("firefox-esr", "firefox"), "--headless", "--marionette", "--profile", home]
    with running(line, home):
        port = int(wait_for(lambda: port_file.exists() and port_file.read_text()))
        with socket.create_connection(("127.0.0.1", port), 150) as link, link.makefile("rb") as stream:

            def receive():
                """A message is its length, a colon and JSON."""
                length = b""
                while (byte := stream.read(1)).isdigit():
                    length += byte
                return json.loads(stream.read(int(length)))

            def send(command, **body):
                message = json.dumps([0, 0, f"WebDriver:{command}", body]).encode()
                link.sendall(b"%d:%s" % (len(message), message))
                _, _, error, result = receive()
                assert error is None, error
                return result.get("value")

            receive()
            send("NewSession", **CAPABILITIES)
            yield Browser(send)


@contextmanager
def webkit(home):
    """WebKitGTK has no headless mode, so it gets a display of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    line = [program("xvfb-run"), "--auto-servernum", program("WebKitWebDriver"), f"--port={port}"]
    with (
        running(line, home),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=150, trust_env=False) as client,
    ):

        def is_up():
            with suppress(httpx.ConnectError):
                return client.get("/status").is_success

        def post(path, body):
            response = client.post(path, json=body)
            assert response.is_success, response.text
            return response.json()["value"]

        wait_for(is_up)
        session = "/session/" + post("/session", {"capabilities": {"alwaysMatch": CAPABILITIES}})["sessionId"]
        yield Browser(lambda command, **body: post(f"{session}/{PATHS[command].format(**body)}", body))
        client.delete(session)
