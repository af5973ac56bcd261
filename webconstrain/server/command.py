"""The flags of `webconstrain serve`. The server itself is imported only when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from ..terminal import errors_as_json


def serve(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="MODEL|BUNDLE",
            help="Model folders, Hugging Face ids or bundles. "
            "Default: those in ./bundles, or else a tiny example.",
            show_default=False,
        ),
    ] = None,
    host: Annotated[str, typer.Option(metavar="HOST", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port; 0 takes any free one.")
    ] = 8000,
    model_lib: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="WASM",
            help="The model library of an MLC folder; repeat it in the folders' order. "
            "Default: the folder's only .wasm file.",
        ),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ORIGIN",
            help="Let pages from this origin fetch, besides those on localhost. '*' means all.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer to this host name too, as behind a proxy or tunnel."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Once ready, print the addresses as one line of JSON.")
    ] = False,
) -> None:
    """Serve bundles and the playground, and repackage a model when its files change."""
    from .access import Access
    from .run import run

    with errors_as_json(as_json):
        access = Access.from_flags(host, allow_host or [], allow_origin or [])
        run(sources or [], model_lib or [], host=host, port=port, access=access, as_json=as_json)
