"""The views that need no weights."""

import json

import jsonschema
import pytest
from playwright.sync_api import expect

from tests.playground.driver import MARKUP, PHONE, Playground


def test_pick_undo_and_stop(playground):
    playground.write("Regex", "yes|no")
    texts = playground["#tokens .text"]
    expect(texts).to_have_text(["yes", "no", "ye", "n", "y"], use_inner_text=True)
    expect(playground["#tokens .bytes"].first).to_have_text("79 65 73")
    playground["#tokens button"].nth(2).click()
    expect(texts).to_have_text(["s"])
    playground.press("Undo")
    playground.pick("no")
    expect(playground["#tokens button"]).to_have_text(["<|im_end|>#2stop token"])
    playground["#tokens button"].click()
    expect(playground["#step-status"]).to_have_text("Complete and valid, 2 tokens")
    playground.press("Reset")
    expect(playground["#step-output"]).to_be_empty()


def test_search_by_text_id_and_bytes(playground):
    playground.write("Regex", ".+")
    first = playground["#tokens .text"].first
    for query, text in [(" the", "␣the"), ("#260", "␣the"), ("0xc3 a9", "é")]:
        playground["#search"].fill(query)
        expect(first).to_have_text(text)
    playground["#search"].fill("<|endoftext|>")
    expect(playground["#shown"]).to_have_text("The mask forbids <|endoftext|> (#0) here.")
    playground.enter("#search", "")
    expect(playground["#step-output"]).to_be_empty()
    playground.pick("0xc3")
    expect(playground["#step-output"]).to_have_text("‹c3›")
    playground.pick("0xa9")
    expect(playground["#step-output"]).to_have_text("é")
    expect(playground["#tokens button"]).to_have_count(24)
    playground.press("Show more")
    expect(playground["#tokens button"]).to_have_count(264)


def test_the_random_sampler_ends_within_the_budget(playground):
    schema = {"type": "array", "items": {"type": "string"}, "minItems": 3}
    playground.write("JSON Schema", json.dumps(schema))
    playground.enter("#budget", 2)
    expect(playground["#step-note"]).to_contain_text("Raise the budget")
    playground.enter("#budget", 20)
    jsonschema.validate(json.loads(playground.finish()), schema)
    assert playground["#step-output .token"].count() <= 20
    assert playground["#step-output .budget"].count() > 0


def test_both_paths_are_named_and_allow_the_same_tokens(playground):
    playground.write("Regex", "[a-z ]+")
    counts = set()
    for path in ("WebGPU", "CPU"):
        playground.choose("Compute on", path)
        expect(playground["#mask-path"]).to_have_text(path, timeout=120_000)
        counts.add(playground["#allowed-count"].text_content())
    assert len(counts) == 1


def test_a_pasted_text_shows_where_it_breaks(playground):
    playground.write("Regex", r"😀\n😀(yes|no)[0-9]")
    playground.tab("Check text")
    playground["#text"].fill("😀\n😀maybe")
    expect(playground["#validity"]).to_contain_text("line 2, column 2")
    expect(playground["#verdict mark"]).to_have_text("m")
    expect(playground[".expected li"]).to_have_text(["n", "y"])
    playground["#text"].fill("😀\n😀no")
    expect(playground["#validity"]).to_contain_text("ends too soon")
    expect(playground[".expected li"]).to_have_text(["0 to 9"])


def test_a_long_text_is_scrolled_to_its_fault_and_a_fix_admits_its_layout(playground):
    playground.write("JSON Schema", '{"items": {"properties": {"qty": {"maximum": 99}}}}')
    playground.tab("Check text")
    field = playground["#text"]
    field.fill(json.dumps([{"qty": 150 if n == 40 else n} for n in range(80)], indent=2))
    expect(playground["#validity li"]).to_have_text("/40/qty is 150, but must be at most 99. maximum")
    expect(playground["#validity mark"]).to_be_in_viewport()
    playground["#validity li button"].click()
    assert field.evaluate("it => it.value.slice(it.selectionStart, it.selectionEnd)") == '"qty": 150'
    assert field.evaluate("it => (it.scrollTop + it.clientHeight / 2) / it.scrollHeight") == pytest.approx(
        0.5, abs=0.02
    )
    playground.page.keyboard.insert_text('"qty": 15')
    expect(playground[".question h2 + .badge"]).to_have_text(["Valid", "No"])
    playground.press("Set Whitespace to Flexible")
    expect(playground[".question h2 + .badge"]).to_have_text(["Valid", "Yes"])


def test_the_bundle_view(playground):
    playground.tab("Bundle")
    expect(playground["#stop-tokens tbody tr"]).to_have_count(1)
    expect(playground["#stop-tokens td"]).to_contain_text(["2", "<|im_end|>", "generation_config.json"])
    expect(playground["#control-tokens"]).to_contain_text("<|endoftext|>")
    playground.choose("Bundle", "odd")
    expect(playground["#bundle-view .notice.warn"].first).to_contain_text("40")
    playground.page.get_by_role("button", name="Show all").press("Enter")
    expect(playground["#control-tokens tr:focus"]).to_be_visible()


def test_markup_stays_text(playground):
    playground.choose("Bundle", "odd")
    playground.write("JSON Schema", json.dumps({"$ref": f"#/{MARKUP}"}), outcome="1 error")
    expect(playground["#findings"]).to_contain_text(MARKUP)
    assert playground["main img"].count() == 0
    playground.write("Regex", ".*")
    playground.pick("#489")
    expect(playground["#step-output"]).to_have_text(MARKUP)
    playground["#search"].fill("#489")
    expect(playground["#tokens .text"]).to_have_text(MARKUP)
    playground.tab("Check text")
    playground["#text"].fill(f"{MARKUP}\n{MARKUP}")
    expect(playground["#verdict"]).to_contain_text(MARKUP)
    expect(playground["#control-tokens"]).to_contain_text(f"<b>{MARKUP}</b>")
    assert playground["main img[onerror], main b"].count() == 0


def test_the_keyboard_alone_is_enough(playground):
    keyboard = playground.page.keyboard

    def tab_to(selector):
        for _ in range(30):
            keyboard.press("Tab")
            if playground[f"{selector}:focus"].count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("#kinds button")
    keyboard.press("ArrowRight")
    tab_to(".cm-content")
    keyboard.press("ControlOrMeta+a")
    keyboard.type("yes|no")
    expect(playground["#tokens button"]).to_have_count(5)
    tab_to("#tokens button")
    for key in ("ArrowRight", "Enter", "Enter", "Enter"):
        keyboard.press(key)
    expect(playground["#step-output"]).to_have_text("no<|im_end|>")
    tab_to("#views button")
    keyboard.press("End")
    keyboard.press("Tab")
    expect(playground["#bundle-view"]).to_be_focused()
    keyboard.press("End")
    expect(playground["#control-tokens tr"].last).to_be_in_viewport()


def test_a_phone_in_the_dark_needs_no_other_host(browser, server):
    with browser.new_context(viewport=PHONE, color_scheme="dark", has_touch=True) as context:
        urls = []
        context.on("request", lambda request: urls.append(request.url))
        playground = Playground(context.new_page())
        playground.open(server.url)
        playground["#tokens button"].last.tap()
        playground["#shown"].scroll_into_view_if_needed()
        expect(playground["#step-output .token"]).to_be_in_viewport()
        playground.finish()
        for view in ("Step through", "Check text", "Bundle", "Extract", "Run a model"):
            playground.tab(view)
            assert playground.fits_its_window(), view
        expect(playground["#model-status"]).to_contain_text("Loading downloads it")
        assert playground.fits_its_window()
        assert [url for url in urls if not url.startswith(server.url)] == []

        playground.write("Regex", "(", outcome="1 error")
        playground.tab("Bundle")
        expect(playground["#blocker li"]).to_be_in_viewport()

        expect(playground["body"]).to_have_css("background-color", "rgb(14, 19, 20)")
        playground.press("Switch between light and dark")
        expect(playground["body"]).to_have_css("background-color", "rgb(243, 242, 237)")
