"""Turns the command line's models, bundles and libraries into named sources."""

import hashlib
import itertools
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..bundle.manifest import MANIFEST_NAME
from ..errors import PackagingError
from .responses import file_within

MLC_CONFIG = "mlc-chat-config.json"
PACKAGE = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Source:
    name: str
    """Its segment in URLs."""
    argument: str
    folder: Path | None
    """None for a Hugging Face id or a tokenizer file, whose neighbours are not to be served."""
    watched: Path | None
    is_bundle: bool = False
    given_library: Path | None = None

    def mlc_file(self, relative: str) -> Path | None:
        """A file for web-llm. Folders that are not MLC folders give none."""
        if self.folder is None or not (self.folder / MLC_CONFIG).is_file():
            return None
        path = file_within(self.folder, relative)
        if path is None and relative == "tensor-cache.json":  # older folders have it by its former name
            return file_within(self.folder, "ndarray-cache.json")
        return path

    def has_weights(self) -> bool:
        return self.mlc_file("tensor-cache.json") is not None

    def library(self) -> Path | None:
        if self.given_library or self.folder is None:
            return self.given_library
        found = [path for file in self.folder.glob("*.wasm") if (path := self.mlc_file(file.name))]
        return found[0] if len(found) == 1 else None

    def fingerprint(self) -> str:
        """Changes when a file at the top of the folder, or the library, is written, added or removed."""
        if self.watched is None:
            return "main"
        digest = hashlib.sha256()
        for path in filter(None, [*sorted(self.watched.glob("[!.]*")), self.given_library]):
            try:
                status = path.stat()
            except OSError:  # a dangling link, or a file that was just removed
                continue
            if not path.is_dir():
                facts = (path.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                digest.update(repr(facts).encode())
        return digest.hexdigest()[:12]


def find_sources(arguments: list[str], libraries: list[Path]) -> list[Source]:
    sources: list[Source] = []
    for argument in dict.fromkeys(arguments or _default_arguments()):
        source = _read_argument(argument)
        taken = {earlier.name for earlier in sources}
        names = itertools.chain([source.name], (f"{source.name}-{n}" for n in itertools.count(2)))
        sources.append(replace(source, name=next(name for name in names if name not in taken)))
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
        argument = str(path)
    if path.is_dir():
        return Source(_url_name(path), argument, path, path, is_bundle=(path / MANIFEST_NAME).is_file())
    if path.is_file():
        return Source(_url_name(path.parent), argument, None, path.parent)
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
