"""A source's current bundle, made again when its files change."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..bundle import Bundle
from ..bundle.manifest import MANIFEST_NAME
from ..packager import package
from .served_models import Source


@dataclass(frozen=True)
class Release:
    manifest: bytes
    warnings: list[str]
    fingerprint: str
    """Of the files that it was made from."""


class LiveBundle:
    """One thread polls while others read.

    No reader can see a torn bundle: a payload is whole on disk before the one assignment that publishes its
    manifest, and stays for as long as the server runs.
    """

    def __init__(self, source: Source, scratch: Path) -> None:
        self.source = source
        self.url = f"/bundles/{quote(source.name)}/"
        self.model_url = f"/models/{quote(source.name)}/"
        self.payloads: dict[str, Path] = {}
        self.error: str | None = None
        """Why the latest change gave no bundle."""
        self._scratch = scratch
        self._seen = self._tried = source.fingerprint()
        scratch.mkdir()
        self.release = self._build()

    def poll(self) -> bool:
        """Repackages once a change has rested for one poll, so a file being written is left alone."""
        earlier, self._seen = self._seen, self.source.fingerprint()
        if self._seen != earlier or self._seen == self._tried:
            return False
        self._tried = self._seen
        try:
            self.release, self.error = self._build(), None
        except Exception as error:  # whatever an edit does, the next one must still be seen
            self.error = str(error)
        return True

    def describe(self, origin: str = "") -> dict[str, Any]:
        """Its entry in the listing. `web_llm` is a record for web-llm's `appConfig.model_list`."""
        release = self.release
        model = origin + self.model_url
        # web-llm keeps whatever it has fetched under a URL, so these change when the files do.
        record = {
            "model_id": self.source.name,
            "model": f"{model}resolve/{release.fingerprint}/",
            "model_lib": f"{model}model.wasm?v={release.fingerprint}" if self.source.library() else None,
        }
        return {
            "name": self.source.name,
            "url": origin + self.url,
            "version": hashlib.sha256(release.manifest).hexdigest()[:16],
            "error": self.error,
            "web_llm": record if self.source.has_weights() else None,
        }

    def _build(self) -> Release:
        source = self.source
        bundle = (
            Bundle.load(source.folder) if source.folder and source.is_bundle else package(source.argument)
        )
        files = bundle.files()
        name = bundle.manifest.payload.name
        if name not in self.payloads:
            (self._scratch / name).write_bytes(files[name])
            self.payloads[name] = self._scratch / name
        warnings = [warning.message for warning in bundle.manifest.warnings]
        return Release(files[MANIFEST_NAME], warnings, self._tried)
