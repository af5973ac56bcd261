"""One state with one history: no action loses work, and a reload or Back restores all of it."""

import re
import shutil
import signal

import pytest
from playwright.sync_api import expect

from tests.playground.driver import Playground, link
from tests.support.bundles import bundle_path
from tests.support.serve import TINY_MODEL, serve, set_stop_token


def test_presets_tabs_reload_and_back_keep_everything_and_a_link_what_is_shown(playground, browser, server):
    page = playground.page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    playground.choose("Bundle", "odd")
    playground.write("Regex", "é[a-c]{3}")
    page.get_by_label("Ignore case").check()
    output = playground.finish() + "<|im_end|>"
    playground.tab("JSON Schema")
    playground.tab("Check text")
    playground["#text"].fill("my answer")
    playground["#preset"].press("ArrowDown")
    expect(playground["#text"]).to_have_value(re.compile("Aurora kettle"))
    playground["#preset"].press("ArrowUp")

    playground["#text"].press("End")
    page.keyboard.type("!")
    playground.press("Switch between light and dark")
    page.reload()
    expect(playground["html"]).to_have_css("color-scheme", "dark")
    expect(playground["#text"]).to_have_value("my answer!")
    playground["#text"].press("End")
    page.keyboard.type("?")
    page.goto(server.url + "bundles/")
    page.go_back()
    expect(playground["#text"]).to_have_value("my answer!?")
    playground.press("Undo the last change")
    expect(playground["#text"]).to_have_value("my answer!")

    playground.press("Copy link")
    expect(playground["#share"]).to_have_text("Copied")
    with browser.new_context() as context:
        other = Playground(context.new_page())
        other.open(page.evaluate("navigator.clipboard.readText()"))
        expect(other["#text"]).to_have_value("my answer!")
        expect(other["#bundle"]).to_have_value("odd")
        other.tab("Regex")
        expect(other["#editor .cm-content"]).not_to_contain_text("é[a-c]{3}")
    assert page.evaluate("navigator.clipboard.readText()") == page.url

    playground.tab("Regex")
    playground.tab("Step through")
    playground["#share"].click()
    with browser.new_context() as context:
        other = Playground(context.new_page())
        other.open(page.url)
        expect(other["#editor .cm-content"]).to_have_text("é[a-c]{3}")
        expect(other["#step-output"]).to_have_text(output)
        expect(other["#ignoreCase"]).to_be_checked()


def test_with_no_storage_a_reload_keeps_the_drafts_that_the_address_lacks(playground):
    playground.write("Regex", "mine+")
    playground.tab("EBNF")
    playground.page.evaluate("Storage.prototype.setItem = () => { throw new Error('full'); }; 0")
    playground.page.evaluate("dispatchEvent(new Event('blur'))")
    playground.page.reload()
    playground.tab("Regex")
    expect(playground["#editor .cm-content"]).to_have_text("mine+")


def test_undo_never_carries_text_to_another_tab_or_loses_a_restored_draft(playground):
    editor = playground["#editor .cm-content"]
    playground.write("Regex", "mine+")
    playground.tab("EBNF")
    editor.press("ControlOrMeta+z")
    expect(playground["#kinds [aria-selected=true]"]).to_have_text("Regex")
    editor.press("ControlOrMeta+Shift+z")
    expect(editor).to_contain_text("root")
    playground.tab("Regex")
    playground.press("Restore")
    expect(editor).to_contain_text("feat|fix")
    playground.page.keyboard.press("ControlOrMeta+z")
    expect(editor).to_have_text("mine+")


def test_picks_outlast_the_sampler_the_budget_and_the_options(playground):
    playground.write("JSON Schema", '{"type": "array", "items": {"type": "string"}, "minItems": 2}')
    for token in ('["', "Hello", '",', ' "'):
        playground.pick(token)
    output = playground["#step-output"]
    for set_aside, bring_back in [
        (lambda: playground.enter("#budget", 1), lambda: playground.enter("#budget", 30)),
        (
            lambda: playground.choose("Whitespace", "Compact"),
            lambda: playground.choose("Whitespace", "Spaced"),
        ),
    ]:
        set_aside()
        expect(playground[".held"]).to_contain_text(' "')
        bring_back()
        expect(playground["#step-status"]).to_have_text("4 tokens of 30")
    playground["#finish"].dblclick()
    expect(playground["#step-status"]).to_contain_text("Complete and valid")
    first = output.text_content()
    playground.press("Again at random")
    expect(output).not_to_have_text(first)
    assert first.startswith('["Hello", "')
    expect(output).to_have_text(re.compile(r'^\["Hello", "'))


def test_a_damaged_link_and_a_refused_clipboard_say_so(playground, server):
    playground.write("Regex", "mine+")
    playground.page.goto(server.url + "#eJyrVkrKz0tVslJ")
    expect(playground["#notices"]).to_contain_text("link is damaged")
    playground.press("Dismiss")
    expect(playground["#notices .notice"]).to_be_hidden()
    playground.refuse_clipboard()
    playground.press("Copy link")
    expect(playground["#notices"]).to_contain_text("The link is in the address bar")
    address = playground.page.url
    with playground.page.context.new_page() as page:
        other = Playground(page)
        other.open(address)
        expect(other["#editor .cm-content"]).to_have_text("mine+")


@pytest.mark.slow
def test_the_work_outlives_what_happens_to_the_server(page, tmp_path):
    model = shutil.copytree(TINY_MODEL, tmp_path / "model")
    playground = Playground(page)
    output, notices = playground["#step-output"], playground["#notices"]
    with serve(bundle_path("smollm2"), model) as server:
        playground.open(server.url)
        playground.write("Regex", ".+")
        for token in ("Hello", " world"):
            playground.pick(token)
        server.process.send_signal(signal.SIGSTOP)
        try:
            expect(notices).to_contain_text("server does not answer")
        finally:
            server.process.send_signal(signal.SIGCONT)
    playground.choose("Compute on", "CPU")
    expect(playground["#step-status"]).to_have_text("2 tokens of 160")

    with serve(model, bundle_path("smollm2"), "--port", server.url.rstrip("/").rpartition(":")[2]):
        expect(playground["#bundle option"]).to_have_text(["model", "smollm2"])
        expect(playground["#bundle"]).to_have_value("smollm2")
        playground.choose("Bundle", "model")
        expect(playground["#allowed-count"]).to_contain_text("of 512 tokens")
        expect(output).to_have_text("Hello world")
        expect(playground[".held"]).to_have_count(0)
        count = playground["#step-output .token"].count()
        playground.press("Undo")
        expect(playground["#step-output .token"]).to_have_count(count - 1)

        (model / "mlc-chat-config.json").write_text("{")
        expect(playground["#bundle option"].first).to_have_text("model (broken)")
        expect(playground["#bundle-view .notice"]).to_contain_text("no longer package")
        set_stop_token(model, 0, "<|endoftext|>")
        expect(playground["#stop-tokens"]).to_contain_text("<|endoftext|>")
        expect(notices).to_be_empty()


def test_a_bundle_that_is_not_served_is_named_until_another_is_chosen(playground, server):
    playground.page.goto(link(server, bundle="gone"))
    expect(playground["#notices"]).to_contain_text("no bundle named gone")
    playground.choose("Bundle", "smollm2")
    expect(playground["#notices"]).to_be_empty()
