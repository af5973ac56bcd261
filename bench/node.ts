/** Runs the benchmark's commands in Node: one JSON line in, one out. WebGPU comes from the `webgpu` package. */

import { createInterface } from "node:readline";
import { commands, runCommand } from "./commands.ts";

// Libraries log, and standard output is the driver's.
console.log = console.info = console.error;
// web-xgrammar, imported as a module, looks for its own address here.
Object.assign(globalThis, { location: new URL(import.meta.url) });

for await (const line of createInterface(process.stdin)) {
  const request = JSON.parse(line);
  if (request.command === "openGpu") await installWebGpu();
  if (request.command === "openModel") await installRequests();
  process.stdout.write(`${JSON.stringify(await runCommand(request))}\n`);
}

async function installRequests(): Promise<void> {
  // With a location, Transformers.js would take this for a page.
  Reflect.deleteProperty(globalThis, "location");
  Object.assign(commands, await import("./requests.ts"));
}

async function installWebGpu(): Promise<void> {
  const { create, globals } = await import("webgpu");
  Object.assign(globalThis, globals);
  // The process crashes if what `create` returns is collected.
  Object.defineProperty(globalThis, "navigator", { value: { gpu: create([]) } });
}
