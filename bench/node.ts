/** Runs the benchmark's commands in Node: one JSON line in, one out. WebGPU comes from the `webgpu` package. */

import { createInterface } from "node:readline";
import { runCommand } from "./commands.ts";

// Libraries log, and standard output is the driver's.
console.log = console.info = console.error;
// web-xgrammar, imported as a module, looks for its own address here.
Object.assign(globalThis, { location: new URL(import.meta.url) });

for await (const line of createInterface(process.stdin)) {
  const request = JSON.parse(line);
  if (request.command === "openGpu") await installWebGpu();
  // With a location, Transformers.js would take this for a page.
  if (request.command === "openModel") Reflect.deleteProperty(globalThis, "location");
  process.stdout.write(`${JSON.stringify(await runCommand(request))}\n`);
}

async function installWebGpu(): Promise<void> {
  const { create, globals } = await import("webgpu");
  Object.assign(globalThis, globals);
  // The process crashes if what `create` returns is collected.
  Object.defineProperty(globalThis, "navigator", { value: { gpu: create([]) } });
}
