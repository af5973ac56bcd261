"""A bundle in memory: the true bytes of every id, the stop tokens, and where each fact came from."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ..errors import PackagingError
from ..files import exists, local_path, parse_json, read_file, validate
from ..limits import MAX_MANIFEST_BYTES
from ..pieces import to_byte_level
from .manifest import FORMAT, MANIFEST_NAME, Manifest, as_integer
from .payload import decode_payload
from .storage import write_bundle

if TYPE_CHECKING:
    import xgrammar


class Bundle:
    """Made by `webconstrain.package` or `Bundle.load`."""

    def __init__(self, manifest: Manifest, payload: bytes) -> None:
        self.manifest = manifest
        self.verified: list[str] = []
        """What `package(verify=True)` compared. It is no part of the bundle's files."""
        self._payload = payload
        self._tokens, self._control = decode_payload(payload, manifest.payload, manifest.vocab_size)
        stops = manifest.stop_tokens
        if {stop.id for stop in stops} != set(manifest.stop_token_ids):
            raise _edited_stops("stop_token_ids and stop_tokens that name different tokens")
        if any(self._control.get(stop.id) != stop.text for stop in stops):
            raise _edited_stops("stop_tokens that its payload does not have as control tokens")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Bundle":
        """Reads and checks the bundle in a folder, given the folder or its webconstrain.json."""
        location = local_path(path, code="not-a-bundle")
        manifest_path = location if exists(location) and location.is_file() else location / MANIFEST_NAME
        if not exists(manifest_path):
            raise _not_a_bundle(location, f"there is no {MANIFEST_NAME}")
        data = read_file(manifest_path, MAX_MANIFEST_BYTES)
        # As a browser reads it: always UTF-8.
        fields = parse_json(data.decode("utf-8-sig", "replace"), dict[str, Any], str(manifest_path))
        version = as_integer(fields.get("format"))
        if type(version) is not int or version < 1:
            raise _not_a_bundle(location, f"{manifest_path.name} states no `format` number")
        if version > FORMAT:
            raise PackagingError(
                f"{manifest_path} has format {version}, and this version reads format {FORMAT}. "
                "Upgrade webconstrain, or package the model again.",
                code="bundle-format",
            )
        manifest = validate(fields, Manifest, str(manifest_path))
        payload_path = manifest_path.with_name(manifest.payload.name)
        return cls(manifest, read_file(payload_path))

    @property
    def hash(self) -> str:
        """What `loadBundle` takes as its option `hash`."""
        return self.manifest.hash()

    @property
    def vocab_size(self) -> int:
        return self.manifest.vocab_size

    @property
    def stop_token_ids(self) -> list[int]:
        return list(self.manifest.stop_token_ids)

    @property
    def control_tokens(self) -> Mapping[int, str]:
        """The name of each control token, by id. Stop tokens are among them."""
        return MappingProxyType(self._control)

    def token_bytes(self, token_id: int) -> bytes:
        """What the id adds in the middle of a text. Empty for control tokens, holes and padding."""
        if not 0 <= token_id < self.vocab_size:
            raise PackagingError(
                f"There is no token {token_id}: ids run from 0 to {self.vocab_size - 1}.", code="token-range"
            )
        return self._tokens[token_id]

    def files(self) -> dict[str, bytes]:
        """The content of the bundle's two files, by name."""
        return {MANIFEST_NAME: self.manifest.to_bytes(), self.manifest.payload.name: self._payload}

    def save(self, folder: str | PathLike[str]) -> bool:
        """Writes the bundle, atomically replacing one that is there. False if that was this one already."""
        path = local_path(folder, code="unwritable")
        return write_bundle(path, self.manifest.to_bytes(), self._payload, self.manifest.payload.name)

    def to_xgrammar(self) -> "xgrammar.TokenizerInfo":
        """The same vocabulary, size and stop tokens for Python XGrammar."""
        try:
            import xgrammar
        except ImportError as error:
            raise PackagingError(
                "This needs XGrammar. Install webconstrain's `xgrammar` extra, or `pip install xgrammar`.",
                code="missing-extra",
            ) from error
        # Byte-level spelling carries any bytes, and XGrammar takes a blank entry for a control token.
        return xgrammar.TokenizerInfo(
            [to_byte_level(token) for token in self._tokens],
            xgrammar.VocabType.BYTE_LEVEL,
            vocab_size=self.vocab_size,
            stop_token_ids=self.stop_token_ids,
            add_prefix_space=self.manifest.strips_leading_space,
        )

    def __repr__(self) -> str:
        return f"<Bundle {self.manifest.model!r}: {self.vocab_size} ids, stops on {self.stop_token_ids}>"


def _edited_stops(fault: str) -> PackagingError:
    return PackagingError(
        f"{MANIFEST_NAME} has {fault}. To change stop tokens, package the model again with --stop-token.",
        code="bundle-damaged",
    )


def _not_a_bundle(location: Path, cause: str) -> PackagingError:
    return PackagingError(
        f"{location} is not a bundle: {cause}. Make one with `webconstrain package MODEL`.",
        code="not-a-bundle",
    )
