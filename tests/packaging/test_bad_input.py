"""Whatever is wrong gets one message that names it, a failing exit and no bundle."""

import codecs
import os
import shutil

import pytest

from tests.packaging.support import CONFIG, contents, read_json, refusal, update_json, write_json
from tests.support.bundles import tokenizer_folder
from webconstrain import Bundle, PackagingError, package
from webconstrain.limits import MAX_FILE_BYTES, MAX_TOKEN_BYTES, MAX_VOCAB_SIZE

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
JSON_FILES = [CONFIG, "tokenizer.json", "tokenizer_config.json"]
BESIDE = ["config.json", "generation_config.json", "added_tokens.json", "special_tokens_map.json"]
TOKENIZER_FILES = ["tokenizer.model", "tekken.json", "vocab.json", "a.tiktoken", "rwkv_vocab.txt"]


@pytest.fixture
def fails(cli, tmp_path):
    def check(arguments, *phrases):
        result = cli("package", *arguments, "-o", tmp_path / "out")
        assert (result.code, result.out, result.err.count("error:")) == (1, "", 1)
        assert [phrase for phrase in phrases if phrase not in result.err] == [], result.err
        assert not (tmp_path / "out").exists()

    return check


@pytest.mark.parametrize("name", JSON_FILES + BESIDE + TOKENIZER_FILES)
def test_a_git_lfs_pointer(fails, model, name):
    if name in TOKENIZER_FILES:
        (model / "tokenizer.json").unlink()
    (model / name).write_text(LFS_POINTER)
    fails([model], name, "git lfs pull")


@pytest.mark.parametrize("name", JSON_FILES)
@pytest.mark.parametrize("share", [0, 0.3, 0.5, 0.9])
def test_truncated_json(fails, model, name, share):
    data = (model / name).read_bytes()
    (model / name).write_bytes(data[: int(len(data) * share)])
    fails([model], name, "truncated")


@pytest.mark.parametrize("name", [*TOKENIZER_FILES, "tokenizer_model", "tokenizer.json"])
@pytest.mark.parametrize(
    "data", [b"", b"<!doctype html><h1>404</h1>\n", b"[]", b"{}", bytes(range(255, 0, -1))]
)
def test_another_kind_of_file(fails, model, name, data):
    (model / "tokenizer.json").unlink()
    (model / name).write_bytes(data)
    fails([model], name)


def test_a_sentencepiece_model_is_refused_wherever_it_is_cut(tmp_path):
    whole = (tokenizer_folder("t5") / "spiece.model").read_bytes()
    for length in range(2000, 2040):
        (tmp_path / "spiece.model").write_bytes(whole[:length])
        assert refusal(tmp_path).code == "malformed"


def test_a_name_that_no_path_can_have(fails, cli, model):
    fails([model, "--template", "x" * 300], "neither a template's name nor a file")
    assert "is not a bundle" in cli("inspect", "x" * 300).err


@pytest.mark.parametrize("path", ["out\0put", "~\0/out", "out\ud800", 7, b"out"])
def test_a_path_that_the_system_would_not_take(model, path):
    calls = {
        "unwritable": [lambda: package(model, path), lambda: package(model).save(path)],
        "not-a-bundle": [lambda: Bundle.load(path)],
        "template-unknown": [lambda: package(model, template=path)],
        "not-found": [lambda: package(model, chat_template=path)],
    }
    for code, each in calls.items():
        for call in each:
            with pytest.raises(PackagingError) as caught:
                call()
            assert caught.value.code == (code if isinstance(path, str) else "bad-option")
    assert refusal(path).code == ("not-found" if isinstance(path, str) else "unknown-tokenizer")


@pytest.mark.parametrize("option", ["name", "revision"])
@pytest.mark.parametrize("value", ["a\0b", 7])
def test_an_option_that_is_no_text(model, option, value):
    error = refusal(model, **{option: value})
    assert (error.code, repr(value) in str(error)) == ("bad-option", True)


def test_a_models_file_is_not_taken_for_a_damaged_bundle(cli, model):
    assert "is not a bundle" in cli("inspect", model / "tokenizer.json").err


def test_a_tilde_is_the_home_folder_in_every_path(cli, model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.toml").write_text("stop_token_ids = [2]")
    assert cli("package", f"~/{model.name}", "--template=~/mine.toml", "--output=~/out").code == 0
    assert (tmp_path / "out/webconstrain.json").exists()
    assert cli("inspect", "~/out").code == 0


def test_a_truncated_sentencepiece_model(fails, tmp_path):
    whole = (tokenizer_folder("mistral-spm") / "tokenizer.model").read_bytes()
    (tmp_path / "tokenizer.model").write_bytes(whole[: len(whole) // 2])
    fails([tmp_path], "tokenizer.model", "whole SentencePiece model")


@pytest.mark.parametrize(
    ("fields", "phrase"),
    [
        ({"vocab_size": 0}, "vocab_size"),
        ({"vocab_size": 300}, "larger than the model"),
        ({"vocab_size": MAX_VOCAB_SIZE + 1}, "limit"),
        ({"conv_template": 7}, "`conv_template`: Input should be an object"),
        ({"conv_template": {"roles": 7}}, "`conv_template.roles`: Input should be an object"),
        ({"conv_template": {"stop_token_ids": ["two"]}}, "conv_template.stop_token_ids"),
    ],
)
def test_a_bad_field(fails, model, fields, phrase):
    update_json(model / CONFIG, **fields)
    fails([model], CONFIG, phrase)


@pytest.mark.parametrize(
    ("entry", "phrase"),
    [
        ({"new": 10**12}, "limit"),
        ({"n" * (MAX_TOKEN_BYTES + 1): 485}, "limit"),
        ({"new": -1}, "negative"),
        ({"new": 5}, "to both"),
    ],
)
def test_a_bad_token(fails, model, entry, phrase):
    inner = read_json(model / "tokenizer.json")["model"]
    update_json(model / "tokenizer.json", model=inner | {"vocab": inner["vocab"] | entry}, added_tokens=[])
    fails([model, "--stop-token", "2"], phrase)


def test_a_file_past_the_limit(fails, model):
    os.truncate(model / "tokenizer.json", MAX_FILE_BYTES + 1)
    fails([model], "tokenizer.json", "limit")


def test_what_is_missing_or_unclear(fails, model):
    fails([model / "missing"], "no folder or file")
    fails([model, "--revision", "main"], "--revision")
    fails([model, "--vocab-size", "0"], "--vocab-size")
    (model / "tokenizer.json").unlink()
    fails([model], "no tokenizer file")
    for name in ("a.model", "b.model"):
        (model / name).touch()
    fails([model], "a.model, b.model")


def test_an_unwritable_folder(cli, model, tmp_path):
    (tmp_path / "file").write_text("mine")
    for output in (tmp_path / "file", tmp_path / "file/below"):
        result = cli("package", model, "-o", output)
        assert (result.code, f"Cannot write the bundle to {output}" in result.err) == (1, True)
    assert (tmp_path / "file").read_text() == "mine"


def test_windows_files_under_an_accented_path(cli, model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "mes modèles 模型" / model.name)
    for path in folder.glob("*.json"):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("package", folder, "-o", tmp_path / "où ça").code == 0
    assert contents(tmp_path / "où ça") == package(model).files()


def test_a_models_code_is_never_run(model):
    witness = model / "ran"
    (model / "custom.py").write_text(f"open({str(witness)!r}, 'w')")
    auto_map = {"AutoTokenizer": ["custom.Custom", "custom.Custom"]}
    update_json(model / "tokenizer_config.json", tokenizer_class="Custom", auto_map=auto_map)
    write_json(model / "config.json", {"auto_map": {"AutoConfig": "custom.Custom"}})
    assert package(model, verify=True).verified
    assert not witness.exists()


def test_an_unknown_object():
    class Broken:
        tokenizer = property(lambda self: Broken())

        def get_tokenizer(self):
            raise RuntimeError("not ready")

    for unknown in (None, 7, {"a": 0}, Broken, Broken()):
        error = refusal(unknown)
        assert (error.code, type(unknown).__name__ in str(error)) == ("unknown-tokenizer", True)
