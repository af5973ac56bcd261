"""What a build needs of `package`: a check for a stale bundle, quiet reruns, and a hash to pin."""

import gzip
import hashlib
import json

import pytest

from tests.packaging.support import CONFIG, read_json, update_json
from tests.support.paths import ROOT
from webconstrain import Bundle, package

PINNED = ROOT / "tests/packaging/hash-cases.json"


def state(folder):
    """A file that is written again has a new inode or time, even if its bytes are the same."""
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*")}


def test_an_unchanged_rerun_touches_no_file_and_keeps_the_previous_payload(cli, model, tmp_path):
    cli("package", model, "--vocab-size", 640)
    assert json.loads(cli("package", model, "--json").out)["changed"]
    before = state(tmp_path / "bundles")
    assert "is up to date" in cli("package", model).out
    assert state(tmp_path / "bundles") == before
    assert len(list(tmp_path.glob("bundles/tiny-model/vocab-*"))) == 2


def test_a_rerun_mends_a_damaged_payload(model, tmp_path):
    bundle = package(model, tmp_path / "out")
    (tmp_path / "out" / bundle.manifest.payload.name).write_bytes(b"")
    assert bundle.save(tmp_path / "out")
    assert Bundle.load(tmp_path / "out").files() == bundle.files()


def test_check_names_what_is_stale_and_writes_nothing(cli, model, tmp_path):
    def checked(*flags):
        before = state(tmp_path)
        result = cli("package", model, "--check", "--json", *flags)
        assert state(tmp_path) == before
        error = json.loads(result.out).get("error")
        assert (result.code, error and error["code"]) in ((0, None), (1, "bundle-stale"))
        return error["message"] if error else "current"

    (tmp_path / "mine.jinja").write_text("{{ messages }}")
    assert "has no usable bundle" in checked()
    cli("package", model)
    assert checked() == checked("-o", "bundles/tiny-model") == "current"
    assert "chat_template" in checked("--chat-template", "mine.jinja")
    update_json(model / CONFIG, vocab_size=640)
    assert "vocab_size" in checked()


def test_check_passes_over_line_endings_and_compression(cli, model, tmp_path):
    out = tmp_path / "out"
    bundle = package(model, out)
    path = out / bundle.manifest.payload.name
    path.write_bytes(stored := gzip.compress(gzip.decompress(path.read_bytes()), 1))
    manifest = read_json(out / "webconstrain.json")
    manifest["payload"] |= {"sha256": hashlib.sha256(stored).hexdigest(), "size": len(stored)}
    (out / "webconstrain.json").write_text(json.dumps(manifest, indent=2), newline="\r\n")
    assert cli("package", model, "-o", out, "--check").code == 0
    assert Bundle.load(out).hash == bundle.hash


def test_name_sets_the_model_and_the_default_folder(cli, model):
    printed = cli("package", model, "--name", "acme/support").out
    facts = json.loads(cli("inspect", "bundles/support", "--json").out)
    assert (facts["model"], facts["hash"] in printed) == ("acme/support", True)


@pytest.mark.parametrize("case", read_json(PINNED), ids=lambda case: case["name"])
def test_the_hash_is_the_runtimes(case):
    """Never regenerate these: hashes like them are in users' pages."""
    manifest = Bundle.load(ROOT / "tests/packaging/format-1").manifest
    assert manifest.model_validate(manifest.model_dump() | case["fields"]).hash() == case["hash"]
