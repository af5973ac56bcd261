import { WebWorkerMLCEngineHandler } from "/node_modules/@mlc-ai/web-llm/lib/index.js";
import { createHost } from "./web-llm-host.js";

const handler = new WebWorkerMLCEngineHandler();
const host = createHost(handler.engine);

self.onmessage = (event) => {
  const { kind, uuid, content } = event.data;
  if (kind === "host") handler.handleTask(uuid, async () => host[content.name](...content.args));
  else handler.onmessage(event);
};
