/** `warm`: has the model read the start of a prompt before anyone waits for it. */

import { invalidRequest } from "../chat/errors.ts";
import type { ChatRequest } from "../chat/request.ts";
import { senderTo } from "./envelope.ts";
import { submit } from "./job-client.ts";
import { plainRequest } from "./plain-request.ts";
import type { ChatEngine } from "./types.ts";

/** `request` is as for `chat`, less the user's message that is still to come. Other requests go first. */
export async function warm(engine: ChatEngine, request: ChatRequest): Promise<void> {
  const plain = plainRequest(request);
  if (!Array.isArray(plain.messages))
    throw invalidRequest(
      "/messages",
      "messages must be a list. If no message comes before the user's, pass [].",
    );
  await submit(senderTo(engine, request.model), { kind: "warm", request: plain }, request);
}
