"""The test models' weights under real families' tokenizers and chat templates, each with its bundle."""

import json
import shutil
from pathlib import Path

from tests.model import model_folder
from tests.support.bundles import tokenizer_folder
from webconstrain import package

LLAMA3 = {
    "name": "llama-3_1",
    "system_template": "<|start_header_id|>system<|end_header_id|>\n\n{system_message}<|eot_id|>",
    "roles": {
        "user": "<|start_header_id|>user",
        "assistant": "<|start_header_id|>assistant",
        "tool": "<|start_header_id|>ipython",
    },
    "role_content_sep": "<|end_header_id|>\n\n",
    "role_empty_sep": "<|end_header_id|>\n\n",
    "seps": ["<|eot_id|>"],
    "stop_str": [],
    "stop_token_ids": [128001, 128008, 128009],
    "system_prefix_token_ids": [128000],
}
MISTRAL = {
    "name": "mistral_default",
    "system_template": "[INST] {system_message}",
    "add_role_after_system_message": False,
    "roles": {"user": "[INST]", "assistant": "[/INST]", "tool": "[INST]"},
    "role_content_sep": " ",
    "role_empty_sep": "",
    "seps": [" "],
    "stop_str": ["</s>"],
    "system_prefix_token_ids": [1],
}

# Each has a model, a tokenizer and what it changes in the model's conversation template.
VARIANTS = {
    "tiny": ("tiny", "smollm2", {}),
    "smol": ("smol", "smollm2", {}),
    # These two stop on "#", as some published configs do: id 19 for SmolLM2, and ChatML's usual 2 for Qwen.
    "chatml": ("tiny", "smollm2", {"stop_str": ["<|im_end|>", "END"], "stop_token_ids": [19]}),
    "qwen": ("wide", "qwen3", {"name": "qwen3"}),
    "llama3": ("wide", "llama3", LLAMA3),
    "mistral": ("tiny", "mistral-spm", MISTRAL),
    "plain": ("tiny", "smollm2", {"name": "LM", "system_template": "", "stop_str": []}),
    "llama2": ("tiny", "llama2", MISTRAL),
    "vision": ("media", "smollm2", {}),
    "manifest": ("media", "smollm2", {}),
}
UNPACKAGED = {"llama2", "vision", "manifest"}
# Their bundles hold no Jinja template, like those of the first release, so web-llm's template serves.
WITHOUT_JINJA = {"chatml", "llama3", "plain"}
# What a variant adds to its entry in web-llm's `model_list`.
RECORDS = {
    "vision": {"model_type": 2, "overrides": {"model_type": "phi3_v", "context_window_size": 2048}},
    "manifest": {"model_manifest": "mlc-model-manifest.json", "overrides": {"context_window_size": 2048}},
}


def write_variant(name: str, folder: Path) -> None:
    """Writes the model to `folder`/resolve/main, where web-llm looks, and its bundle to `folder`/bundle."""
    base, tokenizer, template = VARIANTS[name]
    weights, files = model_folder(base), folder / "resolve/main"
    files.mkdir(parents=True)
    sources = [*weights.glob("*.*"), *tokenizer_folder(tokenizer).glob("tokenizer*")]
    links = {source.name: source for source in sources if source != weights / "tokenizer.json"}
    config = json.loads(links.pop("mlc-chat-config.json").read_text())
    for filename, source in links.items():
        if filename == "tokenizer_config.json":  # the packager follows no link to a file that it quotes
            shutil.copy(source, files)
        else:
            (files / filename).symlink_to(source)

    config["conv_template"] |= template
    config["tokenizer_files"] = sorted(filename for filename in links if filename.startswith("tokenizer"))
    if tokenizer != "smollm2":
        del config["tokenizer_info"], config["eos_token_id"]
    (files / "mlc-chat-config.json").write_text(json.dumps(config))
    if name not in UNPACKAGED:
        package(files, folder / "bundle", name=name)
    if name in WITHOUT_JINJA:
        manifest = folder / "bundle/webconstrain.json"
        fields = json.loads(manifest.read_text())
        del fields["chat_template"]
        manifest.write_text(json.dumps(fields))
