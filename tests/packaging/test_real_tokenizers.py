"""Published tokenizers, against digests of what their own decoders give."""

import shutil
import subprocess
import sys

import pytest

from tests.packaging.support import (
    CONFIG,
    digest,
    read_json,
    refusal,
    tokens_of,
    update_json,
    warning_codes,
    write_json,
)
from tests.support.bundles import TOKENIZERS, bundle_path, tokenizer_folder
from tests.support.paths import ROOT, corpus
from webconstrain import Bundle, package
from webconstrain.model.families import built_in_templates


@pytest.mark.parametrize("name", TOKENIZERS)
def test_every_id_has_its_true_bytes(name):
    bundle = Bundle.load(bundle_path(name))
    assert digest(bundle) == TOKENIZERS[name]["sha256"]
    assert bundle.manifest.strips_leading_space == (name in ("llama2", "mistral-spm", "t5"))
    assert warning_codes(bundle) == []


@pytest.mark.parametrize("name", ["tekken", "mistral-spm", "rwkv"])
def test_a_format_with_its_own_eos_needs_no_options(name):
    bundle = package(tokenizer_folder(name))
    assert bundle.stop_token_ids == TOKENIZERS[name]["stop_token_ids"]
    assert digest(bundle) == TOKENIZERS[name]["sha256"]


@pytest.mark.parametrize(("name", "file"), [("smollm2", "vocab.json"), ("t5", "spiece.model")])
def test_a_models_other_tokenizer_file_gives_the_same(name, file):
    facts = TOKENIZERS[name]
    bundle = package(tokenizer_folder(name) / file, vocab_size=facts["vocab_size"])
    assert (digest(bundle), bundle.stop_token_ids) == (facts["sha256"], facts["stop_token_ids"])


def test_mistrals_own_layout(tmp_path):
    shutil.copy(tokenizer_folder("mistral-spm") / "tokenizer.model", tmp_path / "tokenizer.model.v3")
    write_json(tmp_path / "params.json", {"vocab_size": 32800})
    bundle = package(tmp_path)
    assert (bundle.vocab_size, bundle.control_tokens[5]) == (32800, "[TOOL_CALLS]")
    assert bundle.manifest.template.tool_format == "mistral"


def test_a_rank_file_has_no_stop_token_until_one_is_named():
    folder = tokenizer_folder("llama3-tiktoken")
    error = refusal(folder)
    assert error.code == "no-stop-token"
    assert "128009 '<|eot_id|>'" in str(error)
    assert digest(package(folder, template="llama-3_1")) == TOKENIZERS["llama3-tiktoken"]["sha256"]


def test_smollm2_stops_on_im_end_alone():
    bundle = Bundle.load(bundle_path("smollm2"))
    assert (bundle.stop_token_ids, bundle.control_tokens[0]) == ([2], "<|endoftext|>")


@pytest.mark.parametrize(("name", "most_bytes"), [("gemma3", 1_200_000), ("llama3", 600_000)])
def test_bundles_are_small(name, most_bytes):
    assert sum(map(len, Bundle.load(bundle_path(name)).files().values())) <= most_bytes


def test_packaging_needs_no_extra():
    extras = ["torch", "transformers", "xgrammar", "tokenizers", "tiktoken", "mistral_common", "numpy"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({extras})); import webconstrain\n"
        "for folder in sys.argv[1:]: print(webconstrain.package(folder).vocab_size)"
    )
    folders = [tokenizer_folder(name) for name in ("llama2", "mistral-spm", "tekken")]
    result = subprocess.run(
        [sys.executable, "-c", script, *folders], cwd=ROOT, capture_output=True, text=True
    )
    assert (result.stdout.split(), result.stderr) == (["32000", "32768", "131072"], "")


def test_the_templates_are_mlcs():
    stated = read_json(corpus() / "mlc-stop-templates.json")
    expected = {name: (t["stop_token_ids"], list(filter(None, t["stop_str"]))) for name, t in stated.items()}
    assert {
        name: (t.stop_token_ids, t.stop_str or []) for name, t in built_in_templates().items()
    } == expected


def add_phi3_tokens(folder):
    names = ["endoftext", "assistant", *(f"placeholder{n}" for n in range(1, 5)), "system", "end"]
    names += ["placeholder5", "placeholder6", "user"]
    added = read_json(folder / "tokenizer.json")["added_tokens"]
    added[2]["special"] = False
    added += [{"id": i, "content": f"<|{name}|>", "special": True} for i, name in enumerate(names, 32000)]
    update_json(folder / "tokenizer.json", added_tokens=added)
    update_json(folder / "tokenizer_config.json", eos_token="<|endoftext|>")


@pytest.mark.parametrize(
    ("config", "tokenizer", "size", "stops", "warnings"),
    [
        ("readerlm-chatml", "qwen3", 151936, [151643, 151645], ["stop-token-repaired"]),
        ("qwen3-webllm", "qwen3", 151936, [151643, 151645], []),
        ("llama3", "llama3", 128256, [128001, 128009], []),
        ("phi3", "llama2", 32064, [32000, 32001, 32007], []),
        ("phi35-vision-webllm", "llama2", 32064, [2, 32000, 32001, 32007], []),
        ("llama2-string", "llama2", 32000, [2], []),
        ("wizardlm-32001", "llama2", 32001, [2], ["template-unknown"]),
        ("wizardlm-first", "llama2", 32000, [2], ["template-unknown"]),
        ("vicuna-2023", "llama2", 32000, [2], ["template-unknown"]),
        ("redpajama", "smollm2", 49152, [0], []),
    ],
)
def test_published_configs(tmp_path, config, tokenizer, size, stops, warnings):
    shutil.copy(corpus() / f"mlc-configs/{config}.json", tmp_path / CONFIG)
    shutil.copytree(tokenizer_folder(tokenizer), tmp_path, dirs_exist_ok=True)
    if config.startswith("phi"):
        add_phi3_tokens(tmp_path)
    bundle = package(tmp_path)
    assert (bundle.vocab_size, bundle.stop_token_ids, warning_codes(bundle)) == (size, stops, warnings)
    assert not any(tokens_of(bundle)[TOKENIZERS[tokenizer]["vocab_size"] :])


def test_a_published_embedding_config_is_refused(tmp_path):
    shutil.copy(corpus() / "mlc-configs/bert-android.json", tmp_path / CONFIG)
    assert refusal(tmp_path).code == "embedding-model"
