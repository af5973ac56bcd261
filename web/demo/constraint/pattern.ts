/** Reads the Regex tab's text: a pattern as it stands, or the one that pasted code makes. */

import { check } from "../../src/index.ts";
import type { SyntaxNode } from "../json-tree.ts";
import { type Code, readCode, type Unreadable } from "./code.ts";
import type { Paste, Pasted, Remark } from "./paste.ts";

/** Much code is a valid pattern too. These are in no pattern, where a call's dot and bracket would have escapes. */
const SURE_CODE =
  /^\s*(?:```|(?:export |final )?(?:const|let|va[lr]) +[\w$]+ *[:=]|(?:\w+ *= *)?(?:r["']|String\.raw`))|(?:RegExp?|[\w)]\.\w+)\(\s*[r@f]*["'`/]|\bre\.\w+\(|\/[a-z]*\.(?:test|exec)\(|[:=] *\/.+\/[a-z]*[,;]\s*$/m;
const PYTHON_FLAG =
  /^\s*re\.(?:(I)(?:GNORECASE)?|(M)(?:ULTILINE)?|(S)|DOTALL|(X)|VERBOSE|A(?:SCII)?|U(?:NICODE)?)\s*$/;

/** `made` is what the code makes of the source. */
function patternIn(code: Code, given: SyntaxNode): { source: string; flags: string; made: string } {
  const node = code.resolve(given);
  const [, body, letters] = (node.name === "RegExp" && /^\/(.+)\/(\w*)$/.exec(code.text(node))) || [];
  if (body) return { source: body, flags: letters, made: "RegExp" };
  const callee = code.callee(node);
  if (callee !== (code.isPython ? "re.compile" : "RegExp"))
    return { source: code.string(node), flags: "", made: "string" };
  const [source = node, flags] = code.items(node).map((item) => item[item.length - 1]);
  if (!code.isPython)
    return { source: code.string(source), flags: flags ? code.string(flags) : "", made: callee };
  const modes = (flags ? code.text(flags).split("|") : []).map((flag) => {
    if (!PYTHON_FLAG.test(flag)) code.refuse(flags, "has a flag that the page does not know");
    return flag.replace("DOTALL", "S").replace("VERBOSE", "X").trim()[3].toLowerCase();
  });
  return { source: code.string(source), flags: modes.join(""), made: "Python pattern" };
}

export function readPattern({ source: text, ignoreCase, dotAll }: Pasted): Paste {
  const typed = text.replace(/^[\ufeff\r\n]+|[\r\n]+$/g, "");
  const remarks: Remark[] = [];
  const say = (level: Remark["level"], message: string, source?: string) =>
    remarks.push({
      level,
      message,
      fix: source ? { label: `Use ${source}`, change: { source } } : undefined,
    });
  let found = { source: typed, flags: "", made: "" };
  try {
    const read = readCode(text, patternIn);
    if (read.made !== "string" || SURE_CODE.test(text)) found = read;
    else if (/^\w+ = |\\\\/.test(text))
      say("warning", "The quotes are read as part of the pattern.", read.source);
  } catch (error) {
    const { message, offset } = error as Unreadable;
    const wayOut =
      "Paste the pattern alone. If this is one, put a backslash before its first quote or slash.";
    if (SURE_CODE.test(text))
      return {
        remarks: [
          { level: "error", message: `The page cannot read this code. ${message} ${wayOut}`, offset },
        ],
      };
  }
  const { source, made } = found;
  const ascii = made.startsWith("Python") ? " Here, \\d and \\w are ASCII." : "";
  if (made)
    say("note", `Read as the ${made} /${source}/${found.flags}, which must match the whole text.${ascii}`);
  else if (typed !== text)
    say("note", "Line breaks around the pattern are left out. To match one, write \\n.");

  const flags = [
    ...new Set(found.flags.replace(/[dgy]/g, "") + (ignoreCase ? "i" : "") + (dotAll ? "s" : "")),
  ].join("");
  const paste = (regex: RegExp | string) => ({
    demand: { constraint: { regex } },
    remarks,
    offset: text.indexOf(source),
  });
  // An error in a source names its place, which a RegExp's does not.
  const isFaulty =
    !/[vx]/.test(flags) &&
    check({ regex: source }, { strict: false }).findings.some(({ code }) => code === "invalid-regex");
  if (isFaulty) return paste(source);
  if (made === "RegExp") return paste(new RegExp(source, flags));
  // The library would take a slash at the start for a literal's.
  return paste((flags && `(?${flags})`) + (made ? source.replace(/^\//, "\\/") : source));
}
