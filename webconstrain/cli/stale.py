"""`package --check`: compares a bundle that was just made with the one in a folder."""

import json
from pathlib import Path
from typing import Any

from ..bundle import Bundle
from ..errors import PackagingError


def require_current(bundle: Bundle, folder: Path) -> None:
    try:
        stored = Bundle.load(folder)
    except PackagingError as error:
        raise _stale(f"{folder} has no usable bundle. {error}") from error
    old, new = _facts(stored), _facts(bundle)
    if changed := [name for name in new if old[name] != new[name]]:
        raise _stale(f"The bundle in {folder} is stale: packaging now gives another {', '.join(changed)}.")


def _facts(bundle: Bundle) -> dict[str, Any]:
    """Not the files' bytes: Git may change line endings, and another Python may compress differently."""
    fields: dict[str, Any] = json.loads(bundle.manifest.to_bytes())
    return fields | {"payload": bundle.manifest.payload.content_sha256}


def _stale(cause: str) -> PackagingError:
    return PackagingError(f"{cause} Run the same command without --check.", code="bundle-stale")
