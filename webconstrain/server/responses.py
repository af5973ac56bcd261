"""Files as HTTP responses: which may be served, and with what type and caching."""

import hashlib
from pathlib import Path

from fastapi import HTTPException, Request, Response
from fastapi.responses import FileResponse

from ..links import own_target

IMMUTABLE = "public, max-age=31536000, immutable"
REVALIDATE = "no-cache"

# The platform's table varies (Windows may call .js text/plain), and a browser refuses a mistyped module.
MEDIA_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".md": "text/markdown",
    ".mjs": "text/javascript",
    ".txt": "text/plain",
    ".wasm": "application/wasm",
    ".woff2": "font/woff2",
}


def file_within(folder: Path, relative: str) -> Path | None:
    """The file at `relative`, unless it is hidden, or it or a link to it leaves `folder`."""
    if any(not part or part.startswith(".") or "\\" in part for part in relative.split("/")):
        return None
    try:
        path = own_target(folder, relative)
    except (OSError, RuntimeError, ValueError):  # missing, a loop of links, or a NUL
        return None
    return path if path and path.is_file() else None


def send_file(
    request: Request,
    path: Path | None,
    *,
    caching: str = REVALIDATE,
    media_type: str | None = None,
    extra: dict[str, str] | None = None,
) -> Response:
    """Answers with a file, a range of it, or 304. The type follows the URL, not a link's target."""
    try:
        if path is None:
            raise FileNotFoundError
        with path.open("rb"):
            status = path.stat()
    except OSError as error:
        raise HTTPException(404) from error
    headers = _headers(f"{status.st_mtime_ns:x}-{status.st_size:x}", caching) | (extra or {})
    media_type = media_type or MEDIA_TYPES.get(Path(request.scope["path"]).suffix, "application/octet-stream")
    return _not_modified(request, headers) or FileResponse(path, headers=headers, media_type=media_type)


def send_json(request: Request, content: bytes) -> Response:
    headers = _headers(hashlib.sha256(content).hexdigest()[:32], REVALIDATE)
    return _not_modified(request, headers) or Response(
        content, headers=headers, media_type="application/json"
    )


def _headers(version: str, caching: str) -> dict[str, str]:
    return {"etag": f'"{version}"', "cache-control": caching, "x-content-type-options": "nosniff"}


def _not_modified(request: Request, headers: dict[str, str]) -> Response | None:
    held = {tag.strip().removeprefix("W/") for tag in request.headers.get("if-none-match", "").split(",")}
    return Response(status_code=304, headers=headers) if held & {headers["etag"], "*"} else None
