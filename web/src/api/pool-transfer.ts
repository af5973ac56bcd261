/** Lets a pool of examples cross to its engine once. Later tasks name it by an id. */

import { adopted, type Rows } from "../chat/examples/rows.ts";
import type { ChatRequest } from "../chat/request.ts";
import { type Job, newId, type Outcome, type Send } from "./jobs.ts";

/** An engine keeps at least the latest few pools, and more while they are small. */
const MIN_KEPT = 4;
const MAX_KEPT = 64;
const MAX_KEPT_LENGTH = 4_000_000;

const sent = new WeakMap<Rows, { id: string; crossings: number }>();

/** The app's side. An engine that lacks the pool, as after a restart, is sent the job again with it. */
export async function sendWithPool(send: Send, job: Job, signal?: AbortSignal | null): Promise<Outcome> {
  const request = "request" in job ? (job.request as ChatRequest | undefined) : undefined;
  const rows = request?.extra_body?.webconstrain?.examples;
  if (!rows?.length) return send(job);
  const pool = sent.get(rows) ?? { id: newId(), crossings: 0 };
  sent.set(rows, pool);
  const bare = { ...job, request: withExamples(request, undefined) } as Job;
  // If another job has taken the rows across meanwhile, the id is worth a second try.
  for (let tried = 0; tried < pool.crossings; signal?.throwIfAborted()) {
    tried = pool.crossings;
    const outcome = await send({ ...bare, pool: { id: pool.id } });
    if (!("lacksPool" in outcome)) return outcome;
  }
  pool.crossings++;
  return send({ ...bare, pool: { id: pool.id, rows } });
}

/** The engine's side. */
export class ReceivedPools {
  /** Least recently used first. */
  readonly #kept = new Map<string, { rows: Rows; length: number }>();

  /** The job with its examples in their place, or undefined if they are not here. */
  restore(job: Job): Job | undefined {
    if (!job.pool) return job;
    const { id, rows } = job.pool;
    const pool = this.#kept.get(id) ?? (rows && { rows: adopted(rows), length: JSON.stringify(rows).length });
    if (!pool) return undefined;
    this.#kept.delete(id);
    this.#kept.set(id, pool);
    this.#trim();
    return { ...job, request: withExamples(Object(job).request, pool.rows) } as Job;
  }

  #trim(): void {
    let total = 0;
    for (const [age, [id, { length }]] of [...this.#kept].reverse().entries()) {
      total += length;
      if (age >= MAX_KEPT || (age >= MIN_KEPT && total > MAX_KEPT_LENGTH)) this.#kept.delete(id);
    }
  }
}

function withExamples(request: ChatRequest | undefined, examples: Rows | undefined): ChatRequest {
  const webconstrain = { ...request?.extra_body?.webconstrain, examples };
  return { ...request, extra_body: { ...request?.extra_body, webconstrain } } as ChatRequest;
}
