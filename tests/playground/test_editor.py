"""The editor: presets, findings in place, and the link."""

import json

import pytest
from playwright.sync_api import expect

from tests.playground.driver import Playground

KINDS = ["JSON Schema", "Regex", "EBNF", "Tools"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_preset_finishes_and_its_sample_text_breaks(playground, kind):
    playground.tab(kind)
    presets = playground["#preset option:not([disabled])"].all_text_contents()
    assert len(presets) >= 2
    for preset in presets:
        playground.choose("Preset", preset)
        playground.tab("Step through")
        text = playground.finish()
        playground.tab("Check text")
        expect(playground["#verdict .notice"]).to_contain_text("first breaks")
        playground["#text"].fill(text)
        expect(playground["#verdict .notice"]).to_contain_text("whole text matches")


def tools(*parameters):
    functions = [{"name": f"f{n}", "parameters": each} for n, each in enumerate(parameters)]
    return json.dumps([{"type": "function", "function": function} for function in functions])


@pytest.mark.parametrize(
    ("kind", "source", "marked"),
    [
        ("JSON Schema", '{"properties": {"a/b": {"minLength": "two"}}}', '"minLength": "two"'),
        ("JSON Schema", '{"anyOf": [true, {"$ref": "#/absent"}]}', '"$ref": "#/absent"'),
        ("JSON Schema", '{"type": "string",\n oops}', "oops"),
        ("Regex", r"(a+)b\1", r"\1"),
        ("Regex", "ab)c", ")"),
        ("EBNF", 'root ::= "a"\n  | absent', "absent"),
        ("Tools", tools({}, {"properties": {"n": {"type": "float"}}}), '"type": "float"'),
        ("Tools", tools({}, {}).replace("f1", "f0"), '"name": "f0"'),
        ("Tools", '{"type": "structural_tag", "format": {"type": "absent"}}', '"type": "absent"'),
    ],
)
def test_an_error_is_marked_in_place(playground, kind, source, marked):
    playground.write(kind, source, outcome="1 error")
    assert "".join(playground[".cm-lintRange-error"].all_text_contents()) == marked
    playground["#findings button"].click()
    playground.page.wait_for_function("text => getSelection().toString() === text", arg=marked)
    expect(playground["#finish"]).to_have_attribute("aria-disabled", "true")


def test_a_narrowing_is_marked_and_the_schema_still_runs(playground):
    playground.write("JSON Schema", '{"type": "string", "format": "email", "maxLength": 9}')
    expect(playground["#findings"]).to_contain_text("Narrowed")
    assert "".join(playground[".cm-lintRange-warning"].all_text_contents()) == '"format": "email"'
    assert len(json.loads(playground.finish())) <= 9


def test_each_kind_keeps_its_draft(playground):
    playground.write("Regex", "mine+")
    playground.tab("EBNF")
    playground.tab("Regex")
    expect(playground[".cm-content"]).to_have_text("mine+")


def test_a_link_carries_the_whole_state(playground, browser):
    playground.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    playground.choose("Bundle", "odd")
    playground.write("Regex", "é[a-c]{3}")
    playground.page.get_by_label("Ignore case").check()
    text = playground.finish()
    playground.press("Copy link")
    expect(playground["#share"]).to_have_text("Copied")

    with browser.new_context() as context:
        other = Playground(context.new_page())
        other.open(playground.page.evaluate("navigator.clipboard.readText()"))
        expect(other["#step-output"]).to_have_text(text + "<|im_end|>")
        expect(other[".cm-content"]).to_have_text("é[a-c]{3}")
        expect(other["#bundle"]).to_have_value("odd")
        expect(other["#ignoreCase"]).to_be_checked()


def test_a_damaged_link_is_reported(playground, server):
    playground.page.goto(server.url + "#eJyrVkrKz0tVslJ")
    expect(playground["#notices"]).to_contain_text("link is damaged")
    playground.finish()
