/**
 * Chooses short names for the members of the core's own classes and types. A name is shortened only if the core
 * declares it and no other code could know it. So the core must reach its members by name, never through a variable.
 */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { normalizePath, parseSync, Visitor } from "vite";

const CORE = /src\/(bundle|grammar|matcher)\//;
/** These build on the core's insides and use no library's objects, so they are renamed with it. */
const CLIENTS = /src\/(chat|decode)\//;
/** The modules left out hand over none of the core's own objects. */
const IMPORTS_CORE = /from "[./]+\/(bundle|grammar|matcher)\/(?!manifest|slices|warm|rehearsal-pause)/;
/** These handle objects that others make or read: the platform's I/O and timers, and the schemas of libraries. */
const FACES_OUTWARD = /\/(download|load|slices|library-schemas)\.ts$/;
/** The keys of a constant in capitals are data, such as keywords, except in these. */
const NO_TABLE = /^(AFTER|ANY_VALUE|ANY_STRING|FINISHED|LIMITS|OVERSIZED|UNWRITABLE)$/;

const BUILT_INS = [
  Object,
  Function,
  Array,
  String,
  Number,
  RegExp,
  Error,
  Map,
  Set,
  Promise,
  DataView,
  URL,
  TextDecoder,
  TextEncoder,
]
  .flatMap((owner): object[] => [owner, owner.prototype])
  .concat(Math, JSON, Object.getPrototypeOf(Uint8Array).prototype)
  .flatMap(Object.getOwnPropertyNames)
  .concat("cause", "done", "groups", "index", "next", "now", "value");

/** By how often the minifier uses them, so that they compress well. */
const LETTERS = [..."etnriaoscludfpmhg_vybxSCwTEDOkAjMNPFILRzBVHUWGKqJYXZQ$"];
const SHORT_NAMES = ["", ...LETTERS].flatMap((second) => LETTERS.map((first) => first + second));

/** The names of members in one file. */
interface Names {
  file: string;
  importsCore: boolean;
  /** The members of each class. */
  classes: string[][];
  /** The members of types. */
  typed: string[];
  /** The keys of object literals. */
  keys: string[];
  /** Read, written or declared. */
  mentioned: string[];
  /** The keys of tables, and the members of a cast, which may describe anyone's object. */
  foreign: string[];
  /** Optional, tested with `in`, or added beside a spread: such a name can meet any other on one object. */
  roaming: string[];
}

function namesIn(file: string): Names {
  const source = readFileSync(file, "utf8");
  const names: Names = {
    file,
    importsCore: IMPORTS_CORE.test(source),
    classes: [],
    typed: [],
    keys: [],
    mentioned: [],
    foreign: [],
    roaming: [],
  };
  const add = (key: object, ...lists: string[][]) => {
    if ("type" in key && key.type === "PrivateIdentifier") return;
    if ("name" in key) for (const list of [names.mentioned, ...lists]) list.push(key.name as string);
  };
  let cast = { start: 0, end: 0 };
  let constant = { end: 0, keys: names.foreign };
  const inClass = ({ key }: { key: object }) => add(key, names.classes[names.classes.length - 1]);
  const inType = ({ key, start, optional }: { key: object; start: number; optional: boolean }) =>
    add(
      key,
      cast.start <= start && start < cast.end ? names.foreign : names.typed,
      optional ? names.roaming : [],
    );
  new Visitor({
    ClassBody: () => void names.classes.push([]),
    MethodDefinition: inClass,
    PropertyDefinition: inClass,
    TSParameterProperty: ({ parameter }) =>
      inClass({ key: "left" in parameter ? parameter.left : parameter }),
    TSMethodSignature: inType,
    TSPropertySignature: inType,
    TSAsExpression({ typeAnnotation }) {
      if (typeAnnotation.type === "TSTypeLiteral") cast = typeAnnotation;
    },
    VariableDeclarator({ id, end }) {
      if (id.type !== "Identifier" || !/^[A-Z_]+$/.test(id.name)) return;
      constant = { end, keys: NO_TABLE.test(id.name) ? names.typed : names.foreign };
    },
    ObjectExpression({ properties, start }) {
      const isSpread = properties.some(({ type }) => type === "SpreadElement");
      for (const property of properties) {
        if ("key" in property)
          add(property.key, start < constant.end ? constant.keys : names.keys, isSpread ? names.roaming : []);
      }
    },
    BinaryExpression({ operator, left }) {
      if (operator === "in" && "value" in left) add({ name: left.value }, names.roaming);
    },
    Property: ({ key }) => add(key),
    MemberExpression: ({ property, computed }) => add(computed ? {} : property),
  }).visit(parseSync(file, source).program);
  return names;
}

const isInner = ({ file }: Names) => CORE.test(file) && !FACES_OUTWARD.test(file);
const isRenamed = (names: Names) => isInner(names) || (names.importsCore && CLIENTS.test(names.file));

/** The names that the core may share with outer objects, or with code that is not renamed. */
function sharedNames(outer: readonly Names[]): string[] {
  const ofOuterObjects = new Set(
    outer.flatMap((names) =>
      [names.typed, names.keys, names.foreign, ...(isRenamed(names) ? [] : names.classes)].flat(),
    ),
  );
  const ofClients = new Set(outer.filter(isRenamed).flatMap(({ classes }) => classes.flat()));
  return outer.flatMap((names) => {
    if (isRenamed(names)) return names.mentioned.filter((name) => ofOuterObjects.has(name));
    if (names.importsCore || CORE.test(names.file)) return names.mentioned;
    // A file that imports nothing of the core can mean only the outer object's member, if there is one.
    return names.mentioned.filter((name) => ofClients.has(name) || !ofOuterObjects.has(name));
  });
}

/** Names that are never on one object may share a short name, so that most get one letter. */
function assign(
  names: readonly string[],
  files: readonly Names[],
  kept: ReadonlySet<string>,
): Record<string, string> {
  const counts = new Map<string, number>();
  for (const name of files.flatMap(({ mentioned }) => mentioned))
    counts.set(name, (counts.get(name) ?? 0) + 1);
  const free = SHORT_NAMES.filter((name) => !kept.has(name) && !counts.has(name));
  const roaming = new Set(files.flatMap((file) => file.roaming));
  const ofPlainObjects = new Set(files.flatMap(({ typed, keys }) => [...typed, ...keys]));
  const isPlain = (name: string) => Number(ofPlainObjects.has(name));
  // Those with the most rivals choose first, and among them the commonest.
  const ordered = names.toSorted(
    (a, b) => isPlain(b) - isPlain(a) || (counts.get(b) ?? 0) - (counts.get(a) ?? 0),
  );
  const short = new Map<string, string>();
  for (const name of ordered) {
    const groups = files.flatMap((file) => (isPlain(name) ? [file.mentioned] : file.classes));
    const rivals = roaming.has(name)
      ? names
      : [...roaming, ...groups.filter((group) => group.includes(name)).flat()];
    const taken = new Set(rivals.map((rival) => short.get(rival)));
    short.set(name, free.find((candidate) => !taken.has(candidate)) as string);
  }
  return Object.fromEntries(short);
}

/** `folder` holds the sources of every entry. `files` are those in which to rename. */
export function shortNames(folder: string): { files: Set<string>; short: Record<string, string> } {
  const all = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .sort()
    .map((file) => namesIn(normalizePath(join(folder, file))));
  const [inner, renamed] = [all.filter(isInner), all.filter(isRenamed)];
  const kept = new Set([
    ...BUILT_INS,
    ...namesIn(join(folder, "types.ts")).mentioned,
    ...sharedNames(all.filter((names) => !isInner(names))),
    ...inner.flatMap(({ foreign }) => foreign),
  ]);
  const declared = new Set(inner.flatMap(({ classes, typed }) => [...classes.flat(), ...typed]));
  const short = assign(
    [...declared].filter((name) => !kept.has(name)),
    renamed,
    kept,
  );
  return { files: new Set(renamed.map(({ file }) => file)), short };
}
