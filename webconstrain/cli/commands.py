"""The command line. Each command imports what it needs when it runs, so that `--help` starts at once."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import PackagingError
from ..server.command import serve
from ..terminal import JsonFlag, echo_json, echo_lines, errors_as_json, id_or_text
from .check import check
from .evaluate import evaluate
from .export import export

app = typer.Typer(
    help="Structured generation for language models that run in the browser.",
    epilog="Start with: webconstrain package HuggingFaceTB/SmolLM2-135M-Instruct",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"webconstrain {version('webconstrain')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def package(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="A model's folder, a tokenizer file, or a Hugging Face or web-llm id."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="The bundle's folder. Default: bundles/NAME."),
    ] = None,
    template: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE", help="An MLC conversation template such as llama-3, or a file of your own."
        ),
    ] = None,
    chat_template: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A Jinja chat template, or a JSON file with one, in place of the model's own.",
        ),
    ] = None,
    stop_token: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID|TEXT", help="A token that ends the output, in place of the files' own. Repeatable."
        ),
    ] = None,
    vocab_size: Annotated[
        int | None,
        typer.Option(metavar="N", help="The model's number of logits, in place of the config's."),
    ] = None,
    revision: Annotated[
        str | None, typer.Option(metavar="REV", help="A branch, tag or commit of a Hugging Face id.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The model's name, in place of its id or folder's name."),
    ] = None,
    only_check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if the bundle in the folder is stale.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Make every warning an error.")] = False,
    verify: Annotated[
        bool,
        typer.Option(
            "--verify", help="Check the bundle against transformers and XGrammar. Needs the verify extra."
        ),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a model's vocabulary, stop tokens and chat template as a bundle."""
    from ..packager import package as make_bundle
    from . import report
    from .default_folder import default_folder, save_bundle
    from .stale import require_current

    with errors_as_json(as_json):
        bundle = make_bundle(
            model,
            template=template,
            chat_template=chat_template,
            stop_tokens=[id_or_text(token) for token in stop_token or []],
            vocab_size=vocab_size,
            revision=revision,
            name=name,
            strict=strict,
            verify=verify,
        )
        if only_check:
            folder, has_changed = output or default_folder(bundle.manifest.model), False
            require_current(bundle, folder)
        else:
            folder, has_changed = save_bundle(bundle, model, output)
    if as_json:
        facts = report.bundle_facts(bundle)
        echo_json({"path": str(folder), "changed": has_changed, **facts, "verified": bundle.verified})
    else:
        echo_lines(report.summary(bundle, f"Wrote {folder}" if has_changed else f"{folder} is up to date"))
    echo_lines(report.findings(bundle), err=True)


@app.command()
def inspect(
    path: Annotated[Path, typer.Argument(metavar="BUNDLE", help="A bundle's folder or webconstrain.json.")],
    token: Annotated[
        str | None, typer.Option(metavar="ID|TEXT", help="Explain this token, not the whole bundle.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a bundle and explain it, or one of its tokens."""
    from ..bundle import Bundle
    from . import report

    with errors_as_json(as_json):
        bundle = Bundle.load(path)
        facts = None if token is None else report.token_facts(bundle, id_or_text(token))
    if as_json:
        echo_json(facts or report.bundle_facts(bundle))
    elif facts:
        echo_lines(report.token_summary(facts))
    else:
        echo_lines(report.summary(bundle, str(path)) + report.control_summary(bundle))
        echo_lines(report.sample_summary(bundle) + report.findings(bundle))


app.command()(serve)
app.command()(check)
app.command("eval")(evaluate)
app.command()(export)


def main() -> None:
    try:
        app(prog_name="webconstrain")
    except PackagingError as error:
        echo_lines(f"error: {error}".split("\n"), err=True)
        sys.exit(1)
