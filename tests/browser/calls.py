"""Runs the modules under pages/, and the examples in docs/, in a page."""

import json
import re

from tests.support.paths import ROOT

IMPORTS = {
    "webconstrain": "/dist/index.js",
    "webconstrain/tokenizer": "/dist/tokenizer.js",
    "webconstrain/gpu": "/dist/gpu.js",
    "webconstrain/xgrammar": "/dist/xgrammar.js",
    "webconstrain/transformers": "/dist/transformers.js",
    "@mlc-ai/web-xgrammar": "/node_modules/@mlc-ai/web-xgrammar/lib/index.js",
    "@huggingface/transformers": "/node_modules/@huggingface/transformers/dist/transformers.js",
}


def call(page, site, module, function, argument=None):
    """What a function exported by pages/`module`.js returns. Calls to one site share a page."""
    _open(page, site)
    script = "async ([module, name, argument]) => (await import(`/pages/${module}.js`))[name](argument)"
    return page.evaluate(script, [module, function, argument])


def run_docs_example(page, site, name, exports=(), index=0):
    """Runs a JavaScript example of docs/`name` as written.

    Returns the arguments of each `console.log`. The variables named in `exports` become `globalThis.example`.
    """
    source = re.findall(r"```js\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL)[index]
    source = source.replace('"/bundles/', '"/cache/bundles/')
    source = f"export const logged = []; const console = {{ log: (...all) => logged.push(all) }};\n{source}"
    source += f"export {{ {', '.join(exports)} }};"
    _open(page, site)
    script = """async (source) => {
        const file = new Blob([source], { type: "text/javascript" });
        globalThis.example = await import(URL.createObjectURL(file));
        return example.logged;
    }"""
    return page.evaluate(script, source)


def _open(page, site):
    if not page.url.startswith(f"{site}/"):
        page.goto(site)
        page.add_script_tag(type="importmap", content=json.dumps({"imports": IMPORTS}))
