/** Settles what an object shape leaves open once all logic is resolved: which key differs, and `strict`. */

import type { Logic } from "./logic.ts";
import { type MemberChange, withEveryKey, withMembers } from "./object-keywords.ts";
import { ANYTHING, NOTHING, Rule } from "./rule.ts";
import type { Site as WholeSite } from "./shape-writer.ts";
import { ANY_STRING, type KeyClause, type ObjectShape, type StringShape } from "./shapes.ts";
import { Taken, valueOfText } from "./taken.ts";

type Site = Pick<WholeSite, "logic" | "syntax" | "path">;

/** The cases kept when several clauses each need some key. */
const MOST_CASES = 64;

/** The regions kept for keys that match several patterns. */
const SHARED_REGIONS = 16;

/** Extra keys whose values have the same rules. */
export interface Region {
  readonly keys: readonly StringShape[];
  readonly rules: readonly Rule[];
}

/** Splits the keys that are not members into disjoint regions, less those that can have no value. */
export function regionsOf(shape: ObjectShape, { logic, syntax }: Site): Region[] {
  let regions: Region[] = [{ keys: [ANY_STRING], rules: [] }];
  const { strings } = syntax.context.pool;
  const isLive = (keys: StringShape) => {
    if (keys.values || keys === ANY_STRING) return true;
    const before = strings.size;
    const start = syntax.stringStart(keys);
    logic.spend((1 + strings.size - before) * (4 + keys.patterns.length));
    return start !== null;
  };
  const within = (keys: readonly StringShape[], rule: Rule) =>
    (logic.restrictEach(keys, rule) as StringShape[]).filter(isLive);
  const most = shape.everyKey.length + SHARED_REGIONS;
  const bans = ({ value }: KeyClause) => Number(logic.isVoid([value]));
  for (const clause of [...shape.everyKey].sort((a, b) => bans(b) - bans(a))) {
    if (logic.conjunction([clause.value]).rules.length === 0) continue;
    regions = regions
      .flatMap((region) => {
        const rules = [...region.rules, clause.value];
        const inside = within(region.keys, clause.keys);
        // Only a bare pattern is sure to be exact, so only then does an empty part prove the keys disjoint.
        if (inside.length === 0 && clause.keys.kind === "keyword") return [region];
        return [
          { keys: logic.isVoid(rules) ? [] : inside, rules },
          { keys: within(region.keys, clause.keys.negation), rules: region.rules },
        ];
      })
      .filter(({ keys }) => keys.length > 0);
    if (regions.length > most) {
      logic.narrow(
        clause.keys.path,
        "The key patterns overlap in too many ways; keys that match several are left out.",
      );
      regions = regions.sort((a, b) => a.rules.length - b.rules.length).slice(0, most);
    }
  }
  return regions;
}

/** Shapes with no `someKey`, and with no dependency beside a maximum count. */
export function objectCases(shapes: readonly ObjectShape[], site: Site, strict: boolean): ObjectShape[] {
  const { logic } = site;
  const settle = (list: readonly ObjectShape[]) =>
    list.flatMap((shape) => chooseKeys(shape, site)).flatMap((shape) => splitDependencies(shape, logic));
  if (!strict) return settle(shapes);
  const closed = shapes.map((shape) => close(shape, logic));
  const cases = settle(closed.filter((shape, index) => shape === shapes[index] || !logic.isEmpty(shape)));
  if (cases.length > 0) return cases;
  // Every case needs a key that only a negation names. Such keys are required, so they count as listed.
  return settle(shapes).map((shape) => {
    const needed = [...shape.members].filter(([, { required }]) => required);
    const listed = needed.map(([name]) => ({ name, listed: true }));
    return close(withMembers(shape, listed, logic), logic);
  });
}

function close(shape: ObjectShape, logic: Logic): ObjectShape {
  if (!shape.listsProperties || shape.mentioned.includes(ANYTHING)) return shape;
  const except = new Set<string>();
  for (const [name, { listed }] of shape.members) if (listed) except.add(name);
  const keys = shape.mentioned.length > 0 ? new Rule("any", "", [...shape.mentioned]).negation : ANYTHING;
  return withEveryKey(shape, { keys, except, value: UNLISTED }, logic);
}

/** The value of a key that `strict` leaves out. */
export const UNLISTED = new Rule("any", "");

/** Meets each "some key" clause with a member. Of the extra keys that could meet it, one stands for all. */
function chooseKeys(start: ObjectShape, site: Site): ObjectShape[] {
  const { logic, syntax } = site;
  let shapes = [start];
  for (const { keys, except, value } of start.someKey) {
    shapes = shapes.flatMap((shape) => {
      const names = [...shape.members.keys()].filter(
        (name) => !except?.has(name) && logic.keySatisfies(name, keys),
      );
      const isMet = (name: string) => {
        const member = shape.members.get(name);
        return member?.required && logic.isVoid([value.negation, ...member.rules]);
      };
      if (names.some(isMet)) return [shape];
      const known = Taken.of(syntax, [...shape.members.keys(), ...(except ?? [])]);
      for (const region of regionsOf(shape, site)) {
        const options = logic.restrictEach(region.keys, keys) as StringShape[];
        const [text] = known.fresh(syntax.terms.alt(options.map((option) => syntax.string(option))), 1);
        if (text === undefined || logic.isVoid([value, ...region.rules])) continue;
        names.push(valueOfText(text) as string);
        logic.narrow(site.path, `Where only an undeclared key can satisfy a negation, that key is ${text}.`);
      }
      return names
        .map((name) => withMembers(shape, [{ name, rule: value, required: true }], logic))
        .filter((option) => !logic.isEmpty(option));
    });
    if (shapes.length > MOST_CASES && start.someKey.length > 1) {
      logic.narrow(site.path, "The branches overlap in too many ways; only some ways to differ are kept.");
      shapes.length = MOST_CASES;
    }
  }
  return shapes;
}

/** Frames track dependencies or a maximum count, but not both: whether both can be met is a knapsack problem. */
function splitDependencies(shape: ObjectShape, logic: Logic): ObjectShape[] {
  if (shape.dependencies.length === 0 || shape.max === Infinity) return [shape];
  let shapes: ObjectShape[] = [{ ...shape, dependencies: [] }];
  for (const [trigger, name] of shape.dependencies) {
    const present = (key: string): MemberChange => ({ name: key, required: true });
    const outcomes = [[{ name: trigger, rule: NOTHING }], [present(trigger), present(name)]];
    logic.spend(100 * shapes.length);
    shapes = shapes
      .flatMap((option) => outcomes.map((changes) => withMembers(option, changes, logic)))
      .filter((option) => !logic.isEmpty(option));
  }
  return shapes;
}
