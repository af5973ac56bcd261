"""What a chat template makes of a few short conversations."""

from dataclasses import dataclass

from .client import TemplateFailure, render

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
    """The same, for an answer that another question follows."""


class _MessageLost(TemplateFailure):
    pass


def render_sample(template: str, special_tokens: dict[str, str], *, with_tools: bool = False) -> Sample:
    """Raises `TemplateFailure` if the template is broken."""
    variables: dict[str, object] = {"tools": [_TOOL] if with_tools else None, "documents": None}
    variables |= special_tokens
    texts = [_QUESTION, _ANSWER, _NEXT_QUESTION]
    try:
        return _render_turns(template, variables, list(texts))
    except _MessageLost:  # some templates for images read only a list of parts
        return _render_turns(template, variables, [[{"type": "text", "text": text}] for text in texts])


def _render_turns(template: str, variables: dict[str, object], contents: list[object]) -> Sample:
    roles = ("user", "assistant", "user")
    messages = [{"role": role, "content": content} for role, content in zip(roles, contents, strict=True)]
    calls = [variables | {"messages": messages[:n], "add_generation_prompt": n != 2} for n in (1, 2, 3)]
    prompt, *answered = render(template, calls)
    if _QUESTION not in prompt:
        raise _MessageLost("leaves the user's message out of the prompt")
    return Sample(prompt, *(text.partition(_ANSWER)[2] for text in answered))
