/** One process of the fleet benchmark's load: all its robots, or all its viewers. It takes a plan on standard input. */
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { bridge, preEncoded, rx } from "../../robot/index.ts";
import { monotonicMs } from "../../util/clock.ts";
import { connect } from "../../web/sdk/index.ts";

const PAYLOAD = new Uint8Array(200);
const PERIOD_MS = 100;
const JOIN_AT_ONCE = 8;

const orders = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const { side, bare, url, state, members, churnPerSecond } = JSON.parse((await orders.next()).value);
const say = (report) => process.stdout.write(`${JSON.stringify(report)}\n`);
let tally = { frames: 0, delaysMs: [], rejoined: 0 };

/** Returns what ends it. */
async function keepSending(send, close) {
  await sleep(Math.random() * PERIOD_MS);
  const timer = setInterval(() => {
    send();
    tally.frames++;
  }, PERIOD_MS);
  return () => {
    clearInterval(timer);
    return close();
  };
}

function countFrame(captureMs) {
  if (tally.frames++ % 20 === 0) tally.delaysMs.push(monotonicMs() - captureMs);
}

const REINS = {
  async robots({ id, key }) {
    const channels = { telemetry: rx(preEncoded("bench.bytes.v1"), { maxHz: 1000 / PERIOD_MS }) };
    const robot = await bridge({ id, state, hubs: [{ url, key }], wait: true, channels, drive: () => {} });
    return keepSending(
      () => robot.channels.telemetry.send(PAYLOAD),
      () => robot.close(),
    );
  },
  async viewers({ id, key }) {
    // Its robot may be in the middle of leaving and joining.
    const page = await connect({ url, key, robot: id }).catch(() => undefined);
    if (!page) return sleep(500).then(() => REINS.viewers({ id, key }));
    page.channels.subscribe("telemetry", ({ captureMs }) => countFrame(captureMs));
    return () => page.close();
  },
};

const BARE = {
  async robots({ id }) {
    const socket = new WebSocket(`${url}/robot/${id}`);
    await once(socket, "open");
    return keepSending(
      () => socket.send(new Float64Array(PAYLOAD.length / 8).fill(monotonicMs())),
      () => socket.close(),
    );
  },
  async viewers({ id }) {
    const socket = new WebSocket(`${url}/viewer/${id}`);
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => countFrame(new Float64Array(data)[0]);
    await once(socket, "open");
    return () => socket.close();
  },
};

const start = (bare ? BARE : REINS)[side];
const running = [];
const waiting = members.entries();
await Promise.all(
  Array.from({ length: JOIN_AT_ONCE }, async () => {
    for (const [index, member] of waiting) running[index] = await start(member);
  }),
);

let turn = 0;
setInterval(() => {
  const index = turn++ % members.length;
  running[index] = Promise.resolve(running[index]).then(async (stop) => {
    await stop();
    tally.rejoined++;
    return start(members[index]);
  });
}, 1000 / churnPerSecond);

say({ ready: true });
for await (const _ of orders) {
  say(tally);
  tally = { frames: 0, delaysMs: [], rejoined: 0 };
}
process.exit();
