"""Runs the cases of pages/behaviour/ on the `engine` in a page's global scope."""

import re

from tests.support.paths import ROOT

CASE_FILES = {
    path.name: path.read_text() for path in sorted((ROOT / "tests/browser/pages/behaviour").glob("*.js"))
}
CASE_NAMES = re.findall(r'^  async "(.+)"\(', "".join(CASE_FILES.values()), re.M)
BASE = {"messages": [{"role": "user", "content": "Hi"}], "seed": 1, "temperature": 1, "max_tokens": 48}


def run_case(page, entry, name, **request):
    script = """async ([entry, name, base]) => {
      const { expect } = await import("/node_modules/chai/index.js");
      const { CASES } = await import("/pages/behaviour/index.js");
      await CASES[name]({ ...(await import(`/dist/${entry}.js`)), expect, engine, base });
    }"""
    page.evaluate(script, [entry, name, BASE | request])
