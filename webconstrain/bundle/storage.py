"""Replaces the bundle in a folder, so that a reader or a crash sees the old one or the new one, whole.

The payload goes in first, under its hash; renaming the manifest is the moment of change.
"""

import os
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import PackagingError
from .manifest import MANIFEST_NAME
from .payload import payload_name

_PAYLOAD_PATTERN = r"^vocab-[0-9a-f]{16}\.bin$"
_SCRATCH_PATTERN = r"^\.webconstrain-[0-9a-f]{32}\.tmp$"


def write_bundle(folder: Path, manifest: bytes, payload: bytes, payload_file: str) -> bool:
    """False if the folder had this bundle already, and no file was touched."""
    new_folders = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            if _is_complete(folder, manifest, payload, payload_file):
                return False
            _replace_bundle(folder, manifest, payload, payload_file)
            return True
    except BaseException as error:
        for path in new_folders:
            with suppress(OSError):
                path.rmdir()
        if not isinstance(error, OSError):
            raise
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise PackagingError(
            f"Cannot write the bundle to {folder}: {cause}. Choose another folder with -o.",
            code="unwritable",
        ) from error


def _is_complete(folder: Path, manifest: bytes, payload: bytes, payload_file: str) -> bool:
    """A scratch file shows that a run was killed, and what it left is still to be swept away."""
    if (_content(folder / MANIFEST_NAME), _content(folder / payload_file)) != (manifest, payload):
        return False
    return not any(re.match(_SCRATCH_PATTERN, path.name) for path in folder.iterdir())


def _replace_bundle(folder: Path, manifest: bytes, payload: bytes, payload_file: str) -> None:
    manifest_path, payload_path = folder / MANIFEST_NAME, folder / payload_file
    old_manifest = _content(manifest_path)
    payload_is_new = not payload_path.exists()
    try:
        if _content(payload_path) != payload:
            _replace_file(payload_path, payload)
        _replace_file(manifest_path, manifest)
    except BaseException:
        # An interrupt can also arrive just after the manifest's rename, and then the payload must stay.
        if payload_is_new and _content(manifest_path) != manifest:
            with suppress(OSError):
                payload_path.unlink()
        raise

    # The old manifest's payload stays until the next change, for a reader who is between its two requests.
    for path in folder.iterdir():
        with suppress(OSError):
            if re.match(_SCRATCH_PATTERN, path.name) or _is_unused_payload(path, manifest + old_manifest):
                path.unlink()


def _is_unused_payload(path: Path, manifests: bytes) -> bool:
    """Only a file that is named by its own hash is taken for ours."""
    if not re.match(_PAYLOAD_PATTERN, path.name) or path.name.encode() in manifests:
        return False
    return path.name == payload_name(_content(path))


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _replace_file(path: Path, data: bytes) -> None:
    scratch = path.with_name(f".webconstrain-{uuid.uuid4().hex}.tmp")
    try:
        with scratch.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keeps one run from sweeping away another's new payload. Locking the folder needs no lock file."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems cannot lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
