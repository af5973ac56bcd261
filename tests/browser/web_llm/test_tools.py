"""OpenAI-shaped tool calls, in each family's own format."""

import json

import jsonschema
import pytest

from tests.browser.web_llm.driver import HELLO, TEXT, finished_text, joined, rejection, valid_value

PARAMETERS = {
    "weather": {
        "type": "object",
        "properties": {"city": {"$ref": "#/$defs/city"}},
        "required": ["city"],
        "$defs": {"city": {"enum": ["Oslo", "Rome"]}},
    },
    "time": {"type": "object", "maxProperties": 0},
}
TOOLS = [
    {
        "type": "function",
        "function": {"name": "weather", "description": "Costs $& more", "parameters": PARAMETERS["weather"]},
    },
    {"type": "function", "function": {"name": "time"}},
]
OSLO = '{"city": "Oslo"}'
HERMES_CALL = '<tool_call>\n{"name": "time", "arguments": {}}\n</tool_call>'

# For each model: two calls as its family writes them, and how it is given their results.
NATIVE = {
    "qwen": (
        f'<tool_call>\n{{"name": "weather", "arguments": {OSLO}}}\n</tool_call>\n{HERMES_CALL}',
        "<|im_start|>user\n<tool_response>\nrain\n</tool_response>\n<tool_response>\nnoon\n</tool_response>",
    ),
    "llama3": (
        f'<|python_tag|>{{"name": "weather", "parameters": {OSLO}}}; {{"name": "time", "parameters": {{}}}}',
        "<|start_header_id|>ipython<|end_header_id|>\n\nrain\nnoon",
    ),
    "mistral": (
        f'[TOOL_CALLS] [{{"name": "weather", "arguments": {OSLO}}}, {{"name": "time", "arguments": {{}}}}]',
        '[TOOL_RESULTS]{"content": "rain", "call_id": ',
    ),
    "plain": (
        f'{{"name": "weather", "arguments": {OSLO}}}\n{{"name": "time", "arguments": {{}}}}',
        "Result of weather: rain\nResult of time: noon",
    ),
}


def calls_of(choice):
    assert choice["finish_reason"] == "tool_calls", choice
    calls = choice["message"]["tool_calls"]
    assert len({call["id"] for call in calls}) == len(calls)
    pairs = [(call["function"]["name"], json.loads(call["function"]["arguments"])) for call in calls]
    for name, arguments in pairs:
        jsonschema.validate(arguments, PARAMETERS[name])
    return pairs


@pytest.mark.parametrize("model", NATIVE)
@pytest.mark.slow
def test_parallel_calls_and_their_results_in_the_native_format(families, model):
    script, results = NATIVE[model]
    messages = [{"role": "system", "content": "Be brief."}, *HELLO]
    request = {"model": model, "tools": TOOLS, "max_tokens": 128}
    choice = families.choice(messages=messages, script=script, **request)
    assert calls_of(choice) == [("weather", {"city": "Oslo"}), ("time", {})]
    assert choice["message"]["content"] is None
    prompt = families.seen()["text"]
    assert prompt.index("Be brief.") < prompt.index('"description": "Costs $& more"') < prompt.index("Hi")

    answers = zip(choice["message"]["tool_calls"], ["rain", "noon"], strict=True)
    messages += [choice["message"]]
    messages += [{"role": "tool", "tool_call_id": call["id"], "content": text} for call, text in answers]
    assert finished_text(families.choice(messages=messages, script="Wet.", **request)) == "Wet."
    assert results in families.seen()["text"]


def test_a_named_tool_is_the_one_called(main):
    named = {"type": "function", "function": {"name": "weather"}}
    [(name, _)] = calls_of(
        main.choice(model="chatml", script=HERMES_CALL, tools=TOOLS, tool_choice=named, max_tokens=96)
    )
    assert name == "weather"


def test_an_invented_name_becomes_a_real_one(main):
    script = '<tool_call>\n{"name": "launch", "arguments": {}}\n</tool_call>'
    request = {"tools": TOOLS, "parallel_tool_calls": False, "max_tokens": 96}
    assert len(calls_of(main.choice(model="chatml", script=script, **request))) == 1


def test_a_stream_has_text_and_then_calls(engine):
    chunks = engine.create(
        model="chatml", script=f"Wait.\n{HERMES_CALL}", tools=TOOLS, stream=True, max_tokens=96
    )
    choice = joined(chunks)
    assert calls_of(choice) == [("time", {})]
    assert choice["message"]["content"] == "Wait."


def test_none_calls_nothing(main):
    choice = main.choice(model="chatml", script="No.", tools=TOOLS, tool_choice="none")
    assert finished_text(choice) == "No."
    assert "weather" not in main.seen()["text"]


def test_prose_ends_as_it_would_without_tools(main):
    request = {"model": "chatml", "tools": TOOLS}
    assert finished_text(main.choice(script="Done END more", **request)) == "Done "
    choice = main.choice(script="and so on " * 9, max_tokens=4, **request)
    assert (choice["finish_reason"], choice["message"]["content"]) == ("length", "and so on")


def test_a_schema_shapes_a_reply_that_calls_nothing(main):
    request = {"model": "chatml", "tools": TOOLS, "max_tokens": 96}
    valid_value(main.choice(TEXT, script='{"text": "hi"}', **request), TEXT)
    assert calls_of(joined(main.create(TEXT, script=HERMES_CALL, stream=True, **request))) == [("time", {})]


def tool(**function):
    return {"type": "function", "function": function}


@pytest.mark.parametrize(
    ("request_", "path"),
    [
        ({"tools": TOOLS, "tool_choice": tool(name="launch")}, "/tool_choice"),
        ({"tools": [], "tool_choice": "required"}, "/tool_choice"),
        ({"tools": [*TOOLS, tool(name="time")]}, "/tools/2/function/name"),
        ({"tools": ["time"]}, "/tools/0"),
        ({"tools": [tool(name="f", parameters={"type": "string"})]}, "/tools/0/function/parameters"),
    ],
)
def test_a_bad_offer_is_refused(engine, request_, path):
    with rejection("invalid-request", path=path):
        engine.create(**request_)


def test_findings_point_into_the_callers_schemas(main):
    schema = {"properties": {"json_schema": {"type": "string", "pattern": r"(a)\1"}}}
    request = {"tools": [tool(name="天気 now"), tool(name="f", parameters=schema)], "max_tokens": 64}
    answer = {"type": "object", "properties": schema["properties"]}
    choice = main.choice(answer, model="chatml", script="{}", options={"onUnsupported": "report"}, **request)
    assert {finding["path"] for finding in choice["webconstrain"]["findings"]} == {
        "/tools/1/function/parameters/properties/json_schema/pattern",
        "/properties/json_schema/pattern",
    }


def test_a_bad_schema_names_its_tool(engine):
    broken = tool(name="broken", parameters={"properties": {"a": {"type": "text"}}})
    with rejection("invalid-schema", 'Tool "broken"', "/tools/2/function/parameters/properties/a/type"):
        engine.create(tools=[*TOOLS, broken])
