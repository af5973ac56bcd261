"""Live tokenizers of the library versions that cannot be installed beside transformers 5."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.bundles import TOKENIZERS, tokenizer_folder
from tests.support.paths import CACHE, ROOT

pytestmark = pytest.mark.slow

TRANSFORMERS_4 = ["transformers==4.57.6", "tokenizers==0.22.2", "huggingface_hub==0.36.2"]
TRANSFORMERS_4_LOADERS = [
    ("smollm2", "transformers.AutoTokenizer.from_pretrained(folder)"),
    ("smollm2", "transformers.AutoTokenizer.from_pretrained(folder, use_fast=False)"),
    ("t5", "transformers.AutoTokenizer.from_pretrained(folder, use_fast=False)"),
    ("llama2", "transformers.AutoTokenizer.from_pretrained(folder)"),
    ("mistral-spm", "transformers.LlamaTokenizer.from_pretrained(folder)"),
    ("tekken", "transformers.MistralCommonTokenizer.from_pretrained(folder)"),
]
TOKENIZERS_1_LOADERS = [
    ("smollm2", "tokenizers.Tokenizer.from_file(folder + '/tokenizer.json')"),
    ("t5", "tokenizers.Tokenizer.from_file(folder + '/tokenizer.json')"),
    ("llama2", "tokenizers.Tokenizer.from_file(folder + '/tokenizer.json').compile()"),
]


def installed_apart(requirements):
    folder = CACHE / "libraries" / requirements[0].replace("==", "-")
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            target = Path(scratch, "site")
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
            subprocess.run([*pip, "--target", target, *requirements], check=True, timeout=300)
            target.rename(folder)
    return folder


@pytest.mark.parametrize(
    ("requirements", "loaders"),
    [(TRANSFORMERS_4, TRANSFORMERS_4_LOADERS), (["tokenizers==1.0.0"], TOKENIZERS_1_LOADERS)],
    ids=["transformers-4", "tokenizers-1"],
)
def test_the_same_as_its_files(requirements, loaders):
    library, version = requirements[0].split("==")
    lines = [
        f"import {library}; print({library}.__version__)",
        "from tests.packaging.support import digest, package",
    ]
    for name, loader in loaders:
        lines += [f"folder = {str(tokenizer_folder(name))!r}"]
        lines += [f"print(digest(package({loader}, stop_tokens={TOKENIZERS[name]['stop_token_ids']})))"]
    env = os.environ | {"PYTHONPATH": str(installed_apart(requirements)), "USE_TORCH": "0"}
    command = [sys.executable, "-c", "\n".join(lines)]
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=300)
    expected = [version, *(TOKENIZERS[name]["sha256"] for name, _ in loaders)]
    assert result.stdout.split() == expected, result.stderr
