/** Runs a template's tree, within a bound on its time and on all that it makes. */

import { filterNamed } from "./filters.ts";
import { attribute, item } from "./members.ts";
import { operate, slice } from "./operators.ts";
import type { Argument, Binary, Expression, Keyword, Loop, Name, Statement } from "./parse.ts";
import { str } from "./print.ts";
import {
  type Callable,
  checkSize,
  type Dict,
  isTrue,
  itemsOf,
  LimitError,
  listAs,
  MAX_SIZE,
  misuse,
  Namespace,
  sizeOf,
  Undefined,
  type Value,
} from "./values.ts";

const MAX_SECONDS = 2;
/** Of all values together, since each could be kept. */
const MAX_TOTAL_SIZE = 32 * MAX_SIZE;
const IS_ORDER = /^[<>]/;

interface Scope {
  readonly names: Dict;
  readonly outer?: Scope;
}

const inside = (outer: Scope): Scope => ({ names: new Map(), outer });

type Jump = "Break" | "Continue" | undefined;

/** Several renderings may share one. They then see the same date, and one bound holds for their time together. */
export class Clock {
  readonly date = new Date();
  millisecondsLeft = 1000 * MAX_SECONDS;
}

export function evaluate(statements: Statement[], names: Dict, clock: Clock): string {
  const deadline = performance.now() + clock.millisecondsLeft;
  try {
    return new Evaluation(deadline).capture(statements, { names });
  } finally {
    clock.millisecondsLeft = deadline - performance.now();
  }
}

class Evaluation {
  private output = "";
  private totalSize = 0;

  constructor(private readonly deadline: number) {}

  /** The text that the statements write. */
  capture(statements: Statement[], scope: Scope): string {
    const before = this.output;
    this.output = "";
    this.run(statements, inside(scope));
    const text = this.output;
    this.output = before;
    return text;
  }

  private run(statements: Statement[], scope: Scope): Jump {
    this.checkTime();
    for (const statement of statements) {
      const jump = this.execute(statement, scope);
      if (jump) return jump;
    }
    return undefined;
  }

  private execute(node: Statement, scope: Scope): Jump {
    switch (node.type) {
      case "Break":
      case "Continue":
        return node.type;
      case "If":
        return this.run(isTrue(this.value(node.test, scope)) ? node.body : node.alternate, scope);
      case "For":
        return this.loop(node, scope);
      case "Set":
        this.assign(
          node.assignee,
          node.value ? this.value(node.value, scope) : this.capture(node.body, scope),
          scope,
        );
        break;
      case "Macro":
        scope.names.set(node.name.value, this.macro(node.args, node.body, scope));
        break;
      case "CallStatement": {
        const [args, named] = this.argumentsOf(node.call.args, scope);
        named.set("caller", this.macro(node.callerArgs ?? [], node.body, scope));
        this.write(this.call(this.value(node.call.callee, scope), args, named));
        break;
      }
      case "FilterStatement": {
        const { filter, body } = node;
        if (filter.type === "CallExpression" && (filter.callee as Name).value === "with")
          return this.run(body, { names: this.argumentsOf(filter.args, scope)[1], outer: scope });
        this.write(this.filter(filter, this.capture(body, scope), scope));
        break;
      }
      default:
        this.write(this.value(node, scope));
    }
    return undefined;
  }

  private write(value: Value): void {
    this.output += str(value);
    checkSize(this.output.length);
  }

  private loop({ loopvar, iterable, body, defaultBlock }: Loop, scope: Scope): Jump {
    const withItem = (value: Value) => {
      const inner = inside(scope);
      this.assign(loopvar, value, inner);
      return inner;
    };
    const items =
      iterable.type === "SelectExpression"
        ? itemsOf(this.value(iterable.lhs, scope)).filter((value) =>
            isTrue(this.made(this.value(iterable.test, withItem(value)))),
          )
        : itemsOf(this.value(iterable, scope));
    if (items.length === 0) return this.run(defaultBlock, inside(scope));
    const { length } = items;
    const fields: Dict = new Map([
      ["length", BigInt(length)],
      ["depth", 1n],
      ["depth0", 0n],
    ]);
    const loop = new Namespace(fields);
    for (const [index, value] of items.entries()) {
      fields
        .set("index0", BigInt(index))
        .set("index", BigInt(index + 1))
        .set("revindex0", BigInt(length - index - 1))
        .set("revindex", BigInt(length - index))
        .set("first", index === 0)
        .set("last", index === length - 1)
        .set("previtem", index > 0 ? items[index - 1] : new Undefined("previtem"))
        .set("nextitem", item(items, BigInt(index + 1)))
        .set("cycle", (values) => values[index % values.length] ?? null);
      const inner = withItem(value);
      inner.names.set("loop", loop);
      if (this.run(body, inner) === "Break") break;
    }
    return undefined;
  }

  private assign(target: Expression, value: Value, scope: Scope): void {
    if (target.type === "Identifier") scope.names.set(target.value, value);
    else if (target.type === "TupleLiteral") {
      const values = itemsOf(value);
      if (values.length !== target.value.length) {
        throw new Error(`cannot unpack ${values.length} values into ${target.value.length} names`);
      }
      for (const [index, part] of target.value.entries()) this.assign(part, values[index], scope);
    } else {
      const owner =
        target.type === "MemberExpression" && !target.computed && this.value(target.object, scope);
      if (!(owner instanceof Namespace)) throw new Error("only a name or a namespace's field can be set");
      owner.fields.set((target as { property: Name }).property.value, value);
    }
  }

  private macro(parameters: (Name | Keyword)[], body: Statement[], outer: Scope): Callable {
    return (args, named) => {
      const scope = inside(outer);
      const rest = new Map(named);
      parameters.forEach((parameter, index) => {
        const name = parameter.type === "Identifier" ? parameter.value : parameter.key.value;
        let value = index < args.length ? args[index] : rest.get(name);
        rest.delete(name);
        if (value === undefined) {
          value = parameter.type === "Identifier" ? new Undefined(name) : this.value(parameter.value, scope);
        }
        scope.names.set(name, value);
      });
      scope.names.set("varargs", listAs("tuple", args.slice(parameters.length))).set("kwargs", rest);
      if (rest.delete("caller")) scope.names.set("caller", named.get("caller") as Value);
      return this.capture(body, scope);
    };
  }

  private value(node: Expression, scope: Scope): Value {
    switch (node.type) {
      case "StringLiteral":
      case "FloatLiteral":
        return node.value;
      case "IntegerLiteral":
        return BigInt(node.value);
      case "Identifier":
        for (let level: Scope | undefined = scope; level; level = level.outer) {
          const value = level.names.get(node.value);
          if (value !== undefined) return value;
        }
        return new Undefined(node.value);
      case "ArrayLiteral":
      case "TupleLiteral": {
        const items = node.value.map((each) => this.value(each, scope));
        return this.made(node.type === "TupleLiteral" ? listAs("tuple", items) : items);
      }
      case "ObjectLiteral":
        return this.made(
          new Map(Array.from(node.value, ([key, each]) => [this.value(key, scope), this.value(each, scope)])),
        );
      case "MemberExpression": {
        const { property } = node;
        const owner = this.value(node.object, scope);
        if (property.type === "Identifier" && !node.computed) return attribute(owner, property.value);
        if (property.type !== "SliceExpression") return item(owner, this.value(property, scope));
        const bound = (part?: Expression) => (part ? this.value(part, scope) : null);
        return this.made(slice(owner, bound(property.start), bound(property.stop), bound(property.step)));
      }
      case "UnaryExpression": {
        const operand = this.value(node.argument, scope);
        return node.operator.value === "not" ? !isTrue(operand) : operate(node.operator.value, 0n, operand);
      }
      case "BinaryExpression":
        return this.binary(node, scope);
      case "FilterExpression":
        return this.filter(node.filter, this.value(node.operand, scope), scope);
      case "CallExpression":
        return this.call(this.value(node.callee, scope), ...this.argumentsOf(node.args, scope));
      case "SelectExpression":
        return isTrue(this.value(node.test, scope)) ? this.value(node.lhs, scope) : new Undefined("else");
      case "Ternary":
        return this.value(isTrue(this.value(node.condition, scope)) ? node.trueExpr : node.falseExpr, scope);
    }
  }

  private binary({ operator: { value: operator }, left, right }: Binary, scope: Scope): Value {
    let first = this.value(left, scope);
    if (operator === "and") return isTrue(first) ? this.value(right, scope) : first;
    if (operator === "or") return isTrue(first) ? first : this.value(right, scope);
    // a < b < c
    if (IS_ORDER.test(operator) && left.type === "BinaryExpression" && IS_ORDER.test(left.operator.value)) {
      if (!first) return false;
      first = this.value(left.right, scope);
    }
    const result = operate(operator, first, this.value(right, scope));
    // A sum shares its parts, and templates build their whole output by sums.
    return this.made(result, operator === "+" || operator === "~");
  }

  private filter(node: Expression, operand: Value, scope: Scope): Value {
    const name = node.type === "CallExpression" ? node.callee : node;
    if (name.type !== "Identifier") throw new Error("a filter must be a name");
    const [args, named] = this.argumentsOf(node.type === "CallExpression" ? node.args : [], scope);
    return this.made(filterNamed(name.value)([operand, ...args], named));
  }

  private call(callee: Value, args: Value[], named: Dict): Value {
    if (typeof callee !== "function") throw misuse("call", callee);
    return this.made(callee(args, named));
  }

  private argumentsOf(nodes: Argument[], scope: Scope): [Value[], Dict] {
    const args: Value[] = [];
    const named: Dict = new Map();
    for (const node of nodes) {
      if (node.type === "KeywordArgumentExpression") named.set(node.key.value, this.value(node.value, scope));
      else if (node.type === "SpreadExpression") args.push(...itemsOf(this.value(node.argument, scope)));
      else if (node.type !== "KeywordSpreadExpression") args.push(this.value(node, scope));
      else {
        const dict = this.value(node.argument, scope);
        for (const key of itemsOf(dict)) named.set(key, item(dict, key));
      }
    }
    return [args, named];
  }

  /** The result of each operation passes here. One operation takes time in proportion to its operands' size. */
  private made(value: Value, isShared = false): Value {
    const size = sizeOf(value);
    checkSize(size);
    if (!isShared) this.totalSize += size;
    if (this.totalSize > MAX_TOTAL_SIZE) throw new LimitError("it uses too much memory");
    this.checkTime();
    return value;
  }

  private checkTime(): void {
    if (performance.now() > this.deadline) throw new LimitError(`it runs for over ${MAX_SECONDS} seconds`);
  }
}
