"""The core and the page in Firefox and WebKit."""

import json

import jsonschema
import pytest

from tests.playground.driver import link
from tests.support.other_browsers import firefox, webkit
from tests.support.serve import wait_for

pytestmark = pytest.mark.slow

SCHEMA = {
    "type": "object",
    "properties": {
        "word": {"type": "string", "pattern": "^[α-ω]{2,6}$"},
        "day": {"type": "string", "format": "date"},
        "sizes": {"type": "array", "items": {"type": "integer", "maximum": 99}, "uniqueItems": True},
    },
    "required": ["word", "day", "sizes"],
}
# Seeded walks through budgeted masks. Each gives its text, and a sum over every mask on the way.
WALKS = """async (given) => {
    const [schema, bundleUrl] = JSON.parse(given);
    const { compile, loadBundle } = await import(`${location.origin}/runtime/index.js`);
    const bundle = await loadBundle(bundleUrl);
    const grammar = compile(bundle, { schema });
    let seed = 1;
    return JSON.stringify([0, 10, 40].map((slack) => {
        const matcher = grammar.matcher({ maxTokens: grammar.minTokens + slack });
        const bytes = [];
        let sum = 0;
        while (!matcher.done) {
            const mask = matcher.mask();
            const ids = [];
            for (let id = 0; id < bundle.vocabSize; id++) if ((mask[id >> 5] >>> id % 32) & 1) ids.push(id);
            sum = mask.reduce((total, word) => (total * 31 + word) | 0, sum);
            const id = ids[(seed = (seed * 48271) % 2147483647) % ids.length];
            matcher.accept(id);
            bytes.push(...bundle.tokenBytes(id));
        }
        return [new TextDecoder().decode(new Uint8Array(bytes)), sum];
    }));
}"""


@pytest.fixture(scope="module", params=[firefox, webkit])
def other(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("home")) as browser:
        yield browser


def shows(browser, selector, text):
    read = "(selector) => { const it = document.querySelector(selector); return it?.textContent ?? '' }"
    wait_for(lambda: text in browser.call(read, selector))
    return browser.call(read, selector)


def test_the_core_gives_chromiums_masks(other, page, server):
    given = json.dumps([SCHEMA, server.bundles[0]["url"]])
    other.open(server.url)
    walks = json.loads(other.call(WALKS, given))
    for text, _ in walks:
        jsonschema.validate(json.loads(text), SCHEMA)
    page.goto(server.url)
    assert walks == json.loads(page.evaluate(WALKS, given))


def test_the_page_steps_checks_undoes_and_keeps_its_work(other, server):
    other.open(server.url)
    shows(other, "#allowed-count", "of 49,152 tokens")
    other.click("#finish")
    shows(other, "#step-status", "Complete and valid")
    output = shows(other, "#step-output", "guest_name")
    other.click("#views [value=text]")
    shows(other, "#validity", '/room is "twin"')

    other.type("#text", "!")
    shows(other, "#validity", "not JSON")
    other.reload()
    shows(other, "#validity", "not JSON")
    other.shortcut("#text", "z")
    shows(other, "#validity", '/room is "twin"')
    shows(other, "#step-output", output)


def test_a_model_runs_on_the_cpu(other, onnx_server):
    other.open(link(onnx_server, view="model", kind="regex", presets={"regex": "Time of day"}, maxTokens=8))
    shows(other, "#model-status", "runs it on the CPU")
    other.click("#load")
    shows(other, "#model-status", "is loaded")
    other.click("#generate")
    shows(other, "#ours .status", "Valid")
    shows(other, "#stock .status", "Invalid")
