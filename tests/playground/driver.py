"""Works the playground as a person would."""

import base64
import json
import re
import zlib

from playwright.sync_api import expect

MARKUP = "<img/src=x/onerror=alert(1)>"
PHONE = {"width": 360, "height": 740}
SLOW = {"timeout": 100_000}
# The sampler and the model's seed both come from Math.random.
SEEDED = "{ let state = 7; Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647; }"
PASTE = """(box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


def link(server, **work):
    return f"{server.url}#{base64.urlsafe_b64encode(zlib.compress(json.dumps(work).encode())).decode()}"


class Playground:
    def __init__(self, page):
        self.page = page
        self.errors = []
        page.add_init_script(SEEDED)
        page.on("pageerror", lambda error: self.errors.append(error.stack))

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def open(self, url):
        self.page.goto(url)
        expect(self["#compiled"]).to_contain_text("Compiled")

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).select_option(label=option)

    def write(self, kind, source, outcome="Compiled"):
        self.tab(kind)
        self["#compiled"].evaluate("status => status.replaceChildren()")  # so that the old one is not awaited
        self.page.get_by_label("Constraint source").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(source)
        expect(self["#compiled"]).to_contain_text(outcome)

    def enter(self, selector, value):
        self[selector].fill(str(value))
        self[selector].press("Enter")

    def refuse_clipboard(self):
        """Chromium denies whatever a grant leaves out."""
        self.page.context.grant_permissions(["geolocation"])

    def generate(self, prompt, budget):
        self["#prompt"].fill(prompt)
        self.enter("#maxTokens", budget)
        self.press("Generate")
        expect(self["#generate"]).to_have_attribute("aria-disabled", "false", **SLOW)
        return self["#ours .transcript"].text_content()

    def paste_passage(self, text):
        box = self.page.get_by_label("Text to read")
        box.press("ControlOrMeta+a")
        box.evaluate(PASTE, text)

    def extract(self, outcome="Read in"):
        """The table's values by field."""
        self["#extract"].click()
        status = self["#extract-status"]
        expect(status).to_contain_text(re.compile(f"{outcome}|Read in|Refused|Failed"), **SLOW)
        assert outcome in status.text_content(), self["#extract-error"].text_content()
        fields, values = (self[f"#fields td:nth-child({n})"].all_text_contents() for n in (1, 2))
        return dict(zip(fields, map(str.strip, values), strict=True))

    def marked(self, pointer):
        return "".join(self[f'#passage mark[data-field="{pointer}"]'].all_text_contents())

    def pick(self, query):
        self["#search"].fill(query)
        expect(self["#tokens button"].first).to_be_visible()
        self["#search"].press("Enter")

    def finish(self):
        """The text that the random sampler ends with."""
        expect(self["#tokens button"].first).to_be_visible()
        self.press("Finish at random")
        expect(self["#step-status"]).to_contain_text("Complete and valid")
        return "".join(self["#step-output .token"].all_text_contents()[:-1])

    def fits_its_window(self):
        return self.page.evaluate(
            """() => [document.documentElement, ...document.querySelectorAll(".view, .card, .tabs")]
                .every((box) => box.scrollWidth <= box.clientWidth)"""
        )
