"""The flags of `webconstrain serve`. The server itself is imported only when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from ..terminal import errors_as_json, id_or_text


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
    template: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="As for `package`, when one model is served.")
    ] = None,
    chat_template: Annotated[Path | None, typer.Option(metavar="FILE", help="As for `package`.")] = None,
    stop_token: Annotated[list[str] | None, typer.Option(metavar="ID|TEXT", help="As for `package`.")] = None,
    vocab_size: Annotated[int | None, typer.Option(metavar="N", help="As for `package`.")] = None,
    revision: Annotated[str | None, typer.Option(metavar="REV", help="As for `package`.")] = None,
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
    from .served_models import Flags, find_sources

    with errors_as_json(as_json):
        access = Access.from_flags(host, allow_host or [], allow_origin or [])
        flags = Flags(template, tuple(map(id_or_text, stop_token or [])), vocab_size, revision, chat_template)
        run(
            find_sources(sources or [], model_lib or [], flags),
            host=host,
            port=port,
            access=access,
            as_json=as_json,
        )
