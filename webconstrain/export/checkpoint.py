"""A model's safetensors files, read by the names that Llama gives its tensors."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from ..errors import PackagingError
from ..files import exists, malformed, parse_json, read_file
from .architecture import CONFIG, Architecture, unsupported
from .graph import MIXED, Array

WHOLE, INDEX = "model.safetensors", "model.safetensors.index.json"
WEIGHT_FILES = ["model*.safetensors", INDEX]
# Each weight becomes one byte, and an ONNX file holds under 2 GiB.
MAX_WEIGHTS = 2_000_000_000
_EMBEDDINGS, _HEAD = "model.embed_tokens", "lm_head"
_FEED_FORWARD = re.compile(r"(.*)\.mlp\.(gate|up|down)_proj")


@dataclass(frozen=True)
class _Index:
    weight_map: dict[str, str]


def _weight_files(folder: Path) -> list[Path]:
    """Those that transformers would load. An earlier save may have left others."""
    if exists(folder / WHOLE):
        return [folder / WHOLE]
    if not exists(folder / INDEX):
        raise PackagingError(
            f"{folder} has no {WHOLE}. Merge any adapter, and save the model in that format.",
            code="not-found",
        )
    names = parse_json(read_file(folder / INDEX), _Index, INDEX).weight_map.values()
    return sorted({folder / Path(name).name for name in names})


class Checkpoint(ExitStack):
    def __init__(self, folder: Path, shape: Architecture) -> None:
        super().__init__()
        self._folder = folder
        self._files: dict[str, Any] = {}
        for path in _weight_files(folder):
            try:
                file = self.enter_context(safe_open(path, "numpy"))
            except (SafetensorError, OSError) as error:
                raise malformed(str(path), f"is not a whole safetensors file ({error})") from error
            self._files |= dict.fromkeys(file.keys(), file)
        # Older checkpoints hold a table that follows from the config.
        self._unread = {name for name in self._files if not name.endswith("inv_freq")}
        self._is_tied = shape.tie_word_embeddings
        count = sum(int(np.prod(file.get_slice(name).get_shape())) for name, file in self._files.items())
        # The table of positions takes four bytes a number.
        count += 4 * shape.max_position_embeddings * shape.head_size
        if count > MAX_WEIGHTS:
            message = (
                f"The model's weights and positions take {count:,} bytes, and the limit is {MAX_WEIGHTS:,}. "
                "Use a smaller model, or a lower `max_position_embeddings`."
            )
            raise PackagingError(message, code="too-large")

    def read(self, name: str, *sizes: int | None) -> Array:
        tensor = self._find(name)
        wanted = tuple(size or found for size, found in zip(sizes, tensor.shape, strict=False))
        if tensor.ndim != len(sizes) or tensor.shape != wanted:
            raise malformed(CONFIG, f"makes {name} of the shape {sizes}, but it is saved as {tensor.shape}")
        if tensor.shape[-1] % MIXED:
            raise unsupported(f"The width of {name} is {tensor.shape[-1]}, which is no multiple of {MIXED}")
        return tensor

    def refuse_unread(self) -> None:
        """A tensor that the graph left out would change the model's answers."""
        if self._unread:
            raise unsupported(f"{self._folder} has the tensor {min(self._unread)}")

    def _has(self, name: str) -> bool:
        return f"{name}.weight" in self._files

    def _find(self, name: str) -> Array:
        if name == _EMBEDDINGS and self._is_tied and self._has(_HEAD):
            return self._tied()
        part = _FEED_FORWARD.fullmatch(name)
        if not part or self._has(name):
            return self._tensor(name)
        # Granite 4 joins two of the three matrices.
        if part[2] == "down":
            return self._tensor(f"{part[1]}.shared_mlp.output_linear")
        return np.array_split(self._tensor(f"{part[1]}.shared_mlp.input_linear"), 2)[part[2] == "up"]

    def _tied(self) -> Array:
        """Tied embeddings may be saved under either name, or under both."""
        head = self._tensor(_HEAD)
        if self._has(_EMBEDDINGS) and not np.array_equal(head, self._tensor(_EMBEDDINGS)):
            raise malformed(CONFIG, f"sets `tie_word_embeddings`, but {_HEAD} differs from {_EMBEDDINGS}")
        return head

    def _tensor(self, name: str) -> Array:
        key = f"{name}.weight"
        if key not in self._files:
            raise unsupported(f"{self._folder} lacks the tensor {key}")
        self._unread.discard(key)
        file = self._files[key]
        if (kind := file.get_slice(key).get_dtype()) not in ("F16", "BF16", "F32", "F64"):
            raise unsupported(f"{key} is already quantised, as {kind}")
        tensor: Array = file.get_tensor(key).astype(np.float32)
        if not np.isfinite(tensor).all():
            raise malformed(key, "holds NaN or an infinity")
        return tensor
