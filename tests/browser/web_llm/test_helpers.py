"""`generate` and `stream`, with zod schemas and regular expressions."""

import re

from tests.browser.web_llm.driver import HELLO, rejection

REQUEST = {"model": "chatml", "messages": HELLO, "seed": 1, "max_tokens": 32}


def with_zod(engine, script, body, **request):
    engine.host("prepare", "chatml", script)
    function = (
        f"async (request) => {{ const z = await import('/node_modules/zod/index.js'); return {body}; }}"
    )
    return engine.run(function, REQUEST | request)


def test_a_zod_schema_validates_and_transforms_the_value(engine):
    body = "generate(engine, { schema: z.object({ n: z.string().transform(Number) }) }, request)"
    answer = with_zod(engine, '{"n": "12"}', body)
    assert (answer["value"], answer["text"], answer["budgetShaped"]) == ({"n": 12}, '{"n": "12"}', False)


def test_a_refinement_that_fails_is_an_error(main):
    body = "generate(engine, { schema: z.object({ n: z.int().refine((n) => n % 2 === 0) }) }, request)"
    with rejection("refinement-failed", path="/n"):
        with_zod(main, '{"n": 3}', body)


def test_a_regular_expression_keeps_its_flags(engine):
    assert (
        with_zod(engine, "AB-12", r"generate(engine, { regex: /[a-z]{2}-\d\d/i }, request)")["value"]
        == "AB-12"
    )


def test_a_zod_schema_inside_a_structural_tag(main):
    tag = "{ type: 'structural_tag', format: { type: 'json_schema', json_schema: z.enum(['a', 'b']) } }"
    answer = with_zod(main, None, f"generate(engine, {{ structuralTag: {tag} }}, request)")
    assert re.fullmatch('"[ab]"', answer["value"])


def test_a_zod_schema_as_a_tools_parameters(engine):
    tool = "{ type: 'function', function: { name: 'f', parameters: z.object({ on: z.literal(true) }) } }"
    body = f"chat(engine, {{ ...request, tools: [{tool}], tool_choice: 'required' }})"
    [choice] = with_zod(engine, None, body, max_tokens=64, parallel_tool_calls=False)["choices"]
    assert choice["message"]["tool_calls"][0]["function"] == {
        "name": "f",
        "arguments": '{"on": true}',
        "parsed_arguments": {"on": True},
    }


def test_the_partial_object_grows(engine):
    body = "collect(stream(engine, { schema: z.object({ words: z.array(z.string()) }) }, request))"
    *growing, last = with_zod(engine, '{"words": ["one two", "three"]}', body)
    partials = [update["partial"] for update in growing]
    assert partials.index({"words": ["one"]}) < partials.index({"words": ["one two", "three"]})
    assert not any(update["done"] for update in growing)
    assert last["done"]
    assert last["value"] == {"words": ["one two", "three"]}
    assert last["usage"]["completion_tokens"] > 0


def test_an_unfinished_answer_is_an_error(main):
    request = {"max_tokens": 2, "extra_body": {"webconstrain": {"budget": False}}}
    with rejection("unfinished"):
        with_zod(main, None, "generate(engine, { schema: z.string().min(200) }, request)", **request)


def test_the_ai_sdk_model_takes_a_workers_proxy(worker):
    def content(script, **call):
        worker.host("prepare", "chatml", script)
        return worker.run(
            """async (call) => {
              const { languageModel } = await import("/dist/ai-sdk.js");
              const prompt = [{ role: "user", content: [{ type: "text", text: "Hi" }] }];
              const model = languageModel(engine, { model: "chatml" });
              return (await model.doGenerate({ prompt, maxOutputTokens: 16, ...call })).content;
            }""",
            call,
        )

    as_json = {"type": "json", "schema": {"type": "boolean"}}
    assert content("true", responseFormat=as_json) == [{"type": "text", "text": "true"}]
    assert content("Good day") == [{"type": "text", "text": "Good day"}]
