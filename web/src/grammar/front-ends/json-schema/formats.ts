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
const LOCAL_TIME = `${CLOCK}:[0-5]\\d(\\.\\d{1,9})?`;
const TIME = `${LOCAL_TIME}([Zz]|[+-]${CLOCK})`;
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
const mailbox = (atom: string, domain: string) => `${atom}(\\.${atom})*@${domain}`;
const MAIL_DOMAIN = `${MAIL_LABEL}(\\.${MAIL_LABEL})+`;
const PUNYCODE = `xn--${LDH}{0,58}${ALNUM}`;
/** The last label is a word, or the whole would read as an address. */
const DOMAIN = `((${LABEL}|${PUNYCODE})\\.)+([A-Za-z]{1,63}|${PUNYCODE})`;

/** IDNA takes letters that are lower case and normalised. Those of the last range run right to left. */
const IDN_LETTER =
  "[ßςー々]|[^\\P{L}\\p{Lm}\\p{CWKCF}\\0-\\x7f\\u1100-\\u11ff\\ua960-\\ua97f\\ud7b0-\\u{10ffff}\\u0590-\\u08ff]";
/** The vowel signs of Indic scripts and Thai, less those that would join or reorder on normalising. */
const IDN_MARK = "[^\\P{M}\\p{CWKCF}\\0-\\u08ff\\u093c\\u0951-\\u0957\\u0bd7\\u0e4f-\\u{10ffff}]";
const IDN_CHAR = `(${IDN_LETTER})(${IDN_MARK}[\\u0901-\\u0903\\u0e48-\\u0e4c]?)?`;
const LOWER = "[a-z\\d]";
/** These counts keep a label within 63 bytes as punycode, which spends more on characters that lie far apart. */
const IDN_LABEL = `(?=([^.\\u0530-\\uffff]{1,22}|[^.]{1,15})(\\.|$))(${IDN_CHAR}|${LOWER})(-?(${IDN_CHAR}|${LOWER}))*`;
const RTL_LABEL = "[\\u05d0-\\u05ea\\u0621-\\u063f\\u0641-\\u064a\\u0679-\\u06d3]{1,20}";
const idnDomain = (dots: string) =>
  [`${LABEL}|${IDN_LABEL}`, `${RTL_LABEL}|(?=[A-Za-z])${LABEL}`]
    .map((label) => `(${label})(\\.(${label}))${dots}`)
    .join("|");

const ENCODED = `%${HEX}{2}`;
const INTERNATIONAL =
  "\\xa0-\\u200d\\u2010-\\u2029\\u202f-\\ud7ff\\uf900-\\ufdcf\\ufdf0-\\uffef\\u{10000}-\\u{1fffd}";

const PORT = "(\\d{1,4}|[1-5]\\d{4}|6[0-4]\\d{3}|65[0-4]\\d\\d|655[0-2]\\d|6553[0-5])";

/**
 * RFC 3986, or RFC 3987 when `extra` holds its further characters. In a usual one, a port is at most 65535 and
 * follows a host.
 */
function uri(extra: string, allowsRelative: boolean, isUsual = false): string {
  const char = (more: string) => `([\\w.~!$&'()*+,;=${more}${extra}-]|${ENCODED})`;
  const segments = `(/${char(":@")}*)*`;
  const host = `(\\[${IPV6}\\]|${char("")}${isUsual ? "+" : "*"})(:${isUsual ? PORT : "\\d*"})?`;
  const authority = `//((${char(":")}*@)?${host})?${segments}`;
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
const EMAIL = { wide: "[^]*@[^]*", omits: "quoted names, and domains without a dot" };

export const FORMATS: ReadonlyMap<string, Format> = new Map(
  Object.entries({
    date: { narrow: DATE, wide: `${DATE}|0000-\\d\\d-\\d\\d` },
    time: { narrow: TIME, wide: WIDE_TIME },
    "date-time": { narrow: `${DATE}[Tt]${TIME}`, wide: `\\d{4}-\\d\\d-\\d\\d[Tt\\s]${WIDE_TIME}` },
    duration: { narrow: DURATION, wide: "[+-]?P.+" },
    email: { ...EMAIL, narrow: mailbox(ATOM, MAIL_DOMAIN) },
    "idn-email": {
      ...EMAIL,
      narrow: mailbox(`(${ATOM}|[\\p{L}\\p{M}])+`, `(${MAIL_DOMAIN}|${idnDomain("{1,3}")})`),
    },
    hostname: { narrow: HOSTNAME, wide: "[A-Za-z0-9.-]+", maxLength: 253, omits: "punycode labels" },
    "idn-hostname": {
      narrow: `${HOSTNAME}|${idnDomain("{0,3}")}`,
      wide: ANY,
      maxLength: 253,
      omits: "punycode, and international labels that are long, in capitals or in rare scripts",
    },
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

const URL_CHAR = `([\\w.~!$&'()*+,;=:@/?-]|${ENCODED})`;
const WEB_HOST = `(${DOMAIN}|[A-Za-z]${LDH}{0,62}|${IPV4}|\\[${IPV6}\\])(:${PORT})?`;

const count = (length: number) => [...Array(length).keys()];
/** A network's address has no bit set beyond its prefix. */
const IPV4_NETWORK = count(33).map((prefix) => {
  const octets = count(4).map((index) => {
    const bits = Math.max(0, prefix - 8 * index);
    return bits >= 8
      ? OCTET
      : `(${count(1 << bits)
          .map((high) => high << (8 - bits))
          .join("|")})`;
  });
  return `${octets.join("\\.")}/${prefix}`;
});
const IPV6_NETWORK = count(113).map((prefix) => {
  const [groups, zeros] = [prefix >> 4, 16 - (prefix & 15)];
  const digit = ["\\da-f", "02468ace", "048c", "08"][zeros & 3];
  const whole = groups > 0 ? `|(${GROUP}:){1,${groups}}` : "";
  const part =
    zeros < 16 ? `|(${GROUP}:){${groups}}${HEX}{0,${3 - (zeros >> 2)}}[${digit}]0{${zeros >> 2}}:` : "";
  return `(:${whole}${part}):/${prefix}`;
});
const ADDRESSES = {
  address: [IPV4, IPV6],
  interface: [`${IPV4}(/([12]?\\d|3[0-2]))?`, `${IPV6}(/([1-9]?\\d|1[01]\\d|12[0-8]))?`],
  network: [`${IPV4_NETWORK.join("|")}`, `${IPV6_NETWORK.join("|")}|${IPV6}/128`],
};

const base64 = (char: string) => `(${char}{4})*(${char}{2}==|${char}{3}=)?`;
/** Counting to the 254 characters of a whole address would make each of its masks ten times as slow. */
const USUAL_EMAIL = mailbox(ATOM, DOMAIN);

const PATTERNS: [name: string, pattern: string][] = [
  ...count(8).map((index): [string, string] => [
    `uuid${index + 1}`,
    `${HEX}{8}-${HEX}{4}-${index + 1}${HEX}{3}-[89ABab]${HEX}{3}-${HEX}{12}`,
  ]),
  ...Object.entries(ADDRESSES).flatMap(([kind, [four, six]]): [string, string][] => [
    [`ipv4${kind}`, four],
    [`ipv6${kind}`, six],
    [`ipvany${kind}`, `${four}|${six}`],
  ]),
  ...Object.entries({
    byte: base64("[A-Za-z\\d+/]"),
    base64: base64("[A-Za-z\\d+/]"),
    base64url: base64("[\\w-]"),
    decimal: "-?\\d+(\\.\\d+)?",
    fraction: "-?\\d+(\\.\\d+|/[1-9]\\d*)?",
    "date-time-local": `${DATE}T${LOCAL_TIME}`,
    "time-local": LOCAL_TIME,
    "name-email": `(([\\w'-]|[^\\P{L}\\ud7b0-\\u{10ffff}])+ )+<${USUAL_EMAIL}>|${USUAL_EMAIL}`,
    "http-url": `https?://(\\w+(:\\w+)?@)?${WEB_HOST}([/?]${URL_CHAR}*)?(#${URL_CHAR}*)?`,
  }),
];

/**
 * What `strict` enforces: the formats of OpenAPI and pydantic, and standard ones without the odd values that parsers
 * refuse.
 */
export const USUAL_FORMATS: ReadonlyMap<string, Format> = new Map([
  ...PATTERNS.map(([name, narrow]): [string, Format] => [name, { narrow, wide: narrow }]),
  ["email", { ...EMAIL, narrow: USUAL_EMAIL }],
  ["duration", { narrow: DURATION.replace(/\+(?=S)/g, "{1,9}").replaceAll("+", "{1,6}"), wide: "[+-]?P.+" }],
  ["uri", { narrow: uri("", false, true), wide: WIDE_URI }],
]);

export const isFormat = (name: unknown): boolean =>
  FORMATS.has(name as string) || USUAL_FORMATS.has(name as string);

/** Of a date, a time or a duration, which a text spells in other ways than JSON does. */
export const isTemporalFormat = (name: unknown): boolean =>
  isFormat(name) && /^(date|time|duration)\b/.test(String(name));

/** zod states a time that has no zone by a pattern alone, with or without a date before it. */
export const isClockPattern = (source: unknown): boolean =>
  /(^\^|\)T\(\?:)\(\?:\[01]\\d\|2\[0-3]\):\[0-5]\\d/.test(String(source));

const SYNONYMS = Object.entries({
  uri: /^url$/i,
  uuid: /^guid$/i,
  date: /^(yyyy-mm-dd|full-date|iso.?date)$/i,
  "date-time": /^(timestamp|rfc.?3339)$/i,
  ipvanyaddress: /^ip(.?address)?$/i,
});

/** The format that an unknown name was meant to be. Words such as `rate` and `data` are near one only by chance. */
export function formatMeant(name: string): string | undefined {
  if (isFormat(name) || /^(data|tile|u.?id|.*s)$/.test(name.replace("address", ""))) return undefined;
  const known = [...FORMATS.keys(), ...USUAL_FORMATS.keys()].filter(
    ([first]) => first === name[0]?.toLowerCase(),
  );
  return SYNONYMS.find(([, names]) => names.test(name))?.[0] ?? nearName(name, known);
}
