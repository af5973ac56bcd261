"""The stored form: it round-trips, repeats byte for byte, changes atomically and stays readable."""

import gzip
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.packaging.support import contents, digest, read_json, tokens_of, update_json, write_json
from tests.support.paths import ROOT
from webconstrain import Bundle, PackagingError, package
from webconstrain.bundle.payload import decode_payload, encode_payload

FORMAT_1 = Path(__file__).with_name("format-1")
ABSENT = ...


def read_as_documented(stored):
    """The slow twin of the decoder, written from docs/bundle-format.md."""
    content = gzip.decompress(stored)
    size, count, suffix_size, _ = (int.from_bytes(content[at : at + 4], "little") for at in (4, 8, 12, 16))

    def number(entry, first_plane, width):
        return sum(content[20 + (first_plane + k) * count + entry] << 8 * k for k in range(width))

    tokens, token, at = [b""] * size, b"", 20 + 7 * count
    for entry in range(count):
        length = number(entry, 2, 2)
        token = token[: number(entry, 0, 2)] + content[at : at + length]
        tokens[number(entry, 4, 3)], at = token, at + length
    return tokens, dict(json.loads(content[20 + 7 * count + suffix_size :]))


SIMILAR_TOKENS = st.lists(st.sampled_from([b"a", b"\xff", b"\0", b"b" * 300]), max_size=4).map(b"".join)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(SIMILAR_TOKENS | st.binary(), min_size=1), st.text(), st.sampled_from([0, 300, 70_000]))
def test_a_payload_round_trips(some_tokens, name, padding):
    tokens, control = [b""] * (padding + 1) + some_tokens, {0: name}
    stored, entry = encode_payload(tokens, control)
    assert decode_payload(stored, entry, len(tokens)) == read_as_documented(stored) == (tokens, control)


def test_a_format_1_bundle_still_opens():
    """Never regenerate this fixture: bundles like it are on users' hosts."""
    bundle = Bundle.load(FORMAT_1)
    assert digest(bundle) == "7a777174535d71c5e9d1d7cbc962cb06c7ca641cf1cf65cfba190fce3311fcae"
    assert (bundle.vocab_size, bundle.stop_token_ids, bundle.control_tokens[2]) == (512, [2], "<|im_end|>")


def test_the_example_can_spell_every_byte(model):
    assert {bytes([byte]) for byte in range(256)} <= set(tokens_of(package(model, strict=True)))


def test_output_repeats_in_another_process_and_place(model, tmp_path):
    command = [sys.executable, "-m", "webconstrain", "package", "examples/tiny-model", "-o", tmp_path / "out"]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    assert contents(tmp_path / "out") == package(model).files()


def test_replacing_keeps_other_files_and_the_previous_payload(model, tmp_path):
    output = tmp_path / "out"
    output.mkdir()
    mine = {"notes.txt": b"mine", "vocab-0123456789abcdef.bin": b"only its name is like a payload's"}
    for name, data in mine.items():
        (output / name).write_bytes(data)
    _, second, third = (package(model, output, vocab_size=size) for size in (512, 513, 514))
    assert contents(output) == mine | second.files() | third.files()


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
@pytest.mark.parametrize("failing_rename", [0, 1])
def test_a_failed_write_leaves_the_old_bundle(model, tmp_path, monkeypatch, failure, failing_rename):
    old = package(model, tmp_path / "out")
    replace, renames = Path.replace, iter(range(2))

    def replace_or_fail(path, target):
        if next(renames) == failing_rename:
            raise failure
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises((KeyboardInterrupt, PackagingError)):
        package(model, tmp_path / "out", vocab_size=600)
    assert contents(tmp_path / "out") == old.files()


def test_a_killed_run_leaves_the_old_bundle_and_the_next_one_tidies(model, tmp_path):
    output = tmp_path / "out"
    old = package(model, output)
    script = (
        "import os, pathlib, sys, webconstrain; replace = pathlib.Path.replace\n"
        "pathlib.Path.replace = lambda a, b: os._exit(9) if b.suffix == '.json' else replace(a, b)\n"
        "webconstrain.package(*sys.argv[1:], vocab_size=600)"
    )
    assert subprocess.run([sys.executable, "-c", script, model, output], cwd=ROOT).returncode == 9
    assert Bundle.load(output).files() == old.files()
    package(model, output)
    assert contents(output) == old.files()


def test_writers_at_once_leave_a_whole_bundle(model, tmp_path):
    bundles = [package(model, vocab_size=size) for size in range(512, 520)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda bundle: bundle.save(tmp_path / "out"), bundles * 3))
    assert Bundle.load(tmp_path / "out").files() in [bundle.files() for bundle in bundles]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: data[:50] + bytes([data[50] ^ 1]) + data[51:]]
)
def test_a_damaged_payload_is_refused(tmp_path, damage):
    folder = shutil.copytree(FORMAT_1, tmp_path / "bundle")
    (payload,) = folder.glob("*.bin")
    payload.write_bytes(damage(payload.read_bytes()))
    with pytest.raises(PackagingError) as caught:
        Bundle.load(folder)
    assert caught.value.code == "bundle-damaged"


def manifest_cases():
    """`loadBundle` is tested on the same table."""
    table = read_json(Path(__file__).with_name("manifest-cases.json"))
    for field, case in table.items():
        for verdict in ("opens", "refused"):
            yield from ((field, value, verdict) for value in case.get(verdict, []))
        yield field, ABSENT, "opens" if case.get("optional") else "refused"


@pytest.mark.parametrize(("field", "value", "verdict"), list(manifest_cases()), ids=ascii)
def test_each_field_of_a_manifest(tmp_path, field, value, verdict):
    folder = shutil.copytree(FORMAT_1, tmp_path / "bundle")
    shutil.copy(next(folder.glob("*.bin")), folder / "renamed.bin")
    manifest = read_json(folder / "webconstrain.json")
    *path, last = (int(key) if key.isdigit() else key for key in field.split("."))
    holder = reduce(getitem, path, manifest)
    holder[last] = value
    if value is ABSENT:
        del holder[last]
    write_json(folder / "webconstrain.json", manifest)
    if verdict == "opens":
        Bundle.load(folder).save(tmp_path / "copy")
        assert Bundle.load(tmp_path / "copy").stop_token_ids[0] == 2
    else:
        with pytest.raises(PackagingError) as caught:
            Bundle.load(folder)
        assert (field if path == ["payload"] else field.split(".")[0]) in str(caught.value).replace(
            str(folder), ""
        )


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"format": 2}, "bundle-format"),
        ({"format": "1"}, "not-a-bundle"),
        ({"template": "x"}, "malformed"),
        ({"stop_token_ids": [5], "stop_tokens": [{"id": 5, "text": "#", "source": ""}]}, "bundle-damaged"),
        ({"padding": "x" * 2**20}, "too-large"),
    ],
)
def test_the_code_of_a_bad_manifest(tmp_path, fields, code):
    folder = shutil.copytree(FORMAT_1, tmp_path / "bundle")
    update_json(folder / "webconstrain.json", **fields)
    with pytest.raises(PackagingError) as caught:
        Bundle.load(folder)
    assert caught.value.code == code
