/** Runs the benchmark's commands in a web worker, which the driver can end when time is up. */

import { runCommand } from "./commands.ts";

self.onmessage = async ({ data }) => self.postMessage(await runCommand(data));
