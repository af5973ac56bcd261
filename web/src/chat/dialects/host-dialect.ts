/** A model whose prompt the host fills in. Its family, as the bundle names it, says how it writes. */

import { WebConstrainError } from "../../errors.ts";
import type { Manifest } from "../../types.ts";
import { writeCalls } from "../calls/calls.ts";
import type { HostTemplate } from "../host-template.ts";
import { callsOf } from "../messages.ts";
import { COMMON_MARKERS, markersOf } from "../thought.ts";
import type { Dialect } from "./dialect.ts";
import { WORDINGS, type Wording, withSystemText, withTools } from "./wordings.ts";

export function hostDialect(manifest: Manifest, template: HostTemplate): Dialect {
  const known = manifest.template?.reasoning;
  const sources = Object.values(manifest.chat_template?.templates ?? {});
  const hinted = sources.some((source) => source.includes("</think>")) ? COMMON_MARKERS : undefined;
  const thought = known ? markersOf(known.begin, known.end) : hinted;
  return {
    layout: { lead: "", trail: "", thought, readsThinkingFlag: false },
    async callStyle() {
      const { format } = wordingOf(manifest);
      return { format, findings: [], write: (calls) => writeCalls(format, calls) };
    },
    async prompt({ messages, tools }) {
      const speaksOfTools = tools.length > 0 || messages.some((message) => callsOf(message).length > 0);
      const written = speaksOfTools
        ? withTools(messages, tools, wordingOf(manifest), template)
        : [...messages];
      const dropsSystem = template.defaultSystem === null && written[0].role === "system";
      return {
        prompt: { messages: dropsSystem ? withSystemText(written, "", template) : written },
        header: template.replyHeader,
      };
    },
  };
}

function wordingOf({ model, template }: Manifest): Wording {
  const name = template?.tool_format ?? "json";
  const wording = WORDINGS.get(name);
  if (wording) return wording;
  throw new WebConstrainError(
    "unknown-tool-format",
    `The bundle for "${model}" has the tool format "${name}". ` +
      `Package it with a template that names one of ${[...WORDINGS.keys()].join(", ")}.`,
  );
}
