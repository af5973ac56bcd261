"""The editor: presets, pastes, and findings in place. What each paste means is tested in web/test/demo."""

import json

import pytest
from playwright.sync_api import expect

from tests.playground.driver import PHONE


@pytest.mark.parametrize(
    "kinds", [["JSON Schema", "Lark", "Tools"], pytest.param(["Regex", "EBNF"], marks=pytest.mark.slow)]
)
def test_every_preset_finishes_with_a_text_that_gets_two_yeses(playground, kinds):
    for kind in kinds:
        playground.tab(kind)
        presets = playground["#preset option"].all_text_contents()
        assert len(presets) >= 2
        for preset in presets:
            playground.choose("Preset", preset)
            playground.tab("Step through")
            text = playground.finish()
            playground.tab("Check text")
            expect(playground[".question h2 + .badge"]).to_have_text(["Invalid", "No"])
            playground["#text"].fill(text)
            expect(playground[".question h2 + .badge"]).to_have_text(["Valid", "Yes"])


def test_a_pasted_request_is_converted_and_its_error_marked_in_place(playground):
    source = "{ response_format: { type: 'json_schema', json_schema: { schema: { minLength: 'two' } } } }"
    playground.write("JSON Schema", source, outcome="1 error")
    playground["#findings .fix"].click()
    expect(playground["#findings"]).to_contain_text("Using the schema at /response_format/json_schema/schema")
    marked = '"minLength": "two"'
    assert "".join(playground[".cm-lintRange-error"].all_text_contents()) == marked
    playground["#findings button.row"].click()
    playground.page.wait_for_function("text => getSelection().toString() === text", arg=marked)
    expect(playground["#finish"]).to_have_attribute("aria-disabled", "true")


def test_a_narrowing_is_marked_and_the_schema_still_runs(playground):
    playground.write("JSON Schema", '{"type": "string", "format": "email", "maxLength": 9}')
    expect(playground["#findings"]).to_contain_text("Narrowed")
    assert "".join(playground[".cm-lintRange-warning"].all_text_contents()) == '"format": "email"'
    assert len(json.loads(playground.finish())) <= 9


@pytest.mark.slow
@pytest.mark.parametrize("size", [{"width": 1280, "height": 720}, PHONE])
def test_an_error_leaves_the_line_of_the_caret_in_sight(playground, size):
    playground.page.set_viewport_size(size)
    playground.write("Lark", 'start: "a"' + '\n  | "b"' * 60)
    playground.page.keyboard.type(" absent")
    expect(playground["#findings"]).to_contain_text("absent")
    expect(playground[".cm-lintRange-error"]).to_be_in_viewport(ratio=1)
