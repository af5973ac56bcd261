"""Projects that have the packed library beside other people's tools, which only the slow tests install."""

import json
import re
import shutil
from pathlib import Path

from tests.install.shell import run
from tests.support.paths import CACHE, ROOT

PINS = {
    "newest": {
        "@huggingface/transformers": "4.3.2",
        "@langchain/core": "1.5.1",
        "@langchain/openai": "1.8.5",
        "@mlc-ai/web-llm": "0.2.86",
        "ai": "7.1.5",
        "ai-6": "npm:ai@6.0.347",
        "ai-7.0": "npm:ai@7.0.0",
        "next": "16.5.3",
        "openai": "7.82.1",
        "react": "19.3.1",
        "react-dom": "19.3.1",
        "vite": "8.4.5",
        "vite-6": "npm:vite@6.4.6",
        "vite-7": "npm:vite@7.3.8",
        "vitest": "4.1.12",
        "webpack": "5.114.5",
        "zod": "4.6.7",
    },
    # The low ends of our peer ranges.
    "oldest": {"@huggingface/transformers": "4.0.0", "ai": "6.0.0", "vitest": "4.1.12", "zod": "4.6.7"},
}


def project_with(pins, tarball):
    """The tools stay installed between runs. npm refuses the tarball if one is outside its peer ranges."""
    folder = (CACHE / "apps" / pins).resolve()
    for stale in ("apps", "node_modules/webconstrain"):
        shutil.rmtree(folder / stale, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    manifest = {"private": True, "type": "module", "dependencies": PINS[pins]}
    (folder / "package.json").write_text(json.dumps(manifest))
    run("npm", "install", "--ignore-scripts", "--no-audit", "--prefer-offline", tarball, cwd=folder)
    return folder


def app_in(project, name, source, files=None):
    """A copy of the folder `source` with further `files`, from which the project's packages resolve."""
    app = project / "apps" / name
    ignored = shutil.ignore_patterns("node_modules", "dist", "package-lock.json")
    shutil.copytree(Path(__file__).parent / source, app, ignore=ignored)
    for path, text in (files or {}).items():
        (app / path).write_text(text)
    return app


def examples(page):
    return re.findall(r"```js\n(.*?)```", (ROOT / page).read_text(), re.S)


def example_file(page, name):
    """The example that starts with a comment that names it."""
    [text] = [text for text in examples(page) if text.startswith(f"// {name}\n")]
    return text
