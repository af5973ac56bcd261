"""Models that unmodified web-llm runs, built on demand from registry packages and cached outside git.

"tiny" is one random layer over SmolLM2's vocabulary; "wide" is the same with enough logits for Qwen's or
Llama 3's tokenizer; "media" also takes images and sounds; "smol" is the real SmolLM2-135M-Instruct.
"""

from pathlib import Path

from tests.model.build import build_model
from tests.model.toolchain import MissingToolchain
from tests.support.paths import CACHE, unavailable


def model_folder(name: str) -> Path:
    """An MLC model folder with its `model.wasm`. Skips the calling test if it cannot be built."""
    try:
        return build_model(name)
    except MissingToolchain as error:
        unavailable(str(error))
        raise


def model_record(name: str, origin: str) -> dict[str, str]:
    """The entry for web-llm's `appConfig.model_list`, where `origin` serves the cache at /cache."""
    url = f"{origin}/cache/{model_folder(name).relative_to(CACHE).as_posix()}"
    return {"model_id": name, "model": f"{url}/", "model_lib": f"{url}/model.wasm"}
