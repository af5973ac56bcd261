/** The vocabulary as a trie in flat arrays. Nodes are in preorder, so a subtree is one contiguous run. */

import { inStrides, type Work } from "./slices.ts";

export const ROOT = 0;

/** Tokens sorted by their bytes. Each is a prefix of the one before, then its own part of `suffixes`. */
export interface FrontCoded {
  readonly vocabSize: number;
  readonly count: number;
  /** Byte planes of `count` entries, lowest first: two for each length, three for the ids. */
  readonly sharedLengths: Uint8Array;
  readonly suffixLengths: Uint8Array;
  readonly ids: Uint8Array;
  readonly suffixes: Uint8Array;
}

export class TokenTrie {
  readonly nodeCount: number;
  /** The byte that leads to each node. Siblings ascend. */
  readonly byte: Uint8Array;
  readonly parent: Int32Array;
  /** The node after a node's last descendant: its next sibling, if it has one. */
  readonly subtreeEnd: Int32Array;
  /** Node n's own tokens are `sortedIds` from `firstToken[n]` up to `firstToken[n + 1]`. */
  readonly firstToken: Int32Array;
  readonly sortedIds: Int32Array;
  /** By token id; `ROOT` for an id that has no text. */
  readonly nodeOf: Int32Array;
  maxTokenLength = 0;
  /** The children of the root, then of each of its children: too many siblings to scan. */
  private readonly topChildren = new Int32Array(257 * 256);

  /** Throws a plain `Error` that names the fault if the table is not well formed. */
  static *build(table: FrontCoded): Work<TokenTrie> {
    const trie = new TokenTrie(table);
    const tip = { node: ROOT, depth: 0 };
    yield* inStrides(table.count, (from, to) => trie.link(table, from, to, tip));
    trie.close(tip.node);
    return trie;
  }

  private constructor(table: FrontCoded) {
    this.nodeCount = table.suffixes.length + 1;
    this.byte = new Uint8Array(this.nodeCount);
    this.byte.set(table.suffixes, 1);
    this.parent = new Int32Array(this.nodeCount);
    this.subtreeEnd = new Int32Array(this.nodeCount);
    this.firstToken = new Int32Array(this.nodeCount + 1);
    this.sortedIds = new Int32Array(table.count);
    this.nodeOf = new Int32Array(table.vocabSize);
  }

  /** `ROOT` if there is no such child. */
  child(node: number, byte: number): number {
    if (node === ROOT) return this.topChildren[byte];
    if (this.parent[node] === ROOT) return this.topChildren[(this.byte[node] + 1) * 256 + byte];
    const end = this.subtreeEnd[node];
    for (let child = node + 1; child < end; child = this.subtreeEnd[child]) {
      if (this.byte[child] >= byte) return this.byte[child] === byte ? child : ROOT;
    }
    return ROOT;
  }

  isToken(node: number): boolean {
    return this.firstToken[node] < this.firstToken[node + 1];
  }

  /** The bytes that lead to the node, one to a character. */
  pathTo(node: number): string {
    let path = "";
    for (let at = node; at !== ROOT; at = this.parent[at]) path = String.fromCharCode(this.byte[at]) + path;
    return path;
  }

  /** `tip` is where the token before `from` ends, which is the newest node. */
  private link(table: FrontCoded, from: number, to: number, tip: { node: number; depth: number }): void {
    const { count, sharedLengths, suffixLengths, ids } = table;
    const { byte, parent, subtreeEnd, firstToken, sortedIds, nodeOf, nodeCount } = this;
    let { node, depth } = tip;
    let next = node + 1;
    for (let index = from; index < to; index++) {
      const shared = sharedLengths[index] | (sharedLengths[count + index] << 8);
      const added = suffixLengths[index] | (suffixLengths[count + index] << 8);
      const id = ids[index] | (ids[count + index] << 8) | (ids[2 * count + index] << 16);
      if (shared > depth || next + added > nodeCount) throw new Error("its token table is inconsistent");
      let sibling = ROOT;
      for (; depth > shared; depth--) {
        subtreeEnd[node] = next;
        sibling = node;
        node = parent[node];
      }
      if (sibling !== ROOT && (added === 0 || byte[next] <= byte[sibling])) {
        throw new Error("its tokens are out of order");
      }
      for (const end = next + added; next < end; next++) {
        parent[next] = node;
        firstToken[next] = index;
        node = next;
      }
      depth += added;
      if (depth > this.maxTokenLength) this.maxTokenLength = depth;
      if (node === ROOT || nodeOf[id] !== ROOT) throw new Error("a token is empty, repeated or out of range");
      sortedIds[index] = id;
      nodeOf[id] = node;
    }
    tip.node = node;
    tip.depth = depth;
  }

  private close(last: number): void {
    const { nodeCount, subtreeEnd } = this;
    if (last + 1 !== nodeCount || this.maxTokenLength > 0xffff)
      throw new Error("its token table is inconsistent");
    for (let node = last; node !== ROOT; node = this.parent[node]) subtreeEnd[node] = nodeCount;
    subtreeEnd[ROOT] = nodeCount;
    this.firstToken[nodeCount] = this.sortedIds.length;
    for (let first = 1; first < this.nodeCount; first = this.subtreeEnd[first]) {
      this.topChildren[this.byte[first]] = first;
      for (let second = first + 1; second < this.subtreeEnd[first]; second = this.subtreeEnd[second]) {
        this.topChildren[(this.byte[first] + 1) * 256 + this.byte[second]] = second;
      }
    }
  }
}
