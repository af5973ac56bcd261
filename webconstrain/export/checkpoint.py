"""A model's safetensors files, read by the names that Llama gives its tensors."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from ..errors import PackagingError
from ..files import malformed
from .architecture import unsupported
from .graph import MIXED, Array

WEIGHT_FILES = "model*.safetensors"
# Each weight becomes one byte, and an ONNX file holds under 2 GiB.
MAX_WEIGHTS = 2_000_000_000
_FEED_FORWARD = re.compile(r"(.*)\.mlp\.(gate|up|down)_proj")


class Checkpoint(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._files: dict[str, Any] = {}
        for path in sorted(folder.glob(WEIGHT_FILES)):
            try:
                file = self.enter_context(safe_open(path, "numpy"))
            except (SafetensorError, OSError) as error:
                raise malformed(str(path), f"is not a whole safetensors file ({error})") from error
            self._files |= dict.fromkeys(file.keys(), file)
        if not self._files:
            raise PackagingError(
                f"{folder} has no model.safetensors. Merge any adapter, and save the model in that format.",
                code="not-found",
            )
        count = sum(int(np.prod(file.get_slice(name).get_shape())) for name, file in self._files.items())
        if count > MAX_WEIGHTS:
            message = f"The model has {count:,} weights, and the limit is {MAX_WEIGHTS:,}. Use a smaller one."
            raise PackagingError(message, code="too-large")
        # Tied embeddings may be saved twice, and older checkpoints hold a table that follows from the config.
        self._unread = {name for name in self._files if not name.endswith(("lm_head.weight", "inv_freq"))}

    def read(self, name: str) -> Array:
        part = _FEED_FORWARD.fullmatch(name)
        if not part or f"{name}.weight" in self._files:
            return self._tensor(name)
        # Granite 4 joins two of the three matrices.
        if part[2] == "down":
            return self._tensor(f"{part[1]}.shared_mlp.output_linear")
        return np.split(self._tensor(f"{part[1]}.shared_mlp.input_linear"), 2)[part[2] == "up"]

    def refuse_unread(self) -> None:
        """A tensor that the graph left out would change the model's answers."""
        if self._unread:
            raise unsupported(f"{self._folder} has the tensor {min(self._unread)}")

    def _tensor(self, name: str) -> Array:
        key = f"{name}.weight"
        if key not in self._files:
            raise unsupported(f"{self._folder} lacks the tensor {key}")
        self._unread.discard(key)
        tensor: Array = self._files[key].get_tensor(key).astype(np.float32)
        if tensor.shape[-1] % MIXED:
            raise unsupported(f"The width of {key} is {tensor.shape[-1]}, which is no multiple of {MIXED}")
        return tensor
