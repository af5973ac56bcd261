"""Writes bfloat16 weights in the tensor-cache layout that web-llm downloads."""

import json
import math
import random
import struct
from pathlib import Path

SHARD_BYTES = 32 << 20
Shapes = dict[str, list[int]]


def noise(shapes: Shapes) -> dict[str, bytes]:
    """Seeded weights, scaled so that sampling is varied and attention sways it."""
    rng = random.Random(0)

    def tensor(shape: list[int]) -> bytes:
        values = [1.0 if len(shape) == 1 else rng.gauss(0, 0.5) for _ in range(math.prod(shape))]
        halves = memoryview(struct.pack(f"<{len(values)}f", *values)).cast("H")
        return halves[1::2].tobytes()

    return {name: tensor(shape) for name, shape in shapes.items()}


def read(safetensors: Path) -> dict[str, bytes]:
    content = safetensors.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    return {
        name.removeprefix("model."): content[
            start + entry["data_offsets"][0] : start + entry["data_offsets"][1]
        ]
        for name, entry in json.loads(content[8:start]).items()
        if entry.get("dtype") == "BF16"
    }


def write_tensor_cache(folder: Path, shapes: Shapes, tensors: dict[str, bytes]) -> None:
    groups: list[list[str]] = [[]]
    for name in shapes:
        if sum(len(tensors[other]) for other in groups[-1]) > SHARD_BYTES:
            groups.append([])
        groups[-1].append(name)

    shards = []
    for index, names in enumerate(groups):
        content, records = bytearray(), []
        for name in names:
            place = {"byteOffset": len(content), "nbytes": len(tensors[name])}
            records.append(
                {"name": name, "shape": shapes[name], "dtype": "float32", "format": "f32-to-bf16", **place}
            )
            content += tensors[name]
        filename = f"params_shard_{index}.bin"
        (folder / filename).write_bytes(content)
        shards.append(
            {"dataPath": filename, "format": "raw-shard", "nbytes": len(content), "records": records}
        )
    index_file = {"metadata": {"ParamSize": len(shapes)}, "records": shards}
    (folder / "tensor-cache.json").write_text(json.dumps(index_file))
