/** The standard string formats, as regular expressions that match the whole string. */

import { nearName } from "../near-name.ts";

export interface Format {
  /** Every match is valid. It is what gets written. */
  readonly narrow: string;
  /** Every valid string matches, by any common reading. It is what gets avoided under a negation. */
  readonly wide: string;
  readonly maxLength?: number;
  /** What `narrow` leaves out, where that is enough to tell the caller. */
  readonly omits?: string;
}

const HEX = "[0-9A-Fa-f]";
const BY_FOUR = "(0[48]|[2468][048]|[13579][26])";
const YEAR = "([1-9]\\d{3}|0[1-9]\\d\\d|00[1-9]\\d|000[1-9])";
const MONTH_DAY = "((0[1-9]|1[0-2])-(0[1-9]|1\\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)";
const DATE = `(${YEAR}-${MONTH_DAY}|(\\d\\d${BY_FOUR}|${BY_FOUR}00)-02-29)`;
const CLOCK = "([01]\\d|2[0-3]):[0-5]\\d";
// Nine places keep 59.999... from rounding up to a leap second.
const TIME = `${CLOCK}:[0-5]\\d(\\.\\d{1,9})?([Zz]|[+-]${CLOCK})`;
const WIDE_TIME = "\\d\\d:\\d\\d:\\d\\d.*";
const DURATION_TIME = "T(\\d+H(\\d+M(\\d+S)?)?|\\d+M(\\d+S)?|\\d+S)";
const DURATION = `P((\\d+Y(\\d+M(\\d+D)?)?|\\d+M(\\d+D)?|\\d+D)(${DURATION_TIME})?|${DURATION_TIME}|\\d+W)`;

const OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const IPV4 = `${OCTET}(\\.${OCTET}){3}`;
const GROUP = `${HEX}{1,4}`;
const LAST_TWO = `(${GROUP}:${GROUP}|${IPV4})`;
/** With up to `before` groups ahead of the `::`, this is what follows it. */
const IPV6_TAILS = [5, 4, 3, 2, 1, 0].map((count) => `(${GROUP}:){${count}}${LAST_TWO}`).concat(GROUP, "");
const IPV6 = `((${GROUP}:){6}${LAST_TWO}|${IPV6_TAILS.map(
  (tail, before) => `${before ? `((${GROUP}:){0,${before - 1}}${GROUP})?` : ""}::${tail}`,
).join("|")})`;

const ALNUM = "[A-Za-z0-9]";
const LDH = "[A-Za-z0-9-]";
// Hyphens in the third and fourth places mark punycode, whose validity no automaton can check.
const LABEL = `${ALNUM}(${LDH}{0,2}${ALNUM}|${LDH}(${ALNUM}${LDH}|-${ALNUM})${LDH}{0,58}${ALNUM})?`;
const HOSTNAME = `${LABEL}(\\.${LABEL})*`;
const ATOM = "[\\w!#$%&'*+/=?^`{|}~-]+";
const MAIL_LABEL = `${ALNUM}(${LDH}*${ALNUM})?`;
const EMAIL = `${ATOM}(\\.${ATOM})*@${MAIL_LABEL}(\\.${MAIL_LABEL})+`;

const ENCODED = `%${HEX}{2}`;
const INTERNATIONAL =
  "\\xa0-\\u200d\\u2010-\\u2029\\u202f-\\ud7ff\\uf900-\\ufdcf\\ufdf0-\\uffef\\u{10000}-\\u{1fffd}";

/** RFC 3986, or RFC 3987 when `extra` holds its further characters. */
function uri(extra: string, allowsRelative: boolean): string {
  const char = (more: string) => `([\\w.~!$&'()*+,;=${more}${extra}-]|${ENCODED})`;
  const segments = `(/${char(":@")}*)*`;
  const authority = `//(${char(":")}*@)?(\\[${IPV6}\\]|${char("")}*)(:\\d*)?${segments}`;
  const rooted = `${authority}|/(${char(":@")}+${segments})?`;
  const absolute = `[A-Za-z][A-Za-z0-9+.-]*:(${rooted}|${char(":@")}+${segments})`;
  const relative = allowsRelative ? `|${rooted}|(${char("@")}+${segments})?` : "";
  return `(${absolute}${relative})(\\?${char(":@/?")}*)?(#${char(":@/?")}*)?`;
}

const WIDE_URI = "[A-Za-z][A-Za-z0-9+.-]*:\\S*";
const VARIABLE = `(\\w|${ENCODED})+(:[1-9]\\d{0,3}|\\*)?`;
const TEMPLATE = `([!#$&(-;=?-[\\]_a-z~${INTERNATIONAL}]|${ENCODED}|\\{[+#./;?&]?${VARIABLE}(,${VARIABLE})*\\})*`;
const POINTER = "(/([^~/]|~[01])*)*";

const REGEX_ESCAPE = "\\\\[dDwWsSnrt^$\\\\.*+?()[\\]{}|/]";
const REGEX_CLASS = `\\[\\^?([^\\\\[\\]^-]|${REGEX_ESCAPE}|a-[fz]|A-[FZ]|[01]-9)+-?\\]`;
const REGEX_COUNT = "(([*+?]|\\{\\d{1,3},?\\}|\\{[01],[1-9]\\d{0,2}\\}|\\{\\d,[1-9]\\d{1,2}\\})\\??)?";
const regexWith = (group: string) =>
  `([|^$]|([^^$\\\\*+?()[\\]{}|]|${REGEX_ESCAPE}|${REGEX_CLASS}${group})${REGEX_COUNT})*`;
const REGEX = regexWith(`|\\((\\?:)?${regexWith(`|\\((\\?:)?${regexWith("")}\\)`)}\\)`);

const AMOUNT = "\\d+([.,]\\d+)?";
const amounts = (units: string) => [...units].map((unit) => `(${AMOUNT}${unit})?`).join("");
/** ISO 8601 allows fractions and skipped units, which RFC 3339's `duration` does not. */
export const ISO_DURATION: Format = {
  narrow: `P(?=.)${amounts("YMWD")}(T(?=.)${amounts("HMS")})?`,
  wide: "[+-]?P.+",
};

const ANY = "[^]*";

export const FORMATS: ReadonlyMap<string, Format> = new Map(
  Object.entries({
    date: { narrow: DATE, wide: `${DATE}|0000-\\d\\d-\\d\\d` },
    time: { narrow: TIME, wide: WIDE_TIME },
    "date-time": { narrow: `${DATE}[Tt]${TIME}`, wide: `\\d{4}-\\d\\d-\\d\\d[Tt\\s]${WIDE_TIME}` },
    duration: { narrow: DURATION, wide: "[+-]?P.+" },
    email: { narrow: EMAIL, wide: "[^]*@[^]*", omits: "quoted names, and domains without a dot" },
    "idn-email": { narrow: EMAIL, wide: "[^]*@[^]*", omits: "all but plain ASCII addresses" },
    hostname: { narrow: HOSTNAME, wide: "[A-Za-z0-9.-]+", maxLength: 253, omits: "punycode labels" },
    "idn-hostname": { narrow: HOSTNAME, wide: ANY, maxLength: 253, omits: "non-ASCII and punycode labels" },
    ipv4: { narrow: IPV4, wide: "\\d+(\\.\\d+){3}" },
    ipv6: { narrow: IPV6, wide: "[0-9A-Fa-f]*:[0-9A-Fa-f:.]+" },
    uri: { narrow: uri("", false), wide: WIDE_URI },
    "uri-reference": { narrow: uri("", true), wide: "[!-~]*" },
    iri: { narrow: uri(INTERNATIONAL, false), wide: "[A-Za-z][A-Za-z0-9+.-]*:[^ ]*" },
    "iri-reference": { narrow: uri(INTERNATIONAL, true), wide: "[^ ]*" },
    "uri-template": { narrow: TEMPLATE, wide: ANY },
    uuid: {
      narrow: `${HEX}{8}(-${HEX}{4}){3}-${HEX}{12}`,
      wide: "([UuRrNn]{3}:[UuIiDd]{4}:)?[0-9A-Fa-f-]{36}",
    },
    "json-pointer": { narrow: POINTER, wide: POINTER },
    "relative-json-pointer": { narrow: `(0|[1-9]\\d*)(#|${POINTER})`, wide: "\\d[^]*" },
    regex: {
      narrow: REGEX,
      wide: ANY,
      omits: "lookarounds, rarer escapes and ranges, and groups over two deep",
    },
  }),
);

const SYNONYMS = new Map(
  Object.entries({ url: "uri", guid: "uuid", timestamp: "date-time", "ip-address": "ipv4" }),
);

/** The standard format that an unknown one was probably meant to be. pydantic's `uuid4` is no slip. */
export function formatMeant(name: string): string | undefined {
  if (/^(uuid\d|data|mime)$/.test(name)) return undefined;
  return SYNONYMS.get(name.toLowerCase()) ?? nearName(name, [...FORMATS.keys()]);
}
