import { setTimeout as sleep } from "node:timers/promises";

/** Runs the check until it stops throwing, and returns its result. The limit only ends a test that has failed. */
export async function eventually(check, limitMs = 20_000) {
  const deadline = performance.now() + limitMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(20);
  }
}

/** Gathers a stream's messages as they come. `ended` resolves with its error, or undefined. */
export function gather(stream) {
  const messages = [];
  const read = async () => {
    for await (const message of stream) messages.push(message);
  };
  return { messages, ended: read().catch((error) => error) };
}
