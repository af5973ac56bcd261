"""The commands, as a person and a script see them."""

import json
import shutil
import subprocess
import sys
from importlib.metadata import version

from tests.packaging.support import CONFIG, contents, read_json, update_json
from tests.support.paths import ROOT
from webconstrain import package


def test_package_writes_to_bundles_and_summarises(cli, model, tmp_path):
    result = cli("package", model)
    assert (result.code, result.err) == (0, "")
    for phrase in ("512 ids", "byte_level", f"2 '<|im_end|>', from {CONFIG}: conv_template.stop_token_ids"):
        assert phrase in result.out
    assert "0 '<|endoftext|>'" in cli("inspect", tmp_path / "bundles/tiny-model/webconstrain.json").out


def test_the_default_folder_is_replaced_only_by_the_same_model(cli, model, tmp_path):
    def size_after(*arguments):
        code = cli("package", *arguments).code
        return code, read_json(folder / "webconstrain.json")["vocab_size"]

    folder = tmp_path / "bundles/tiny-model"
    other = shutil.copytree(model, tmp_path / "run-2/tiny-model")
    assert size_after(model) == size_after(other) == (0, 512)
    update_json(other / CONFIG, vocab_size=640)
    before = contents(folder)
    error = json.loads(cli("package", other, "--json").out)["error"]
    assert (error["code"], "-o bundles/tiny-model" in error["message"]) == ("bundle-exists", True)
    assert contents(folder) == before

    update_json(model / CONFIG, vocab_size=576)
    assert size_after("tiny-model/tokenizer.json") == (0, 576)
    assert size_after(other, "-o", folder) == (0, 640)
    assert size_after(model) == (1, 640)
    assert size_after(other, "--vocab-size", 704) == (0, 704)

    package(model, folder)
    assert size_after(other) == (1, 576)


def test_json_is_alone_on_stdout(cli, model):
    result = cli("package", model, "-o", "out", "--json", "--stop-token", "0", "--stop-token", "#")
    packaged = json.loads(result.out)
    assert (packaged["path"], packaged["stop_token_ids"]) == ("out", [0, 5])
    assert "warning [stop-token-ordinary]" in result.err
    assert json.loads(cli("inspect", "out", "--json").out).items() <= packaged.items()

    failed = cli("inspect", model, "--json")
    assert (failed.code, json.loads(failed.out)["error"]["code"]) == (1, "not-a-bundle")


def test_inspect_explains_a_token(cli, model):
    cli("package", model, "-o", "out")

    def token(argument):
        facts = json.loads(cli("inspect", "out", "--json", "--token", argument).out)
        return facts.get("error", {}).get("code") or (facts["id"], facts["kind"], facts["hex"])

    assert token("#") == token("5") == (5, "text", "23")
    assert token("<|im_end|>") == (2, "stop", "")
    assert token("0") == (0, "control", "")
    assert token("511") == (511, "unused", "")
    assert token("\udca1")[1:] == ("text", "a1")
    assert (token("512"), token("-1"), token("not one")) == ("token-range", "token-range", "token-unknown")
    assert "part of a character" in cli("inspect", "out", "--token", "\udca1").out


def test_a_files_text_cannot_drive_the_terminal(cli, model):
    update_json(
        model / "tokenizer_config.json", added_tokens_decoder={489: {"content": "\x1b[2J", "special": True}}
    )
    folder = model.rename(model.with_name("\x1b[31m"))
    shown = cli("package", folder, "-o", "out", "--stop-token", "489").out + cli("inspect", "out").out
    assert ("\x1b" in shown, r"\x1b[2J" in shown) == (False, True)


def test_help_and_version(cli):
    assert cli("--version").out == f"webconstrain {version('webconstrain')}\n"
    assert all(command in cli("--help").out for command in ("package", "inspect", "serve"))
    assert "--stop-token ID|TEXT" in cli("package", "-h").out


def test_starting_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "webconstrain", "--help"]
    lines = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert imported & {"typer", "pydantic", "fastapi", "huggingface_hub", "sentencepiece", "torch"} == {
        "typer"
    }
