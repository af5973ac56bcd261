"""./bundles/NAME, where `package` writes unless told otherwise, and which model's bundle is there.

Many models' folders are named `final` or `checkpoint-500`, and a bundle holds no path. So a hidden file
beside the bundle's folder records a hash of the bundle and of where its model was.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from ..bundle import Bundle
from ..bundle.manifest import MANIFEST_NAME
from ..errors import PackagingError
from ..files import exists, local_path


def save_bundle(bundle: Bundle, model: str, output: Path | None) -> tuple[Path, bool]:
    """Says where it is, and whether that changed. With no `output`, it replaces only the same model's."""
    default = default_folder(bundle.manifest.model)
    record = default.with_name(f".{default.name}.source")
    origin, new = _origin(model, bundle), bundle.manifest.to_bytes()
    old = _content(default / MANIFEST_NAME)
    is_others = bool(old) and _content(record) != _stamp(origin, old)
    if output is None and is_others and old != new and not _is_same_repository(default, bundle):
        raise PackagingError(
            f"{default} holds a bundle that may be another model's. Choose another folder with -o, or "
            f"replace that bundle with -o {default}.",
            code="bundle-exists",
        )
    folder = output or default
    has_changed = bundle.save(folder)
    # A copy of another model gives the same bundle, and does not take over its folder.
    is_copy = output is None and old == new and is_others and exists(record)
    is_recorded = _content(record) == _stamp(origin, new)
    if os.path.realpath(folder) == os.path.realpath(default) and not is_copy and not is_recorded:
        with suppress(OSError):  # with no record, the next run asks for -o
            record.unlink(missing_ok=True)
            record.write_bytes(_stamp(origin, new))
    return folder, has_changed


def default_folder(model_name: str) -> Path:
    """`serve` looks there. NAME has no owner, and needs no quoting in a URL or a shell."""
    name = re.sub(r"[^\w.-]+", "-", model_name.rpartition("/")[2]).strip("-.")
    return Path("bundles", name or "model")


def _origin(model: str, bundle: Bundle) -> str:
    """A path is relative, so that it still holds when the whole project moves."""
    if not exists(path := local_path(model, code="not-found")):
        return f"hub:{bundle.manifest.model}"
    folder = (path if path.is_dir() else path.parent).resolve()
    return str(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder)


def _is_same_repository(folder: Path, bundle: Bundle) -> bool:
    """A manifest names its repository, so that needs no record."""
    with suppress(PackagingError):
        old, new = Bundle.load(folder).manifest, bundle.manifest
        return bool(old.revision and new.revision) and old.model == new.model
    return False


def _stamp(origin: str, manifest: bytes) -> bytes:
    return hashlib.sha256(os.fsencode(origin) + b"\0" + manifest).hexdigest().encode()


def _content(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""
