"""The extract view. The quick tests run random weights, so each field has a pattern that one quote fits."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.model.onnx import onnx_model_folder
from tests.playground.driver import MARKUP, PHONE, SLOW, Playground, link
from tests.support.serve import serve

TEXT = f"😀 {MARKUP}\r\n\r\nSigned by Zoë\r\nLind & Co 😀 today"


def schema_of(optional=(), **patterns):
    properties = {name: {"type": "string", "pattern": f"^{each}$"} for name, each in patterns.items()}
    required = [name for name in patterns if name not in optional]
    return json.dumps({"type": "object", "properties": properties, "required": required})


def load(page, server):
    page.add_init_script("delete Navigator.prototype.gpu")
    playground = Playground(page)
    playground.open(link(server, view="extract"))
    expect(playground["#extract-status"]).to_have_text("Load a model first")
    expect(playground["#extract"]).to_have_attribute("aria-disabled", "true")
    expect(playground["#model-status"]).to_contain_text("runs it on the CPU")
    playground.press("Load")
    expect(playground["#model-status"]).to_contain_text("is loaded", **SLOW)
    return playground


@pytest.fixture(scope="module")
def loaded(browser, onnx_server):
    with browser.new_context() as context:
        playground = load(context.new_page(), onnx_server)
        yield playground
        assert playground.errors == []


def test_sources_that_overlap_are_marked_and_linked_until_the_question_changes(loaded):
    patterns = {"name": "Zoë Lind", "firm": "Lind & Co", "again": "Lind & Co", "tag": "<img.*>"}
    loaded.write("JSON Schema", schema_of(["phone"], **patterns, phone=r"\d{9}"))
    loaded.paste_passage(TEXT)
    assert loaded.extract() == {
        "/name": '"Zoë Lind"',
        "/firm": '"Lind & Co"',
        "/again": '"Lind & Co"',
        "/tag": f'"{MARKUP}"',
        "/phone": "Not found",
    }
    assert [loaded.marked(f"/{name}") for name in patterns] == ["ZoëLind", "Lind & Co", "Lind & Co", MARKUP]
    expect(loaded["#passage .label"]).to_have_count(4)
    expect(loaded["#fields td:last-child"]).to_have_text([re.compile("%$")] * 4 + [""])
    assert loaded["main img[onerror]"].count() == 0

    lit = loaded["#fields .lit td:first-child"]
    # The middle of this mark is the label of the name that ends inside it.
    firm = loaded["#passage mark"].get_by_text("& Co")
    firm.hover(position={"x": firm.bounding_box()["width"] - 4, "y": 8})
    expect(lit).to_have_text(["/firm", "/again"])
    loaded["#unquoted"].press("Tab")
    expect(loaded["#passage mark.lit"]).to_have_text(["Zoë", "Lind"])
    box = loaded.page.get_by_label("Text to read")
    for key in ("ControlOrMeta+Home", "End"):
        box.press(key)
    expect(lit).to_have_text(["/tag"])

    for change in (lambda: box.press("x"), lambda: loaded.choose("Key order", "Any")):
        change()
        expect(loaded["#extract-status"]).to_have_text("Out of date")
        expect(loaded["#passage mark"]).to_have_count(0)
        loaded.press("Undo the last change")
        expect(loaded["#extract-status"]).to_contain_text("Read in")
        assert loaded.marked("/tag") == MARKUP
    loaded.page.set_viewport_size(PHONE)
    assert loaded.fits_its_window()


def test_a_field_that_no_quote_fits_is_refused_until_it_is_unquoted(loaded):
    loaded.write("JSON Schema", schema_of(summary="hello"))
    loaded.paste_passage(TEXT)
    assert loaded.extract("Refused") == {}
    expect(loaded["#extract-error"]).to_contain_text("summary")
    loaded["#unquoted"].fill("sumary")
    loaded.extract("Refused")
    expect(loaded["#extract-error"]).to_contain_text('"/sumary", but the schema has no such field')
    loaded["#unquoted"].fill("summary, ")
    assert loaded.extract() == {"/summary": '"hello" No source'}
    expect(loaded["#extract-error"]).to_be_hidden()
    loaded["#unquoted"].clear()


def test_a_long_text_shows_values_on_the_way_and_stop_keeps_them(loaded):
    loaded.write("JSON Schema", schema_of(city="Oslo"))
    loaded.paste_passage("The committee met in Oslo and agreed on nothing.\n" * 10_000)
    assert loaded.extract("%") == {"/city": '"Oslo"'}
    expect(loaded["#extract-progress"]).to_be_visible()
    loaded.press("Stop")
    expect(loaded["#extract-status"]).to_have_text("Stopped")
    loaded.press("/city")
    expect(loaded["#passage mark"]).to_be_in_viewport()
    expect(loaded["#extract"]).to_have_attribute("aria-disabled", "false")


def test_what_is_missing_is_named(loaded):
    loaded.tab("Regex")
    expect(loaded["#extract-lack"]).to_contain_text("needs a JSON Schema")
    loaded.tab("JSON Schema")
    loaded.choose("Preset", "Recursive outline")
    expect(loaded["#extract-lack"]).to_contain_text("Paste a text")
    expect(loaded["#extract"]).to_have_attribute("aria-disabled", "true")
    loaded.press("Open the example")
    expect(loaded["#preset"]).to_have_value("Hotel booking")


@pytest.mark.slow
def test_the_example_on_real_weights(page):
    with serve(onnx_model_folder("granite-lean")) as server:
        playground = load(page, server)
        values = playground.extract()
    assert values["/phone"] == "Not found"
    assert values["/arrival"] == '"2031-05-14"'
    sources = {"/guest_name": "Amara Okafor", "/arrival": "14 May 2031", "/nights": "three"}
    assert {pointer: playground.marked(pointer) for pointer in sources} == sources
