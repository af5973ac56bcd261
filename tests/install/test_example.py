"""Runs examples/invoice against the built package, on real weights."""

import json
import shutil

from tests.install.shell import run
from tests.model.onnx import onnx_model_folder
from tests.support.paths import ROOT, WEB


def test_the_invoice_example(tmp_path):
    for name in ("main.js", "package.json"):
        shutil.copy(ROOT / "examples/invoice" / name, tmp_path)
    for name in json.loads((tmp_path / "package.json").read_text())["dependencies"]:
        link = tmp_path / "node_modules" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(WEB if name == "webconstrain" else WEB / "node_modules" / name)

    invoice, _, _, call, *answer = run("node", "main.js", onnx_model_folder("granite"), cwd=tmp_path).split(
        "\n"
    )
    value = json.loads(invoice)
    assert [(item["quantity"], item["unit_price"]) for item in value.pop("items")] == [(1, 899.99), (2, 175)]
    assert value == {"number": "A-1042", "customer": "Maria Lopez", "issued": "2025-03-03", "total": 1249.99}
    assert call.startswith('payment_status({"invoice_number": "A-1042"}) gave {"paid":true')
    assert "17" in "".join(answer)
