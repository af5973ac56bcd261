"""Holds the markers that a model's templates write against its tokenizer, its size and each other."""

import re
from collections.abc import Sequence

from ..bundle.manifest import StopToken
from ..errors import PackagingError
from ..model.chat_templates import OPTION
from ..model.configs import MLC_CONFIG, Fact
from ..model.declarations import TOKENIZER_CONFIG
from ..model.reader import Model
from ..sandbox.samples import Sample
from .findings import Audit

_TAG = re.compile(r"<[^<>\s]{1,60}>|\[/?[A-Z_]{2,40}\]|◁[^◁▷\s]{1,40}▷")
_ENDING = re.compile(rf"{_TAG.pattern}|\[/?[a-z_]{{2,40}}\]|<\|[^<>\n]{{1,60}}>?")
"""A turn's end is also known in lower case, with spaces, or with its bracket left open."""
_MEDIA = re.compile(r"image|img|audio|video|vision|media", re.IGNORECASE)
_BEFORE_ROLE = re.compile(r"(\W.*?)(?:system|user|assistant|tool)", re.IGNORECASE)
_USUAL_BOS = re.compile(r"<s>|<bos>|<.(?:begin|start).?of.?(?:text|sentence).>")


def audit_markers(
    model: Model, sample: Sample | None, stops: Sequence[StopToken], size: Fact[int], audit: Audit
) -> None:
    _check_embedded(model, size)
    if not model.chat_templates:
        return
    source = model.chat_templates.source
    _check_declared(model)
    _check_roles(model, stops, audit)
    if sample:
        _check_ending(model, source, sample, stops)
        _check_conversation(model, source, audit)


def _is_written(name: str, model: Model) -> bool:
    """Whether a chat template can write this token in a conversation of text, by any branch."""
    source = _template_text(model)
    if _MEDIA.search(name):
        return False
    roles = [role for role, text in model.special_tokens.items() if text == name]
    # Phi's template makes `<|user|>` of '<|' + role + '|>'.
    joined = _BEFORE_ROLE.match(name)
    starts = [joined[1] + end for end in ("'", '"', "{{")] if joined else []
    return any(spelling in source for spelling in (name, *roles, *starts))


def _template_text(model: Model) -> str:
    return "\n".join(model.chat_templates.value.values()) if model.chat_templates else ""


def _check_embedded(model: Model, size: Fact[int]) -> None:
    vocabulary = model.vocabulary
    for token_id in sorted(i for i in vocabulary.control if i >= size.value):
        name = vocabulary.name(token_id)
        if _is_written(name, model) or any(name in text for text in model.config.turn_texts):
            raise PackagingError(
                f"The model's template writes {name!r}, id {token_id}, but {size.source} is {size.value}, so "
                "the model cannot read that token. Call `model.resize_token_embeddings(len(tokenizer))` "
                "before you train it, or pass --vocab-size if that size is wrong.",
                code="tokenizer-too-large",
            )


def _check_declared(model: Model) -> None:
    vocabulary = model.vocabulary
    for clash in vocabulary.clashes:
        if _is_written(clash.piece, model) and not vocabulary.find(clash.piece):
            raise PackagingError(
                f"The chat template writes {clash.piece!r}. {clash.source} says that this is id "
                f"{clash.token_id}, but {vocabulary.source} has {vocabulary.name(clash.token_id)!r} there, "
                f"so the model would read it as plain text. Rename the token in {vocabulary.source} too.",
                code="marker-unknown",
            )


def _check_roles(model: Model, stops: Sequence[StopToken], audit: Audit) -> None:
    """Jinja prints nothing for a variable that has no value. A tokenizer's class can give it one."""
    names = map(model.vocabulary.name, model.vocabulary.markers())
    candidates = {"bos_token": next(filter(_USUAL_BOS.fullmatch, names), None), "eos_token": stops[0].text}
    for role, candidate in candidates.items():
        if role in model.special_tokens or not re.search(rf"\b{role}\b", _template_text(model)):
            continue
        fault = f"The chat template uses {role}, which no file states"
        if candidate:
            raise PackagingError(
                f'{fault}, so prompts would lack it. Add a line such as "{role}": "{candidate}" to '
                f"{TOKENIZER_CONFIG}, with null if the model has none, or give {OPTION} the original "
                f"model's {TOKENIZER_CONFIG}.",
                code="special-token-unstated",
            )
        audit.note("special-token-unstated", f"{fault}. Prompts leave it out, as in transformers.")


def _check_ending(model: Model, source: str, sample: Sample, stops: Sequence[StopToken]) -> None:
    """A marker that is no token can close an answer only if a stop token follows it."""
    vocabulary = model.vocabulary
    last, earlier = sample.after_last_answer.strip(), sample.after_earlier_answer.strip()
    tag = _ENDING.match(last or earlier)
    # Where only the next message ends an answer, a mark such as `<human>` is meant as text.
    if not tag or not vocabulary.knows_control_ids or not (last or tag[0].startswith(("<|", "<｜"))):
        return
    endings = [text for text in (last, earlier) if text.startswith(tag[0])]
    is_marker = any(map(vocabulary.is_marker, vocabulary.find(tag[0])))
    if not is_marker and not all(any(stop.text in text for stop in stops) for text in endings):
        raise PackagingError(
            f"The chat template, from {source}, ends a turn with {tag[0]!r}, which is no control token of "
            f"{vocabulary.source}, so the model has no token to stop on. Use the tokenizer that it was "
            f"trained with, or pass {OPTION} a template that ends each answer with {stops[0].text!r}.",
            code="marker-unknown",
        )


def _check_conversation(model: Model, source: str, audit: Audit) -> None:
    """web-llm prompts with one template and we with the other, and the model was trained on only one."""
    ends = {"<s>", "</s>", model.special_tokens.get("bos_token"), model.special_tokens.get("eos_token")}
    tags = dict.fromkeys(tag for text in model.config.turn_texts for tag in _TAG.findall(text))
    foreign = [tag for tag in tags if tag not in ends and not _is_written(tag, model)]
    if not foreign:
        return
    fault = (
        f"The conversation template in {MLC_CONFIG} marks turns with {', '.join(map(repr, foreign))}, which "
        f"the chat template from {source} never writes"
    )
    if source != OPTION:
        raise PackagingError(
            f"{fault}. One of the two is not what the model was trained on. Convert the model with the right "
            f"--conv-template, or pass {OPTION} the right chat template, which may be this one.",
            code="template-clash",
        )
    audit.warn("template-clash", f"{fault}. The bundle follows yours; web-llm's own prompts do not.")
