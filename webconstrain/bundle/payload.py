"""The binary payload: sorted, front-coded tokens in one gzip member. docs/bundle-format.md has the layout."""

import gzip
import hashlib
import io
import json
import struct
import zlib
from collections.abc import Mapping, Sequence

from ..errors import PackagingError
from ..limits import MAX_CONTENT_BYTES, MAX_TOKEN_BYTES, check_limit
from .manifest import Payload

_MAGIC = b"WCVB"
# magic, vocab_size, ids that have text, suffix bytes, control JSON bytes
_HEADER = struct.Struct("<4sIIII")
_GZIP_WINDOW_BITS = 31


def payload_name(stored: bytes) -> str:
    return f"vocab-{hashlib.sha256(stored).hexdigest()[:16]}.bin"


def encode_payload(tokens: Sequence[bytes], control: Mapping[int, str]) -> tuple[bytes, Payload]:
    """The file to store and its manifest entry. `tokens` is by id, empty where there is no text."""
    check_limit("The longest token's length in bytes", max(map(len, tokens)), MAX_TOKEN_BYTES)
    ids = sorted((token_id for token_id, token in enumerate(tokens) if token), key=tokens.__getitem__)
    shared_lengths, suffixes, previous = [], [], b""
    for token_id in ids:
        token = tokens[token_id]
        shared, most = 0, min(len(token), len(previous))
        while shared < most and token[shared] == previous[shared]:
            shared += 1
        shared_lengths.append(shared)
        suffixes.append(token[shared:])
        previous = token
    suffix_bytes = b"".join(suffixes)
    names = json.dumps(sorted(control.items()), ensure_ascii=False, separators=(",", ":"))
    name_bytes = names.encode(errors="replace")
    content = b"".join(
        [
            _HEADER.pack(_MAGIC, len(tokens), len(ids), len(suffix_bytes), len(name_bytes)),
            _to_planes(shared_lengths, 2),
            _to_planes([len(suffix) for suffix in suffixes], 2),
            _to_planes(ids, 3),
            suffix_bytes,
            name_bytes,
        ]
    )
    check_limit("The vocabulary's size in bytes", len(content), MAX_CONTENT_BYTES)

    # gzip.compress would write the operating system into the header.
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=buffer, mode="wb", mtime=0) as member:
        member.write(content)
    stored = buffer.getvalue()
    return stored, Payload(
        name=payload_name(stored),
        sha256=hashlib.sha256(stored).hexdigest(),
        size=len(stored),
        content_sha256=hashlib.sha256(content).hexdigest(),
        content_size=len(content),
    )


def decode_payload(stored: bytes, entry: Payload, vocab_size: int) -> tuple[list[bytes], dict[int, str]]:
    """The inverse of `encode_payload`, with every hash and bound checked."""
    try:
        _verify(stored, entry.size, entry.sha256, "payload.")
        member = zlib.decompressobj(_GZIP_WINDOW_BITS)
        content = member.decompress(stored, entry.content_size + 1)
        _verify(content, entry.content_size, entry.content_sha256, "payload.content_")
        if not member.eof or member.unused_data:
            raise ValueError("it is not one whole gzip member")
        return _decode_content(content, vocab_size)
    except (ValueError, TypeError, struct.error, zlib.error) as error:
        raise PackagingError(
            f"{entry.name} is damaged: {error}. Copy the bundle again, or package the model again.",
            code="bundle-damaged",
        ) from error


def _verify(data: bytes, size: int, sha256: str, field_prefix: str) -> None:
    if len(data) != size:
        raise ValueError(f"its length is not the manifest's {field_prefix}size, {size:,}")
    if hashlib.sha256(data).hexdigest() != sha256:
        raise ValueError(f"its SHA-256 hash is not the manifest's {field_prefix}sha256")


def _decode_content(content: bytes, vocab_size: int) -> tuple[list[bytes], dict[int, str]]:
    magic, stated_size, count, suffix_size, names_size = _HEADER.unpack_from(content)
    if magic != _MAGIC or len(content) != _HEADER.size + 7 * count + suffix_size + names_size:
        raise ValueError("its header does not describe its content")
    if stated_size != vocab_size:
        raise ValueError(f"it has {stated_size:,} ids and the manifest's vocab_size is {vocab_size:,}")
    reader = io.BytesIO(content[_HEADER.size :])
    shared_lengths, suffix_lengths, ids = (_from_planes(reader, count, width) for width in (2, 2, 3))
    if sum(suffix_lengths) != suffix_size or len(set(ids)) != count or max(ids, default=0) >= vocab_size:
        raise ValueError("its token table is inconsistent")

    tokens, previous = [b""] * vocab_size, b""
    for token_id, shared, length in zip(ids, shared_lengths, suffix_lengths, strict=True):
        token = previous[:shared] + reader.read(length)
        if shared > len(previous) or token < previous or not 0 < len(token) <= MAX_TOKEN_BYTES:
            raise ValueError("its tokens are out of order")
        tokens[token_id] = previous = token
    control = dict(json.loads(reader.read()))
    if any(type(token_id) is not int or type(name) is not str for token_id, name in control.items()):
        raise ValueError("a control token is not an id and a name")
    if any(not 0 <= token_id < vocab_size or tokens[token_id] for token_id in control):
        raise ValueError("a control token is out of range or has text")
    return tokens, control


def _to_planes(values: Sequence[int], width: int) -> bytes:
    """All the low bytes, then all the next ones: each plane compresses far better than the mix."""
    packed = struct.pack(f"<{len(values)}I", *values)
    return b"".join(packed[plane::4] for plane in range(width))


def _from_planes(reader: io.BytesIO, count: int, width: int) -> tuple[int, ...]:
    packed = bytearray(4 * count)
    for plane in range(width):
        packed[plane::4] = reader.read(count)
    return struct.unpack(f"<{count}I", packed)
