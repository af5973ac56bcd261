"""Builds examples/vite against the built package, and uses it."""

import json
import os
import shutil
import subprocess

import pytest
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from playwright.sync_api import expect

from tests.support.browser import serve_app
from tests.support.paths import ROOT, WEB


@pytest.mark.slow
def test_the_example_builds_and_extracts_a_person(page, models, tmp_path):
    models.provide("tiny")
    app = tmp_path / "app"
    shutil.copytree(ROOT / "examples/vite", app, ignore=shutil.ignore_patterns("node_modules", "dist"))
    manifest = json.loads((app / "package.json").read_text())
    for name in manifest["dependencies"] | manifest["devDependencies"]:
        link = app / "node_modules" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(WEB if name == "webconstrain" else WEB / "node_modules" / name)

    server = FastAPI()
    server.mount("/model", StaticFiles(directory=models.folder / "tiny", follow_symlink=True))
    server.mount("/", StaticFiles(directory=app / "dist", html=True, check_dir=False))
    with serve_app(server) as origin:
        files = {"model": f"{origin}/model/", "model_lib": "/model/resolve/main/model.wasm"}
        config = {"model_list": [{"model_id": "SmolLM2-135M-Instruct-q0f32-MLC", **files}]}
        environment = os.environ | {"VITE_APP_CONFIG": json.dumps(config)}
        build = ["node", "node_modules/vite/bin/vite.js", "build"]
        subprocess.run(build, cwd=app, env=environment, check=True, timeout=120)

        page.goto(origin)
        status = page.get_by_role("status")
        expect(status).to_have_text("Ready.", timeout=90_000)
        page.get_by_role("button").click()
        expect(status).to_have_text("Done.", timeout=90_000)
        person = json.loads(page.locator("pre").inner_text())
    assert list(person) == ["name", "age", "city"]
    assert 0 <= person["age"] <= 120
