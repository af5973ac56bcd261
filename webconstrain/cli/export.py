"""`webconstrain export`."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import PackagingError
from ..terminal import echo_lines


def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model's folder, or a Hugging Face id.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder to write.")],
) -> None:
    """Write a Llama or Granite model as an ONNX file that is fast on a browser's CPU."""
    from ..files import local_path

    try:
        from ..export import export_model
    except ModuleNotFoundError as error:
        message = f"export needs {error.name}. Run `pip install onnx safetensors`."
        raise PackagingError(message, code="missing-extra") from error

    export_model(model, local_path(output, code="unwritable"))
    echo_lines([f'Wrote {output}. Transformers.js loads it with dtype "q8".'])
