import { beforeAll, describe, expect, test } from "vitest";
import UNSUPPORTED from "../../../webconstrain/sandbox/unsupported.json" with { type: "json" };
import { renderTemplate } from "../../src/chat/jinja/index.ts";
import { JsonText } from "../../src/chat/jinja/json.ts";
import { CASES, DATA } from "./jinja-cases.ts";
import { applyChatTemplate, jinjaNames } from "./oracle.ts";

const NAMES = Object.keys(JSON.parse(DATA));
const withData = (source: string) => `{% set ${NAMES} = ${NAMES.map((name) => `data.${name}`)} %}\n${source}`;
const variables = {
  data: new JsonText(DATA),
  bos_token: "<s>",
  eos_token: "</s>",
  tools: null,
  documents: null,
};
const fails = (code: string) => expect.objectContaining({ name: "WebConstrainError", code });

describe("a template gives what Python gives", () => {
  let expected: ReturnType<typeof applyChatTemplate>;
  beforeAll(() => {
    const rest = `"conversation": [{"role": "user", "content": ""}], "data": ${DATA}`;
    expected = applyChatTemplate(
      CASES.map((source) => `{"chat_template": ${JSON.stringify(withData(source))}, ${rest}}`),
    );
  }, 120_000);

  test.each(CASES.map((source, index) => [source, index] as const))("%j", (source, index) => {
    const render = () => renderTemplate(withData(source), variables);
    if (expected[index].error === undefined) expect(render()).toBe(expected[index].text);
    else expect(render, expected[index].error).toThrow(fails("template-error"));
  });
});

describe("the packager's list of what is not supported", () => {
  test.each(Object.entries(UNSUPPORTED))("has %s", (_, example) => {
    expect(() => renderTemplate(example, {})).toThrow(fails("template-error"));
  });

  test("has each of Jinja's names that the interpreter lacks", () => {
    const uses = {
      filter: (name) => `{{ 'a' | ${name} }}`,
      test: (name) => `{{ ['a'] | select('${name}') | list }}`,
      function: (name) => `{{ ${name}() }}`,
      method: (name) => `{{ 'a'.${name}() }}`,
    };
    const lacks = (kind, name) => {
      try {
        return !renderTemplate(`${uses[kind](name)}.`, {});
      } catch (error) {
        return [`no ${kind} named`, `'${name}' is undefined`].some((phrase) =>
          error.message.includes(phrase),
        );
      }
    };
    const lacking = Object.entries(jinjaNames()).flatMap(([kind, names]) =>
      names.filter((name) => lacks(kind, name)).map((name) => `the ${kind} \`${name}\``),
    );
    const listed = Object.keys(UNSUPPORTED).filter((feature) => /^the (?!tag)/.test(feature));
    expect(lacking.sort()).toEqual(listed.sort());
  });
});

test("an error quotes the template's message", () => {
  expect(() => renderTemplate("{{ raise_exception('Roles must alternate') }}", {})).toThrow(
    "The model's chat template failed on this request: Roles must alternate",
  );
  expect(() => renderTemplate("a\n{{ b", {})).toThrow("cannot be read: the tag on line 2 is never closed");
});

const doubling = (start: string, twice: string) =>
  `{% set ns = namespace(x=${start}) %}{% for _ in range(99) %}{% set ns.x = ${twice} %}{% endfor %}`;

test.each([
  "{% for a in range(99999) %}{% for b in people %}{% for c in people %}{% for d in people %}{% endfor %}{% endfor %}{% endfor %}{% endfor %}",
  "{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}",
  "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
  "{{ range(10 ** 9) }}",
  "{{ 'x' * 10 ** 9 }}",
  "{{ [0] * 10 ** 9 }}",
  "{{ 9 ** (9 ** 9) }}",
  "{{ ('x' * 99999).replace('x', 'y' * 99999) }}",
  "{{ people | map('center', 7000000) | list }}",
  "{{ people | tojson(indent=7000000) }}",
  doubling("'x'", "ns.x + ns.x"),
  doubling("[]", "[ns.x, ns.x]"),
  doubling("9", "ns.x * ns.x"),
  "x".repeat(200_001),
])("a template that takes too much is stopped (%#)", (source) => {
  expect(() => renderTemplate(source, { people: Array(99).fill("a") })).toThrow(fails("template-limit"));
});

test.each(["constructor", "__proto__", "prototype", "toString", "call", "fields", "length"])(
  "no value shows JavaScript's %s",
  (name) => {
    const source = `{% for x in ['', [], {}, 1, none, range, namespace(), ''.strip] %}{{ x.${name} }}{{ x['${name}'] }}{{ x | attr('${name}') }}{% endfor %}{{ ${name} }}{{ globalThis }}`;
    expect(renderTemplate(source, {})).toBe("");
    expect(() => renderTemplate(`{{ 1 | ${name} }}`, {})).toThrow(fails("template-error"));
  },
);
