"""The main job, which runs one way: read a model's files, audit them, write a bundle."""

from collections.abc import Iterable
from os import PathLike

from .audit.findings import Audit
from .audit.markers import audit_markers
from .audit.reference import load_reference
from .audit.stop_tokens import StopTokenChooser
from .audit.token_bytes import audit_coverage, audit_decoding, audit_tokenizer
from .audit.turns import audit_chat_templates, end_of_turn_ids, follows_older_template
from .audit.verify import require_extras, verify_bundle
from .audit.vocab_size import choose_vocab_size
from .bundle import Bundle
from .bundle.manifest import FORMAT, ChatTemplates, Manifest
from .bundle.payload import encode_payload
from .errors import PackagingError
from .files import local_path
from .limits import MAX_MANIFEST_BYTES, check_limit
from .model.families import describe_template, named_template
from .model.reader import Model, read_model


def package(
    model: object,
    output: str | PathLike[str] | None = None,
    *,
    template: str | PathLike[str] | None = None,
    chat_template: str | PathLike[str] | None = None,
    stop_tokens: Iterable[int | str] | int | str | None = None,
    vocab_size: int | None = None,
    revision: str | None = None,
    name: str | None = None,
    strict: bool = False,
    verify: bool = False,
) -> Bundle:
    """Makes the bundle for a model, and writes it to the folder `output` if one is given.

    Args:
        model: A folder, a tokenizer file, a Hugging Face or web-llm id, or a live tokenizer.
        template: A conversation template's name, or a file that describes one.
        chat_template: A Jinja file, or a JSON file with a `chat_template`, in place of the model's own.
        stop_tokens: Ids or texts in place of those that the files state. A turn's end is always one.
        vocab_size: The model's number of logits, where no config states it.
        revision: A branch, tag or commit of a Hugging Face repository.
        name: The manifest's `model`. By default the hub id or the folder's name.
        strict: Raise for whatever would be a warning.
        verify: Raise unless transformers and XGrammar agree with the bundle. Needs both installed.

    Raises:
        PackagingError: The input is unusable. Nothing was written.
    """
    if verify:
        require_extras()
    requested = _as_tokens(stop_tokens)
    requested_size = _as_size(vocab_size)
    folder = None if output is None else local_path(output, code="unwritable")
    _check_text("--revision", revision)
    _check_text("`name`", name)

    found = read_model(model, revision, chat_template)
    vocabulary, config = found.vocabulary, found.config
    named = named_template(template, config)

    audit = Audit()
    audit_tokenizer(vocabulary, audit)
    size = choose_vocab_size(requested_size, config, vocabulary, audit)
    sample = audit_chat_templates(found, audit)
    end_of_turn = end_of_turn_ids(sample, vocabulary)
    if follows_older_template(found, named, end_of_turn, audit):
        found.chat_templates, sample, end_of_turn = None, None, []
    is_place = isinstance(model, str | PathLike)
    chooser = StopTokenChooser(vocabulary, size.value, config, named, end_of_turn, audit, is_place)
    stops = chooser.choose(requested)
    audit_markers(found, sample, stops, size, audit)
    audit_decoding(config, vocabulary, audit)

    control = {
        token_id: vocabulary.name(token_id) for token_id in vocabulary.control if token_id < size.value
    }
    control |= {stop.id: stop.text for stop in stops}
    tokens = [b"" if i in control else vocabulary.text.get(i, b"") for i in range(size.value)]
    audit_coverage(tokens, audit)
    if strict and audit.warnings:
        messages = "\n".join(warning.message for warning in audit.warnings)
        raise PackagingError(f"{messages}\n--strict makes this an error.", code=audit.warnings[0].code)

    described = describe_template(named, vocabulary)
    jinja = found.chat_templates
    payload, payload_entry = encode_payload(tokens, control)
    manifest = Manifest(
        format=FORMAT,
        model=name or found.name,
        revision=found.revision,
        vocab_size=size.value,
        vocab_type=vocabulary.type,
        strips_leading_space=vocabulary.strips_leading_space,
        stop_token_ids=[stop.id for stop in stops],
        stop_tokens=stops,
        sources={
            "vocabulary": vocabulary.source,
            "vocab_size": size.source,
            "vocab_type": vocabulary.source,
            "strips_leading_space": vocabulary.source,
            "stop_token_ids": "; ".join(dict.fromkeys(stop.source for stop in stops)),
            **({"template": described.source} if described else {}),
            **({"chat_template": jinja.source} if jinja else {}),
        },
        template=described.value if described else None,
        chat_template=_chat_templates(found),
        warnings=audit.warnings,
        notes=audit.notes,
        payload=payload_entry,
    )
    check_limit("The manifest's size, templates included,", len(manifest.to_bytes()), MAX_MANIFEST_BYTES)
    bundle = Bundle(manifest, payload)
    if verify:
        bundle.verified = verify_bundle(bundle, load_reference(found))
    if folder is not None:
        bundle.save(folder)
    return bundle


def _chat_templates(model: Model) -> ChatTemplates | None:
    if not model.chat_templates:
        return None
    return ChatTemplates(templates=model.chat_templates.value, special_tokens=model.special_token_texts)


def _plain(given: object) -> object:
    """numpy's and torch's numbers and arrays, as Python's own."""
    return given.tolist() if hasattr(given, "tolist") else given


def _check_text(option: str, given: object) -> None:
    if given is not None and (not isinstance(given, str) or "\0" in given):
        raise PackagingError(f"{option} is a text with no NUL in it, not {given!r}.", code="bad-option")


def _as_size(given: object) -> int | None:
    size = _plain(given)
    if size is None or (type(size) is int and size > 0):
        return size
    raise PackagingError(f"--vocab-size is a whole number above 0, not {given!r}.", code="bad-option")


def _as_tokens(given: object) -> list[int | str]:
    given = _plain(given)
    if given is None:
        return []
    if isinstance(given, str):
        return [given]
    if isinstance(given, int) and not isinstance(given, bool):
        return [int(given)]
    if isinstance(given, Iterable) and not isinstance(given, bytes):
        return [token for item in given for token in _as_tokens(item)]
    raise PackagingError(f"A stop token is an id or a text, not {given!r}.", code="bad-option")
