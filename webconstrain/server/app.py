"""The server's routes."""

import json

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import PlainTextResponse, RedirectResponse

from ..built import DEMO, RUNTIME
from ..bundle.manifest import MANIFEST_NAME
from .access import LOCAL_ORIGIN, Access, HostCheck
from .responses import IMMUTABLE, file_within, send_file, send_json
from .watched_bundle import LiveBundle

NOT_BUILT = "This checkout's playground is not built yet: run `make build`, then reload.\n"
METHODS = ["GET", "HEAD"]
# Only a page that is isolated so, and its workers, may run a model on several threads.
ISOLATION = {"cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp"}


def create_app(bundles: list[LiveBundle], access: Access) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=access.origins,
        allow_origin_regex=LOCAL_ORIGIN,
        allow_methods=METHODS,
        allow_headers=["*"],
        expose_headers=["Accept-Ranges", "Content-Range", "ETag"],
    )
    app.add_middleware(HostCheck, access=access)
    by_name = {bundle.source.name: bundle for bundle in bundles}

    def find(name: str) -> LiveBundle:
        if name not in by_name:
            raise HTTPException(404, f"Nothing is served as {name!r}. There are: {', '.join(by_name)}.")
        return by_name[name]

    @app.api_route("/", methods=METHODS)
    def playground(request: Request) -> Response:
        if page := file_within(DEMO, "index.html"):
            return send_file(request, page, media_type="text/html", extra=ISOLATION)
        return PlainTextResponse(NOT_BUILT, status_code=503)

    @app.api_route("/assets/{file}", methods=METHODS)
    def playground_asset(request: Request, file: str) -> Response:
        # An SVG can hold scripts, so only ours are given their type.
        media_type = "image/svg+xml" if file.endswith(".svg") else None
        return send_file(
            request,
            file_within(DEMO / "assets", file),
            caching=IMMUTABLE,
            media_type=media_type,
            extra=ISOLATION,
        )

    @app.api_route("/runtime/{file}", methods=METHODS)
    def runtime(request: Request, file: str) -> Response:
        return send_file(request, file_within(RUNTIME, file))

    @app.api_route("/bundles/", methods=METHODS)
    def listing(request: Request) -> Response:
        return send_json(request, json.dumps({"bundles": [bundle.describe() for bundle in bundles]}).encode())

    @app.api_route("/bundles/{name}/", methods=METHODS)
    def bundle_folder(name: str) -> Response:
        return RedirectResponse(find(name).url + MANIFEST_NAME)

    @app.api_route("/bundles/{name}/{file}", methods=METHODS)
    def bundle_file(request: Request, name: str, file: str) -> Response:
        bundle = find(name)
        if file == MANIFEST_NAME:
            return send_json(request, bundle.release.manifest)
        return send_file(request, bundle.payloads.get(file), caching=IMMUTABLE)

    # Any revision gives the present files. Runtimes cache by URL for good, so the listing varies it.
    @app.api_route("/models/{name}/resolve/{revision}/{file:path}", methods=METHODS)
    def model_file(request: Request, name: str, file: str) -> Response:
        source = find(name).source
        return send_file(request, source.onnx_files().get(file) or source.mlc_file(file))

    @app.api_route("/models/{name}/model.wasm", methods=METHODS)
    def model_library(request: Request, name: str) -> Response:
        return send_file(request, find(name).source.library())

    return app
