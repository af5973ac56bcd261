import { expect, test } from "vitest";
import { frontOf, stepBytes } from "../../src/grammar/terms/step.ts";
import { check, compile } from "../../src/index.ts";
import { longestTokenAt } from "../../src/matcher/decoding.ts";
import { ThreadWalk } from "../../src/matcher/thread-walk.ts";
import { matchesOf, printRules, randomRules } from "../grammar/random-grammar.ts";
import { bundleOf, realBundle, toyBundle } from "../support/bundles.ts";
import { referenceMask } from "../support/reference.ts";
import { rounds } from "../support/rounds.ts";
import { allowedIds, pickToken, randomWalk, seededRandom } from "../support/walks.ts";

/** No precedence, no spaces, and calls with no brackets: every letter of a name may start an argument. */
const SCRIPT = `
root      ::= expr (";" expr)*
expr      ::= name | [0-9]+ | "(" root ")" | "[" args? "]" | "'" ([a-z ] | "{" expr "}")* "'" | prefix | infix | call
name      ::= [a-zA-Z_]+
prefix    ::= ("-" | "!" | "not") expr
infix     ::= expr ("+" | "-") expr | expr ("*" | "/") expr | expr ("=" | "==" | "or" | "in") expr | expr "if" pairs
call      ::= callee args block? | callee "(" args? ")" block? | expr "[" expr "]"
callee    ::= name | expr "." name
args      ::= expr ("," expr)* ("," pairs)? | pairs
pairs     ::= name ": " expr ("," name ": " expr)*
block     ::= "do" root? ("else" root)? "end"`;

const termsOf = (grammar) => grammar.program.context.terms;

function asAmbiguous(grammar) {
  termsOf(grammar).isAmbiguous = true;
  return grammar;
}

test("a very ambiguous grammar has exact masks, and its 300th token takes no more states than its 30th", async () => {
  const bundle = await realBundle("smollm2");
  const grammar = compile(bundle, { ebnf: SCRIPT });
  const idOf = (text) =>
    bundle.trie.sortedIds.find((id) => Buffer.from(bundle.tokenBytes(id)).toString() === text);
  const ids = "total = price * count + tax -".split(" ").map(idOf);
  const matcher = grammar.matcher();
  const sizes = Array.from({ length: 305 }, (_, index) => {
    expect(matcher.accept(ids[index % ids.length])).toBe(true);
    matcher.mask();
    return termsOf(grammar).size;
  });
  expect(termsOf(grammar).isAmbiguous).toBe(true);
  expect(sizes[304] - sizes[288]).toBeLessThanOrEqual(1.2 * (sizes[40] - sizes[24]));
  matcher.rollback(302);
  expect(matcher.mask()).toEqual(referenceMask(compile(bundle, { ebnf: SCRIPT }), ids.slice(0, 3)));
});

test("its walks end in time, on texts that it matches", async () => {
  const grammar = compile(await realBundle("smollm2"), { ebnf: SCRIPT });
  for (let seed = 0; seed < 6; seed++) {
    const { text } = randomWalk(grammar, seededRandom(seed), { maxTokens: 2 + 12 * seed });
    expect(text !== null && grammar.matches(text), `seed ${seed}`).toBe(true);
  }
});

test("the walk of stacks agrees with the walk of threads, and with a listing of the language", () => {
  const letters = ["a", "b", "é"];
  const longer = (words) => words.flatMap((word) => letters.map((letter) => word + letter));
  const words = [...letters, ...longer(letters), ...longer(longer(letters))];
  const bundle = bundleOf({ tokens: [...words, [0xc3], [0xa9]] });
  let compared = 0;
  for (let seed = 0; seed < rounds(200); seed++) {
    const random = seededRandom(seed);
    const rules = randomRules(random);
    const ebnf = printRules(rules);
    if (!check({ ebnf }).ok) continue;
    const [plain, ambiguous] = [compile(bundle, { ebnf }), asAmbiguous(compile(bundle, { ebnf }))];
    const language = matchesOf(rules, (text) => text.length <= 4);
    for (const text of longer(words)) expect(ambiguous.matches(text), ebnf).toBe(language.has(text));
    const matchers = [plain.matcher(), ambiguous.matcher(), ambiguous.matcher({ maxTokens: 10_000 })];
    for (let count = 0; count < 8 && !matchers[0].done; count++, compared++) {
      const [expected, ...others] = matchers.map((matcher) => matcher.mask());
      for (const mask of others) expect(allowedIds(mask), ebnf).toEqual(allowedIds(expected));
      const id = pickToken(bundle, expected, random);
      for (const matcher of matchers) matcher.accept(id);
    }
    const { text } = randomWalk(ambiguous, random, { maxTokens: ambiguous.minTokens + (seed % 6) });
    expect(text !== null && plain.matches(text), ebnf).toBe(true);
  }
  expect(compared).toBeGreaterThan(rounds(400));
});

test("the walk of stacks admits control tokens, within the budget", () => {
  const bundle = toyBundle();
  const grammar = asAmbiguous(compile(bundle, { ebnf: 'root ::= "a" | "<call>" root "</call>"' }));
  const [call] = [...bundle.controlTokens].find(([, name]) => name === "<call>");
  expect(grammar.matcher().mask()).toEqual(referenceMask(grammar, []));
  const admitsCall = (maxTokens) => allowedIds(grammar.matcher({ maxTokens }).mask()).includes(call);
  expect([3, 4].map(admitsCall)).toEqual([false, true]);
});

test("where a name may end at any letter, a mask is exact, and a walk meets a token about once", async () => {
  const bundle = await realBundle("smollm2");
  const lark =
    'start: "get" item+ "as" CNAME\nitem: CNAME | "(" start ")"\n%import common.CNAME\n%ignore " "';
  const grammar = compile(bundle, { lark });
  const { trie, lexemes } = grammar.program.masks.tables;
  const ids = ["get", " (", "get", " total"].map((text) => longestTokenAt(bundle, text));
  const matcher = grammar.matcher({ maxTokens: 1000 });
  for (const id of ids) matcher.accept(id);
  expect(matcher.mask()).toEqual(referenceMask(grammar, ids));

  const terms = termsOf(grammar);
  const { lexemes: heads, tails } = frontOf(terms, stepBytes(terms, grammar.program.start, "get total"));
  for (const [index, head] of heads.entries()) {
    const walk = new ThreadWalk(trie, terms, undefined, { staysExact: false });
    const exits = lexemes.exitsOf(lexemes.entryOf(head), walk.firstGroups(tails[index]), true);
    walk.through(exits, tails[index]);
    expect(Math.max(exits.length, walk.ids.length)).toBeLessThan(bundle.vocabSize);
  }
});
