import { once } from "node:events";
import { connect, createServer } from "node:net";
import { owned } from "../support/process.ts";

const TICK_MS = 10;

/**
 * A TCP relay in front of a hub. It takes all that the hub sends, like a modem with a huge buffer, and passes it on at
 * `bitsPerSecond`, which may be changed. `queued` is what waits in it, and `peak` the most that ever did.
 */
export async function throttle(hubUrl, bitsPerSecond) {
  const relay = { bitsPerSecond, queued: 0, peak: 0, url: "" };
  const waiting = [];
  const sockets = new Set();
  const server = createServer({ noDelay: true }, (viewer) => {
    const hub = connect({ host: "127.0.0.1", port: Number(new URL(hubUrl).port), noDelay: true });
    for (const [socket, other] of [
      [hub, viewer],
      [viewer, hub],
    ]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => other.destroy());
    }
    viewer.pipe(hub);
    hub.on("data", (bytes) => {
      waiting.push({ viewer, bytes });
      relay.queued += bytes.length;
      relay.peak = Math.max(relay.peak, relay.queued);
    });
  });
  let lastMs = performance.now();
  const timer = setInterval(() => {
    const elapsedMs = Math.min(performance.now() - lastMs, 3 * TICK_MS);
    lastMs = performance.now();
    for (let room = Math.floor((relay.bitsPerSecond * elapsedMs) / 8000); room > 0 && waiting[0]; ) {
      const part = waiting[0].bytes.subarray(0, room);
      waiting[0].viewer.write(part);
      waiting[0].bytes = waiting[0].bytes.subarray(part.length);
      if (waiting[0].bytes.length === 0) waiting.shift();
      room -= part.length;
      relay.queued -= part.length;
    }
  }, TICK_MS);
  await once(server.listen(0, "127.0.0.1"), "listening");
  relay.url = `http://127.0.0.1:${server.address().port}`;
  return owned(relay, () => {
    clearInterval(timer);
    server.close();
    for (const socket of sockets) socket.destroy();
  });
}
