import { createHost } from "./web-llm-host.js";

// The worker's name is the URL of its version of web-llm.
const started = import(self.name).then(({ WebWorkerMLCEngineHandler }) => {
  const handler = new WebWorkerMLCEngineHandler();
  return { handler, host: createHost(handler.engine) };
});

self.onmessage = async (event) => {
  const { handler, host } = await started;
  const { kind, uuid, content } = event.data;
  if (kind === "host") handler.handleTask(uuid, async () => host[content.name](...content.args));
  else handler.onmessage(event);
};
