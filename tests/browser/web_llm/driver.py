"""Drives a real web-llm engine in a page, and checks its replies."""

import json
from contextlib import contextmanager

import jsonschema
import pytest

HELLO = [{"role": "user", "content": "Hi"}]
PERSON = {
    "type": "object",
    "properties": {
        "full_name": {"type": "string", "maxLength": 8},
        "age_in_years": {"type": "integer", "minimum": 0, "maximum": 120},
    },
    "required": ["full_name", "age_in_years"],
    "additionalProperties": False,
}
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


class Rejected(Exception):
    """`code` is None unless the page got a WebConstrainError."""

    def __init__(self, code, path, message):
        super().__init__(f"{code} at {path}: {message}")
        self.code, self.path, self.message = code, path, message


@contextmanager
def rejection(code, match=None, path=None):
    with pytest.raises(Rejected, match=match) as caught:
        yield
    assert caught.value.code == code, caught.value
    assert path in (None, caught.value.path)


class Engine:
    def __init__(self, page, models, in_worker, package="@mlc-ai/web-llm"):
        self.page, self.models, self.model = page, models, None
        page.goto(models.origin)
        script = "async (setup) => (await import('/pages/web-llm-page.js')).open(setup)"
        library = f"/node_modules/{package}/lib/index.js"
        page.evaluate(script, {"records": models.records(), "inWorker": in_worker, "library": library})

    def run(self, function, argument=None):
        """Calls a function in the page, where `engine`, `host` and both entries' exports are global."""
        result = self.page.evaluate(f"(argument) => outcome(() => ({function})(argument))", argument)
        if "error" in result:
            raise Rejected(**result["error"])
        return result["value"]

    def host(self, name, *arguments):
        return self.run("(call) => host(...call)", [name, *arguments])

    def reload(self, *names):
        self.models.provide(*names)
        self.model = names[0]
        self.run("(names) => engine.reload(names)", list(names))

    def attach(self, bundles, **options):
        self.models.provide(*([bundles] if isinstance(bundles, str) else (bundles or {}).values()))
        self.host("attach", bundles, options)

    def start(self, *names):
        self.reload(*names)
        self.attach({name: name for name in names})
        return self

    def create(self, schema=None, *, script=None, insists=False, options=None, **request):
        """`chat.completions.create`. A stream gives its chunks. A steered model tries to write `script`."""
        request = {"model": self.model, "messages": HELLO, "seed": 1, "max_tokens": 48} | request
        if schema is not None:
            request["response_format"] = json_format(schema)
        if options:
            request["extra_body"] = request.get("extra_body", {}) | {"webconstrain": options}
        self.host("prepare", request["model"], script, insists)
        self.latest_model = request["model"]
        return self.run(
            """async (request) => {
              const reply = await engine.chat.completions.create(request);
              return request.stream ? collect(reply) : reply;
            }""",
            request,
        )

    def choice(self, *arguments, **request):
        [choice] = self.create(*arguments, **request)["choices"]
        return choice

    def likeliest(self, messages, constrained=True, **request):
        """The likeliest first tokens and their log probabilities, which depend on all that is cached."""
        if constrained:
            request["response_format"] = {"type": "grammar", "grammar": "root ::= [a-z]+"}
        choice = self.choice(messages=messages, max_tokens=2, logprobs=True, top_logprobs=5, **request)
        return {
            entry["token"]: entry["logprob"] for entry in choice["logprobs"]["content"][0]["top_logprobs"]
        }

    def seen(self):
        return self.host("inspect", self.latest_model)


def user(content):
    return {"role": "user", "content": content}


def json_format(schema):
    return {"type": "json_object", "schema": json.dumps(schema)}


def finished_text(choice):
    assert choice["finish_reason"] == "stop", choice
    return choice["message"]["content"]


def valid_value(choice, schema):
    value = json.loads(finished_text(choice))
    jsonschema.validate(value, schema)
    return value


def joined(chunks):
    """A stream's chunks as one choice, put together as OpenAI's clients do."""
    choices = [chunk["choices"][0] for chunk in chunks if chunk["choices"]]
    assert [choice["finish_reason"] for choice in choices[:-1]] == [None] * (len(choices) - 1)
    deltas = [choice["delta"] for choice in choices]
    message = {
        key: "".join(delta.get(key, "") for delta in deltas) for key in ("content", "reasoning_content")
    }
    calls = {}
    for part in (part for delta in deltas for part in delta.get("tool_calls", [])):
        if part["index"] in calls:
            calls[part["index"]]["function"]["arguments"] += part["function"]["arguments"]
        else:
            calls[part["index"]] = part | {"function": dict(part["function"])}
    if calls:
        message["tool_calls"] = list(calls.values())
    tokens = [token for choice in choices for token in choice.get("tokens", [])]
    return choices[-1] | {"message": message, "tokens": tokens}
