import json
import shutil
from pathlib import Path

import pytest

from tests.install.projects import project_with
from tests.install.shell import run
from tests.support.paths import ROOT


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as a git repository with nothing built in it, as a user would clone it."""
    folder = tmp_path_factory.mktemp("repository")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")
    for name in names:
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", "--all", cwd=folder)
    run("git", *identity, "commit", "--quiet", "--message=Snapshot", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def tarball(repository, tmp_path_factory):
    home = tmp_path_factory.mktemp("pack")
    run("git", "clone", "--quiet", repository, "clone", cwd=home)
    [packed] = json.loads(run("npm", "pack", "--json", cwd=home / "clone/web"))
    return home / "clone/web" / packed["filename"]


@pytest.fixture(scope="session")
def packed_app(tarball, tmp_path_factory):
    return _app_with(tarball, tmp_path_factory.mktemp("packed"))


@pytest.fixture(scope="session")
def newest(tarball):
    return project_with("newest", tarball)


@pytest.fixture(scope="session")
def oldest(tarball):
    return project_with("oldest", tarball)


@pytest.fixture(scope="session")
def git_app(repository, tmp_path_factory):
    return _app_with(f"git+{repository.as_uri()}", tmp_path_factory.mktemp("git"))


def _app_with(source, home):
    app = shutil.copytree(Path(__file__).with_name("app"), home / "app")
    (app / "package.json").write_text('{"private": true, "type": "module"}')
    run("npm", "install", "--no-audit", source, cwd=app)
    return app
