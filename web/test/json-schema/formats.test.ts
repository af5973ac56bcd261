import { isIPv6 } from "node:net";
import { expect, test } from "vitest";
import { ajvFor } from "../../conformance/ajv.ts";
import { FORMATS } from "../../src/grammar/front-ends/json-schema/formats.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";
import { generators } from "./generators.ts";
import { expectLanguage, grammarOf, range } from "./support.ts";

const EXAMPLES = {
  date: ["2000-02-29", "1900-02-29"],
  time: ["23:59:59.25+05:30", "24:00:00Z"],
  "date-time": ["2024-01-31T08:00:00Z", "2024-01-31T08:00:00"],
  duration: ["P1Y2M3DT4H5M6S", "P1W2D"],
  email: ["a.b+c@mail.example.org", "a..b@example.org"],
  "idn-email": ["zoë.用户@münchen.example", "ë@ü"],
  hostname: [`${"a".repeat(63)}.example`, `${"a".repeat(64)}.example`],
  "idn-hostname": ["bücher-straße.例え.भारत", "-ü.example"],
  ipv4: ["192.168.0.255", "192.168.0.256"],
  ipv6: ["::ffff:1.2.3.4", "1::2::3"],
  uri: ["https://u@[::1]:80/a%20b?q=1#f", "/relative"],
  "uri-reference": ["../a?b", "a b"],
  iri: ["https://例え.jp/é", "é"],
  "iri-reference": ["é#a", "\\a"],
  "uri-template": ["/a/{b}{?c,d*}", "/a/{b"],
  uuid: ["3b9f1c2e-7a44-4d10-9c3e-5f60718293A4", "3b9f1c2e7a444d109c3e5f60718293a4"],
  "json-pointer": ["/a~1b/0", "/a~2"],
  "relative-json-pointer": ["1/a", "01/a"],
  regex: ["^(a|[b0-9]+){1,3}\\.$", "(a"],
};

/** ajv has no international formats. Each is checked as the plain one, with other characters as letters. */
const plainName = (format) => format.replace("idn-", "").replace("iri", "uri");

test.each([...FORMATS.keys()])(
  "%s admits only what ajv does, and its negation only what ajv does not",
  (format) => {
    const [good, bad] = EXAMPLES[format].map((text) => JSON.stringify(text));
    expectLanguage({ type: "string", format }, [good], [bad]);
    const validate = ajvFor(2020).compile({ format: plainName(format) });
    const grammar = grammarOf({ type: "string", format }, { whitespace: "compact" });
    const negated = grammarOf({ not: { type: "string", format } });
    const random = seededRandom(3);
    for (let walk = 0; walk < 60; walk++) {
      const { text } = randomWalk(grammar, random, { maxTokens: grammar.minTokens + walk });
      const value = JSON.parse(text);
      expect(validate(/^(iri|idn)/.test(format) ? value.replace(/[^ -~]/gu, "z") : value), text).toBe(true);
      expect(negated.matches(text), text).toBe(false);
      for (const variant of [
        value.slice(1),
        `${value}.`,
        value.replace(/[T:]/, " "),
        value.replace(/Z$/i, "+01"),
      ]) {
        if (validate(variant)) expect(negated.matches(JSON.stringify(variant)), variant).toBe(false);
      }
    }
  },
);

test.each([
  ["uuid4", "3b9f1c2e-7a44-4d10-9c3e-5f60718293a4", "3b9f1c2e-7a44-1d10-9c3e-5f60718293a4"],
  ["ipvanyaddress", "10.0.0.1 ::1", "localhost"],
  ["ipv4network", "0.0.0.0/0 172.16.0.0/12 10.0.0.1/32", "172.17.0.0/12 10.0.0.1/24"],
  ["ipv6network", "::/0 fc00::/7 2001:db8::/29 2001:db8:0:100::/56 ::1/128", "fd00::/7 2001:db8::/16"],
  [
    "http-url",
    "http://localhost:8080 https://a.b/c?d=%20#e https://[::1]/",
    "ftp://a.b http:// http://a:65536",
  ],
  ["email", "a@b1.xn--p1ai", "a@1.2.3.4"],
  ["idn-hostname", "пример.рф مثال.com ไทย.th", "aא.com 1.א"],
])("%s takes %s", (format, good, bad) => {
  const quoted = (texts) => texts.split(" ").map((text) => JSON.stringify(text));
  expectLanguage({ type: "string", format }, quoted(good), quoted(bad), { strict: true });
});

test("dates follow the calendar", () => {
  const grammar = grammarOf({ type: "string", format: "date" });
  const pad = (number, width = 2) => String(number).padStart(width, "0");
  const dates = [
    ...range(14 * 33, (index) => `2023-${pad(index % 14)}-${pad(Math.floor(index / 14))}`),
    ...range(2500, (year) => `${pad(year + 1, 4)}-02-29`),
  ];
  const exists = (date) => new Date(date).toJSON()?.startsWith(date) === true;
  expect(dates.filter((date) => grammar.matches(`"${date}"`))).toEqual(dates.filter(exists));
});

test("IPv6 addresses are those that Node takes", () => {
  const grammar = grammarOf({ type: "string", format: "ipv6" });
  const { list, pick } = generators(seededRandom(1));
  const texts = range(4000, () =>
    list(1, 9, () => pick(["", "", "1", "a0", "FFFF", "0", "1.2.3.4"])).join(":"),
  );
  expect(texts.filter((text) => grammar.matches(`"${text}"`))).toEqual(texts.filter((text) => isIPv6(text)));
});
