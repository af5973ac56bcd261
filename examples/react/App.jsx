import { useEffect, useState } from "react";
import { connectEngine, stream } from "webconstrain/transformers";
import { z } from "zod";

const Person = z.object({
  name: z.string().max(40),
  age: z.int().min(0).max(120),
  city: z.string().max(40),
});

export function App() {
  const [engine, setEngine] = useState();
  const [progress, setProgress] = useState();
  const [status, setStatus] = useState("Loading the model…");
  const [isWriting, setIsWriting] = useState(false);
  const [person, setPerson] = useState();

  useEffect(() => {
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    const connected = connectEngine(worker, { onProgress: setProgress });
    connected.ready.then(
      () => {
        setEngine(connected);
        setStatus("Ready.");
      },
      (error) => error.code === "model-unloaded" || setStatus(error.message),
    );
    return connected.dispose;
  }, []);

  async function submit(event) {
    event.preventDefault();
    const messages = [{ role: "user", content: event.target.elements.text.value }];
    setIsWriting(true);
    setStatus("Writing…");
    try {
      for await (const update of stream(engine, { schema: Person }, { messages })) setPerson(update.partial);
      setStatus("Done.");
    } catch (error) {
      setStatus(error.message);
    }
    setIsWriting(false);
  }

  return (
    <form onSubmit={submit}>
      <h1>Extract a person</h1>
      <label htmlFor="text">Text</label>
      <textarea id="text" rows={3} defaultValue="Maria Lopez is 34 years old and lives in Lisbon." />
      <button type="submit" disabled={!engine || isWriting}>
        Extract
      </button>
      <p role="status">{status}</p>
      <progress aria-label="Download" hidden={!!engine} value={progress?.loaded} max={progress?.total} />
      <pre>{JSON.stringify(person, null, 2)}</pre>
    </form>
  );
}
