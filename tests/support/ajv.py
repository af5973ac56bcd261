"""Validates JSON texts with ajv, in Node."""

import json
import subprocess

from tests.support.paths import WEB

_SCRIPT = """
const { default: Ajv } = await import("ajv/dist/2020.js");
const { default: addFormats } = await import("ajv-formats");
const { json } = await import("node:stream/consumers");
const ajv = addFormats(new Ajv({ strict: false }));
const [schema, texts] = await json(process.stdin);
const isValid = (text) => { try { return validate(JSON.parse(text)); } catch { return false; } };
const validate = ajv.compile(schema);
console.log(JSON.stringify(texts.filter((text) => !isValid(text))));
"""


def invalid_texts(schema, texts):
    """The texts that are not JSON, or do not fit the schema under draft 2020-12."""
    command = ["node", "--input-type=module", "--eval", _SCRIPT]
    request = json.dumps([schema, texts]).encode()
    result = subprocess.run(command, cwd=WEB, input=request, stdout=subprocess.PIPE, check=True, timeout=60)
    return json.loads(result.stdout)
