"""A source's current bundle, made again when its files change."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..bundle import Bundle
from ..bundle.manifest import MANIFEST_NAME
from ..errors import PackagingError
from ..packager import package
from . import weights
from .served_models import Source


@dataclass(frozen=True)
class Release:
    manifest: bytes
    warnings: list[str]
    revision: str
    """Of the files that a runtime loads. Runtimes cache by URL for good, so URLs hold it."""
    has_mlc_weights: bool
    has_library: bool
    onnx: dict[str, object] | None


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
        """Repackages once a change has rested for one poll, so a file being written is left alone.

        True if that made a difference.
        """
        earlier, self._seen = self._seen, self.source.fingerprint()
        if self._seen != earlier or self._seen == self._tried:
            return False
        self._tried = self._seen
        before = (self.release, self.error)
        try:
            self.release, self.error = self._build(), None
        except Exception as error:  # whatever an edit does, the next one must still be seen
            self.error = str(error)
        return (self.release, self.error) != before

    def describe(self, origin: str = "") -> dict[str, Any]:
        """Its entry in the listing. `web_llm` is a record for web-llm's `appConfig.model_list`."""
        release, source = self.release, self.source
        model = f"{origin}{self.model_url}resolve/{release.revision}/"
        library = f"{origin}{self.model_url}model.wasm?v={release.revision}" if release.has_library else None
        record = {"model_id": source.name, "model": model, "model_lib": library}
        return {
            "name": source.name,
            "url": origin + self.url,
            "version": hashlib.sha256(release.manifest).hexdigest()[:16],
            "error": self.error,
            "prepackaged": source.is_bundle,
            "web_llm": record if release.has_mlc_weights else None,
            "transformers": {"model": model, **release.onnx} if release.onnx else None,
        }

    def _build(self) -> Release:
        source = self.source
        if isinstance(source.model, Path) and not source.model.exists():
            raise PackagingError(
                f"{source.model.name} was moved or removed. Put it back, or serve it from where it is now.",
                code="not-found",
            )
        revision = weights.fingerprint(source.runtime_files())
        bundle = (
            Bundle.load(source.model) if source.is_bundle else package(source.model, **asdict(source.flags))
        )
        files = bundle.files()
        name = bundle.manifest.payload.name
        if name not in self.payloads:
            (self._scratch / name).write_bytes(files[name])
            self.payloads[name] = self._scratch / name
        warnings = [warning.message for warning in bundle.manifest.warnings]
        onnx = source.onnx_files()
        return Release(
            manifest=files[MANIFEST_NAME],
            warnings=warnings,
            revision=revision,
            has_mlc_weights=source.has_weights(),
            has_library=source.library() is not None,
            onnx=weights.onnx_options(onnx) if onnx else None,
        )
