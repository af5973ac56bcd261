/** Reads JSON that a grammar has shaped, piece by piece, into values that a UI can keep and compare. */

import { pointerTo } from "../grammar/front-ends/json-text.ts";
import { inexactNumbers } from "./value.ts";

/** An object or a list that has not been closed. */
interface Open {
  members: object;
  pointer: string;
  /** The index or key of the member being read; undefined where an object awaits a key. */
  key?: string | number;
  /** Whether a caller may hold `members`, so that it must be copied before it changes. */
  isShown: boolean;
}

// Neither matches a number or an escape whose end has not come yet.
const TOKEN = /[\s,:]+|[[\]{}"]|true|false|null|-?\d[\d.eE+-]*(?=[\s,\]}])/y;
const IN_STRING = /"|[^"\\]+|\\u.{4}|\\[^u]/y;

export class GrowingValue {
  /** The first entry is a list that holds the root. */
  readonly #open: Open[] = [{ members: [], pointer: "", key: 0, isShown: false }];
  #unread = "";
  /** The string being read. `held` is the first half of a surrogate pair, or empty. */
  #string?: { text: string; held: string };
  #finished = new Set<string>();
  #isFinishedShown = false;
  #isStopped = false;

  /** What has been read. It never changes, and later values share with it every part that is the same. */
  get value(): unknown {
    for (const open of this.#open) open.isShown = true;
    return (this.#open[0].members as unknown[])[0];
  }

  /** The JSON pointers of the complete values. The set never changes. */
  get finished(): ReadonlySet<string> {
    this.#isFinishedShown = true;
    return this.#finished;
  }

  add(piece: string): void {
    const text = this.#unread + piece;
    let offset = 0;
    while (!this.#isStopped) {
      const form = this.#string ? IN_STRING : TOKEN;
      form.lastIndex = offset;
      const token = form.exec(text)?.[0];
      if (!token) break;
      offset += token.length;
      if (this.#string) this.#readInString(this.#string, token);
      else this.#read(token);
    }
    this.#unread = text.slice(offset);
  }

  /** Says that no more will come, which completes a number that is the whole text. */
  end(): void {
    this.add(" ");
  }

  get #innermost(): Open {
    return this.#open[this.#open.length - 1];
  }

  get #pointer(): string {
    return this.#open.length > 1 ? pointerTo(this.#innermost.pointer, String(this.#innermost.key)) : "";
  }

  #read(token: string): void {
    if (token === '"') {
      this.#string = { text: "", held: "" };
      if (this.#innermost.key !== undefined) this.#put("");
    } else if (token === "{" || token === "[") {
      const [members, key] = token === "[" ? [[], 0] : [{}, undefined];
      this.#put(members);
      this.#open.push({ members, pointer: this.#pointer, key, isShown: false });
    } else if (token === "}" || token === "]") {
      this.#open.pop();
      this.#finishMember();
    } else if (inexactNumbers(token).length > 0) {
      // The answer will be refused, and to go on would leave a hole where the number belongs.
      this.#isStopped = true;
    } else if (!/^[\s,:]/.test(token)) {
      this.#put(JSON.parse(token));
      this.#finishMember();
    }
  }

  #readInString(string: { text: string; held: string }, token: string): void {
    const isLast = token === '"';
    const chars = string.held + (isLast ? "" : token[0] === "\\" ? JSON.parse(`"${token}"`) : token);
    const whole = isLast ? chars : chars.replace(/[\ud800-\udbff]$/, "");
    string.held = chars.slice(whole.length);
    string.text += whole;
    const isKey = this.#innermost.key === undefined;
    if (whole && !isKey) this.#put(string.text);
    if (!isLast) return;
    this.#string = undefined;
    if (isKey) this.#beginMember(string.text);
    else this.#finishMember();
  }

  /** Sets the member being read, and copies the containers around it that have been shown. */
  #put(value: unknown): void {
    let member = value;
    for (let depth = this.#open.length - 1; depth >= 0; depth--) {
      const open = this.#open[depth];
      const { members, isShown, key = "" } = open;
      if (isShown) open.members = Array.isArray(members) ? members.slice() : { ...members };
      // Assigning to `__proto__` would set the prototype.
      const plain = { value: member, enumerable: true, writable: true, configurable: true };
      Object.defineProperty(open.members, key, plain);
      if (!isShown) return;
      open.isShown = false;
      member = open.members;
    }
  }

  #beginMember(key: string): void {
    this.#innermost.key = key;
    if (!Object.hasOwn(this.#innermost.members, key)) return;
    // As in JSON.parse, a key's last value counts.
    const prefix = `${this.#pointer}/`;
    this.#finished = new Set([...this.#finished].filter((pointer) => !`${pointer}/`.startsWith(prefix)));
  }

  #finishMember(): void {
    if (this.#isFinishedShown) this.#finished = new Set(this.#finished);
    this.#isFinishedShown = false;
    this.#finished.add(this.#pointer);
    const open = this.#innermost;
    open.key = typeof open.key === "number" ? open.key + 1 : undefined;
  }
}
