"""Turns the command line's models, bundles and libraries into named sources."""

import itertools
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..built import PACKAGE
from ..bundle.manifest import MANIFEST_NAME
from ..errors import PackagingError
from . import weights
from .weights import MLC_CONFIG


@dataclass(frozen=True)
class Flags:
    """The options of `webconstrain package` that `serve` takes too."""

    template: str | None = None
    stop_tokens: tuple[int | str, ...] = ()
    vocab_size: int | None = None
    revision: str | None = None
    chat_template: Path | None = None


@dataclass(frozen=True)
class Source:
    name: str
    """Its segment in URLs."""
    model: Path | str
    """A path stays a path, so that a folder which is gone is never looked up as a Hugging Face id."""
    folder: Path | None
    """None for a Hugging Face id or a tokenizer file, whose neighbours are not to be served."""
    watched: Path | None
    is_bundle: bool = False
    given_library: Path | None = None
    flags: Flags = field(default_factory=Flags)

    def mlc_file(self, relative: str) -> Path | None:
        return weights.mlc_file(self.folder, relative) if self.folder else None

    def onnx_files(self) -> dict[str, Path]:
        return weights.onnx_files(self.folder) if self.folder else {}

    def has_weights(self) -> bool:
        return self.mlc_file("tensor-cache.json") is not None

    def library(self) -> Path | None:
        if self.given_library or self.folder is None:
            return self.given_library
        found = [path for file in self.folder.glob("*.wasm") if (path := self.mlc_file(file.name))]
        return found[0] if len(found) == 1 else None

    def runtime_files(self) -> list[Path]:
        """What a model in a page is made of."""
        mlc = weights.mlc_files(self.folder) if self.folder else []
        return [*mlc, *self.onnx_files().values(), *filter(None, [self.library()])]

    def fingerprint(self) -> str:
        """Of all that packaging or a runtime might read."""
        own = [*sorted(self.watched.glob("[!.]*")), *self.runtime_files()] if self.watched else []
        return weights.fingerprint([*own, *filter(None, [self.flags.chat_template])])


def find_sources(arguments: list[str], libraries: list[Path], flags: Flags) -> list[Source]:
    sources: list[Source] = []
    for argument in dict.fromkeys(arguments or _default_arguments()):
        source = _read_argument(argument)
        taken = {earlier.name for earlier in sources}
        names = itertools.chain([source.name], (f"{source.name}-{n}" for n in itertools.count(2)))
        sources.append(replace(source, name=next(name for name in names if name not in taken)))
    if flags != Flags():
        if len(sources) > 1 or sources[0].is_bundle:
            raise PackagingError(
                "--template, --chat-template, --stop-token, --vocab-size and --revision describe one model "
                "to package. Serve that model alone, or give them to `webconstrain package` and serve the "
                "bundle.",
                code="bad-option",
            )
        sources = [replace(sources[0], flags=flags)]
    return _pair_libraries(sources, libraries) if libraries else sources


def _default_arguments() -> list[str]:
    bundles = sorted(str(manifest.parent) for manifest in Path("bundles").glob(f"*/{MANIFEST_NAME}"))
    example = PACKAGE / "tiny-model"
    return bundles or [str(example if example.is_dir() else PACKAGE.parent / "examples/tiny-model")]


def _read_argument(argument: str) -> Source:
    # Not resolved: a link that is pointed at a new release should be followed to it.
    path = Path(os.path.abspath(Path(argument).expanduser()))  # noqa: PTH100
    if path.is_file() and path.name in (MANIFEST_NAME, MLC_CONFIG):
        path = path.parent
    if path.is_dir():
        return Source(_url_name(path), path, path, path, is_bundle=(path / MANIFEST_NAME).is_file())
    if path.is_file():
        return Source(_url_name(path.parent), path, None, path.parent)
    return Source(_url_name(path), argument, None, None)


def _url_name(path: Path) -> str:
    return re.sub(r"[^\w.-]+", "-", path.name).strip("-.") or "model"


def _pair_libraries(sources: list[Source], libraries: list[Path]) -> list[Source]:
    mlc_names = [source.name for source in sources if source.mlc_file(MLC_CONFIG)]
    if len(mlc_names) != len(libraries):
        raise PackagingError(
            f"--model-lib was given {len(libraries)} time(s) for {len(mlc_names)} MLC folder(s). "
            f"Give it once for each folder with an {MLC_CONFIG}, in the same order.",
            code="model-lib",
        )
    for library in libraries:
        _check_library(library)
    by_name = dict(zip(mlc_names, libraries, strict=True))
    return [replace(source, given_library=by_name.get(source.name)) for source in sources]


def _check_library(library: Path) -> None:
    try:
        with library.open("rb") as file:
            if file.read(4) == b"\0asm":
                return
        cause = "it is not WebAssembly"
    except OSError as error:
        cause = str(error.strerror).lower()
    raise PackagingError(
        f"Cannot use {library} as a model library: {cause}. "
        "Pass the .wasm file that `mlc_llm compile --device webgpu` wrote.",
        code="model-lib",
    )
