"""What a chat template makes of a few short conversations."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from .client import TemplateFailure, TemplateRaised, render

_QUESTION, _ANSWER, _NEXT_QUESTION = "What is the capital of France?", "It is Paris.", "And of Peru?"
_TOOL = {
    "type": "function",
    "function": {
        "name": "get_capital",
        "description": "Finds a country's capital.",
        "parameters": {
            "type": "object",
            "properties": {"country": {"type": "string", "description": "The country's name."}},
            "required": ["country"],
        },
    },
}


@dataclass(frozen=True)
class Sample:
    prompt: str
    """For one question."""
    after_last_answer: str
    """What the template writes after the answer that ends a conversation."""
    after_earlier_answer: str
    """What it writes between an answer and the next question."""


class MessageLost(TemplateFailure):
    """The template gives a prompt, and that lacks the question."""


def render_sample(template: str, special_tokens: dict[str, str], *, with_tools: bool = False) -> Sample:
    """Raises `TemplateFailure` if the template is broken."""
    variables: dict[str, object] = {"tools": [_TOOL] if with_tools else None, "documents": None}
    variables |= special_tokens
    try:
        return _render_either_form(template, variables, [])
    except TemplateRaised:  # some templates insist on a system message, or on tools
        with suppress(TemplateFailure):
            return _render_either_form(template, variables | {"tools": [_TOOL]}, [("system", "Be brief.")])
        raise


def _render_either_form(template: str, variables: dict[str, object], lead: list[tuple[str, str]]) -> Sample:
    turns = [*lead, ("user", _QUESTION), ("assistant", _ANSWER), ("user", _NEXT_QUESTION)]
    try:
        return _render_turns(template, variables, [{"role": role, "content": text} for role, text in turns])
    except MessageLost:  # some templates for images read only a list of parts
        in_parts = [{"role": role, "content": [{"type": "text", "text": text}]} for role, text in turns]
        with suppress(TemplateFailure):
            return _render_turns(template, variables, in_parts)
        raise


def _render_turns(template: str, variables: dict[str, object], messages: Sequence[object]) -> Sample:
    ends = ((-2, True), (-1, False), (None, True))
    calls = [variables | {"messages": messages[:end], "add_generation_prompt": adds} for end, adds in ends]
    prompt, *answered = render(template, calls)
    if _QUESTION.lower() not in prompt.lower():
        raise MessageLost("leaves the user's message out of the prompt")
    return Sample(prompt, *(text.partition(_ANSWER)[2].partition(_NEXT_QUESTION)[0] for text in answered))
