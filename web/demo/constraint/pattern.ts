/** Reads the Regex tab's text: a pattern as it stands, or the one that pasted code makes. */

import { check } from "../../src/index.ts";
import type { SyntaxNode } from "../json-tree.ts";
import { type Code, readCode, type Unreadable } from "./code.ts";
import type { Paste, Pasted, Remark } from "./paste.ts";

/** Most code is a valid pattern too. A declaration, a raw string, a call, or a literal in its place shows that it is none. */
const SURE_CODE = [
  /^\s*(?:```|(?:export )?(?:const|let|va[lr]) +[\w$]+ *[:=]|\w*(?:pattern|regex|_re)\w* = ["'])/im,
  /(?:^|= *)(?:r["']|String\.raw`)/m,
  /(?:Regex|RegExp|[\w)]\.\w+)\(\s*(?:[r@f]*["'`]|\/.+\/[a-z]*[,)])|\bre\.\w+\(|\/[a-z]*\.(?:test|exec)\(/,
  /(?:[:=] *|return )\/.+\/[a-z]* *[,;}] *$| = \/.+\/[a-z]* *$/m,
];
const PYTHON_FLAGS = {
  i: "I IGNORECASE",
  m: "M MULTILINE",
  s: "S DOTALL",
  x: "X VERBOSE",
  a: "A ASCII U UNICODE",
};

/** `made` is what the code makes of the source. */
function patternIn(code: Code, given: SyntaxNode): [source: string, flags: string, made: string] {
  const node = code.resolve(given);
  const literal = node.name === "RegExp" && /^\/(.+)\/(\w*)$/.exec(code.text(node));
  if (literal) return [literal[1], literal[2], "RegExp"];
  if (code.callee(node) !== (code.isPython ? "re.compile" : "RegExp"))
    return [code.string(node), "", "string"];
  const [source = node, flags] = code.items(node).map((item) => item[item.length - 1]);
  if (!code.isPython) return [code.string(source), flags ? code.string(flags) : "", "RegExp"];
  const modes = (flags ? code.text(flags).split("|") : []).map((flag) => {
    const name = /^\s*re\.(\w+)\s*$/.exec(flag)?.[1] ?? "";
    const known = Object.entries(PYTHON_FLAGS).find(([, names]) => names.split(" ").includes(name));
    return known?.[0] ?? code.refuse(flags, "has a flag that the page does not know");
  });
  return [code.string(source), modes.join(""), "Python pattern"];
}

export function readPattern({ source: text, ignoreCase, dotAll }: Pasted): Paste {
  const remarks: Remark[] = [];
  const note = (message: string) => remarks.push({ level: "note", message });
  let [source, given, made] = [text.replace(/^[\ufeff\r\n]+|[\r\n]+$/g, ""), "", ""];
  const isCode = SURE_CODE.some((sign) => sign.test(text));
  try {
    const read = readCode(text, patternIn);
    if (isCode || /^\s*\/|RegExp/.test(text)) [source, given, made] = read;
    else if (read[2] === "string")
      note("The quotes are part of the pattern. If they are code's, paste only what they hold.");
  } catch (error) {
    const { message: reason, offset } = error as Unreadable;
    const message = `The page cannot read this code. ${reason && `${reason} `}Paste the pattern alone. If this is one, escape its dots, quotes and slashes.`;
    if (isCode) return { remarks: [{ level: "error", message, offset }] };
  }
  if (made) note(`Read as the ${made} /${source}/${given}. It must match the whole text, and \\w is ASCII.`);
  else if (source !== text) note("Line breaks around the pattern are left out. To match one, write \\n.");

  const flags = [...new Set(given + (ignoreCase ? "i" : "") + (dotAll ? "s" : ""))].join("");
  // An error in a source names its place, which a RegExp's does not. Only v and x change the syntax.
  const { findings } = check({ regex: /[vx]/.test(flags) ? "" : source }, { strict: false });
  // The library would take a slash at the start for a literal's.
  let regex: RegExp | string = (flags && `(?${flags})`) + (made ? source.replace(/^\//, "\\/") : source);
  if (findings.some(({ code }) => code === "invalid-regex")) regex = source;
  // A literal may also be Ruby's or Perl's, whose spellings only a source can have.
  else if (made === "RegExp" && !/\\[AZz]|\(\?(?:P|[a-z]+\))/.test(source)) regex = new RegExp(source, flags);
  return { demand: { constraint: { regex } }, remarks, offset: text.indexOf(source) };
}
