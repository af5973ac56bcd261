"""A link in a model's folder brings no other file of the machine into a bundle."""

import json

import pytest

from tests.packaging.support import contents, refusal
from webconstrain import package

TEMPLATE = "{{ messages }}private"
CONFIG_WITH_TEMPLATE = json.dumps({"chat_template": TEMPLATE})


def link(path, target, text):
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(text)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize("place", ["../elsewhere", ".git"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("chat_template.jinja", TEMPLATE),
        ("additional_chat_templates/rag.jinja", TEMPLATE),
        ("chat_template.json", CONFIG_WITH_TEMPLATE),
        ("tokenizer_config.json", CONFIG_WITH_TEMPLATE),
        ("special_tokens_map.json", '{"bos_token": "private"}'),
        ("added_tokens.json", '{"private": 489}'),
    ],
)
def test_a_file_that_a_bundle_quotes(model, place, name, text):
    link(model / name, model / place / name, text)
    error = refusal(model)
    assert (error.code, name in str(error)) == ("link-outside", True)


def test_a_linked_folder_of_templates(model, tmp_path):
    (tmp_path / "rag.jinja").write_text(TEMPLATE)
    (model / "additional_chat_templates").symlink_to(tmp_path)
    assert refusal(model).code == "link-outside"


def test_a_tokenizer_may_be_only_another_folders_tokenizer(model, tmp_path):
    expected, text = package(model).files(), (model / "tokenizer.json").read_text()
    link(model / "tokenizer.json", tmp_path / "base/tokenizer.json", text)
    assert package(model).files() == expected
    link(model / "tokenizer.json", tmp_path / "notes.json", text)
    assert refusal(model).code == "link-outside"


def test_links_that_stay_inside_and_files_that_the_user_names(model, tmp_path):
    link(model / "chat_template.jinja", model / "templates/v2.jinja", TEMPLATE)
    (tmp_path / "latest").symlink_to(model)
    link(tmp_path / "mine.jinja", tmp_path / "other/mine.jinja", TEMPLATE)
    (model / "mlc-chat-config.json").unlink()
    for options in ({}, {"chat_template": tmp_path / "mine.jinja"}):
        assert package(tmp_path / "latest", **options).manifest.chat_template.templates["default"] == TEMPLATE


@pytest.mark.parametrize("subfolder", ["", "onnx"])
@pytest.mark.parametrize("blobs", ["models--a--b/blobs", "blobs/c0"])
def test_the_hubs_cache(model, tmp_path, subfolder, blobs):
    snapshot = tmp_path / ".cache/models--a--b/snapshots/c0de" / subfolder
    for number, (name, data) in enumerate(contents(model).items()):
        link(snapshot / name, tmp_path / ".cache" / blobs / str(number), data.decode())
    assert package(snapshot).manifest.payload == package(model).manifest.payload
