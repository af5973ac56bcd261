/** The page's end of the worker. Ending the worker is the one sure way to stop a download or a stuck engine. */

import type { Command, FromWorker, Host, Progress, Results } from "./protocol.ts";

const WORKERS: Record<Host, () => Worker> = {
  "web-llm": () => new Worker(new URL("./web-llm-worker.ts", import.meta.url), { type: "module" }),
  transformers: () => new Worker(new URL("./transformers-worker.ts", import.meta.url), { type: "module" }),
};

export class ModelWorker {
  private readonly worker: Worker;
  private fail?: (error: Error) => void;
  private failure?: Error;

  constructor(host: Host) {
    this.worker = WORKERS[host]();
    this.worker.addEventListener("error", ({ message }) => {
      this.end(new Error(message || "The worker's script could not be loaded."));
    });
  }

  run<Given extends Command>(
    command: Given,
    onProgress?: (progress: Progress) => void,
  ): Promise<Results[Given["kind"]]> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      this.fail = reject;
      this.worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
        if (data.kind === "done") resolve(data.result as Results[Given["kind"]]);
        else if (data.kind === "failed") reject(Object.assign(new Error(data.message), { name: data.name }));
        else onProgress?.(data);
      };
      this.worker.postMessage(command);
    });
  }

  interrupt(): void {
    this.worker.postMessage({ kind: "interrupt" });
  }

  /** The running command, and any later one, rejects with `reason`. */
  end(reason: Error = new DOMException("Stopped.", "AbortError")): void {
    this.worker.terminate();
    this.worker.onmessage = null;
    this.failure = reason;
    this.fail?.(reason);
  }
}
