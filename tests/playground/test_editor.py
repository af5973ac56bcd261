"""The editor: presets, pastes, and findings in place. What each paste means is tested in web/test/demo."""

import json

from playwright.sync_api import expect

KINDS = ["JSON Schema", "Regex", "EBNF", "Tools"]


def test_every_preset_finishes_with_a_text_that_gets_two_yeses(playground):
    for kind in KINDS:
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
