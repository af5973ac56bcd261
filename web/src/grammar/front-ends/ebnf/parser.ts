/** Parses the union of XGrammar's EBNF and llama.cpp's GBNF. */

import type { Context } from "../context.ts";
import { freeText } from "../delimiters.ts";
import { anyToken, literal, tokens } from "../rules/literals.ts";
import { alt, type Node, type Rule, repeat, text, withoutLongerMatches } from "../rules/syntax.ts";
import { type Argument, type Arguments, MACROS } from "./macros.ts";
import { type EbnfScanner, RULE_HEAD } from "./scanner.ts";

const NAME = /[\w.-]{1,500}/y;
const LARK_RULE =
  /^[ \t\ufeff]*(?:[?!]{0,2}\w{1,500}(?:\.\d+|\[.{0,500}\])?[ \t]*:(?![:=])|%(?:import|ignore|llguidance))/m;
const EBNF_RULE = new RegExp(`^[ \t\ufeff]*${RULE_HEAD.source}`, "m");
const SEQUENCE_END = /[|)]|\(=|$/y;

export class Parser {
  private readonly rules = new Map<string, Rule>();
  /** Known ahead, since a dot or a macro's name means something else where a rule has it. */
  private readonly definedNames: Set<string>;
  private uses = new Set<Rule>();

  constructor(
    private readonly context: Context,
    private readonly scanner: EbnfScanner,
  ) {
    const heads = scanner.source.matchAll(new RegExp(EBNF_RULE, "gm"));
    this.definedNames = new Set(Array.from(heads, (head) => head[1]));
  }

  /** Returns the root rule. */
  grammar(): Rule {
    const scanner: EbnfScanner = this.scanner;
    if (!EBNF_RULE.test(scanner.source) && LARK_RULE.test(scanner.source)) {
      scanner.fail(
        'this is a Lark grammar, not EBNF. Pass it as { lark }, or set syntax: "lark" beside grammar.',
        0,
      );
    }
    while (scanner.peek()) this.definition();
    for (const { name, body, offset } of this.rules.values()) {
      if (!body) scanner.fail(`the rule "${name}" is not defined. Define it, or put text in quotes.`, offset);
    }
    return (
      this.rules.get("root") ??
      scanner.fail('there is no rule "root". Add one: it is where output starts.', 0)
    );
  }

  private definition(): void {
    const scanner: EbnfScanner = this.scanner;
    const { offset } = scanner;
    const [, name, options] = scanner.take(RULE_HEAD) ?? scanner.expected('a rule, as in root ::= "text"');
    const rule = this.rule(name, offset);
    if (rule.body) scanner.fail(`the rule "${name}" is defined twice. Join the two with |.`, offset);
    rule.offset = offset;
    for (const option of options?.match(/(?:"[^"]*"|[^,])+/g) ?? []) this.ruleOption(rule, option.trim());
    this.uses = rule.uses;
    rule.body = this.choice();
    // XGrammar's "(= ...)" is a hint for its own cache about what follows the rule. It changes no language.
    this.uses = new Set();
    if (scanner.skip("(=")) this.group();
  }

  private ruleOption(rule: Rule, option: string): void {
    const { exprs } = this.context.pool.text;
    const maxChars = /^max_chars\s*=\s*(\d+)$/.exec(option)?.[1];
    if (option === "lazy") {
      rule.restrictions.push((expr) => withoutLongerMatches(exprs, expr));
    } else if (maxChars) rule.restrictions.push(() => exprs.repeat(exprs.anyChar, 0, Number(maxChars)));
    else if (!/^(capture|stop_capture|temperature)/.test(option)) {
      this.scanner.refuse(`the option ${option}`, "Remove it, or use max_chars", rule.offset);
    }
  }

  private rule(name: string, offset: number): Rule {
    const rule = this.rules.get(name) ?? { name, offset, uses: new Set(), restrictions: [] };
    this.rules.set(name, rule);
    return rule;
  }

  private choice(): Node {
    const { scanner } = this;
    const options: Node[] = [];
    do {
      const parts: Node[] = [];
      while (!scanner.sees(SEQUENCE_END) && !scanner.sees(RULE_HEAD)) parts.push(this.repeated());
      options.push(parts.length === 1 ? parts[0] : { kind: "seq", parts });
    } while (scanner.skip("|"));
    return options.length === 1 ? options[0] : alt(options);
  }

  private group(): Node {
    const node = this.scanner.nested(() => this.choice());
    this.scanner.expect(")");
    return node;
  }

  private repeated(): Node {
    let node = this.scanner.peek() === "!" ? this.otherTokens() : this.element();
    for (let bounds = this.bounds(); bounds; bounds = this.bounds()) node = repeat(node, ...bounds);
    return node;
  }

  private bounds(): [min: number, max: number] | null {
    const scanner: EbnfScanner = this.scanner;
    scanner.grow();
    const sign = scanner.take(/[*+?{]/y)?.[0];
    return sign ? scanner.bounds(sign) : null;
  }

  private element(): Node {
    const scanner: EbnfScanner = this.scanner;
    const { exprs } = this.context.pool.text;
    const next = scanner.peek();
    const { offset } = scanner;
    if (next === '"') return literal(this.context, scanner.string());
    if (next === "[") return text(exprs.set(scanner.charClass()));
    if (next === "<") return anyToken(this.context, tokens(scanner));
    if (scanner.skip("(")) return this.group();
    const [word] = scanner.take(NAME) ?? scanner.expected('a "literal", a [class], a rule or a group');
    if (this.definedNames.has(word)) return this.reference(word, offset);
    if (Object.hasOwn(MACROS, word) && scanner.skip("("))
      return MACROS[word](scanner, this.arguments(offset));
    const [name] = word.split(".", 1);
    scanner.offset = offset + (name.length || 1);
    return name ? this.reference(name, offset) : text(exprs.anyChar);
  }

  private reference(name: string, offset: number): Node {
    const rule = this.rule(name, offset);
    this.uses.add(rule);
    return { kind: "rule", rule };
  }

  /** `!<name>*` is text without that token. Counting such tokens would take a tokenizer. */
  private otherTokens(): Node {
    const { context, scanner } = this;
    const { exprs } = context.pool.text;
    const offset = scanner.offset++;
    const others = freeText(context, tokens(scanner))();
    if (scanner.skip("+")) return text(exprs.and([others, exprs.not(exprs.empty)]));
    if (!scanner.skip("*")) scanner.refuse("a count of tokens", "Put * or + after it", offset);
    return text(others);
  }

  /** What follows the opening bracket of a macro's arguments, or of a tuple among them. */
  private arguments(offset: number): Arguments {
    const { scanner } = this;
    const list: Argument[] = [];
    const named = new Map<string, Argument>();
    while (!scanner.skip(")")) {
      const name = scanner.take(/(\w+)\s*=/y)?.[1];
      const value = this.argument();
      if (name) named.set(name, value);
      else list.push(value);
      if (scanner.peek() !== ")") scanner.expect(",");
    }
    return { list, named, offset };
  }

  private argument(): Argument {
    const scanner: EbnfScanner = this.scanner;
    scanner.grow();
    if (scanner.peek() === '"') return scanner.string();
    const { offset } = scanner;
    if (scanner.skip("(")) return this.scanner.nested(() => this.arguments(offset).list);
    const [word] = scanner.take(NAME) ?? scanner.expected("an argument");
    if (word === "true" || word === "false") return word === "true";
    return /^\d+$/.test(word) ? Number(word) : this.reference(word, offset);
  }
}
