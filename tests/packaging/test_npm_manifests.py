import json

from tests.support.paths import ROOT, WEB


def test_the_two_manifests_describe_one_package():
    """npm installs from git only what the repository's root describes."""
    root = json.loads((ROOT / "package.json").read_text().replace("web/dist", "dist"))
    web = json.loads((WEB / "package.json").read_text())
    del root["scripts"]
    assert root == {key: web.get(key) for key in root}
    assert f'version = "{root["version"]}"' in (ROOT / "pyproject.toml").read_text()
