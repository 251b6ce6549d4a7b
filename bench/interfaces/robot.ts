/** The robot that every interface calls, written with the library. It times the library's own calls. */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { bridge, preEncoded, rx, serveDaemon, tx } from "../../robot/index.ts";
import { record } from "../../robot/record/record.ts";
import { startProcess } from "../../test/support/process.ts";
import { every, onAbort } from "../../util/async/lifetime.ts";
import { until } from "../../util/async/value.ts";
import { createLog } from "../../util/log.ts";
import { exchange, orderOf } from "./echo.ts";
import { ROBOT } from "./features.ts";
import { testPicture } from "./picture.ts";
import { runEmptyProgram, timeCall } from "./timing.ts";

const { url, folder, size, echoUrl } = JSON.parse(process.argv[2]);
const { signal } = new AbortController();
const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const [message, picture] = [randomBytes(size.messageBytes), testPicture(size.picture)];
const bytes = preEncoded("bytes.v1");
const unlimited = { maxHz: 1000 };

const socket = join(folder, "update.sock");
const entries = many(size.apiEntries, (index) => ({ action: "installed", version: `1.${index}.0` }));
await serveDaemon(socket, { "update.log": () => ({ entries }) }, signal);

let isFilming = true;

function film(camera, signal) {
  if (!isFilming) return;
  camera.send(picture);
  every(1000 / 30, signal, () => camera.send(picture));
}

const robot = await bridge({
  id: ROBOT,
  state: folder,
  hubs: [{ url, key: process.env.REINS_KEY }],
  drive: () => {},
  cameras: { front: { source: film } },
  channels: {
    ...Object.fromEntries(many(size.channels, (index) => [`listed_${index}`, rx()])),
    kept: rx(bytes, { resendOnSubscribe: true }),
    answers: rx(bytes, unlimited),
    bulk: rx(bytes, unlimited),
    ask: tx("json.v1", { publish: "shared", ...unlimited }),
    beep: tx("json.v1", { publish: "shared", ...unlimited }),
    sent: rx(bytes, unlimited),
    text: tx("json.v1", { publish: "shared", ...unlimited }),
  },
  api: { sockets: { update: socket } },
  episodes: {},
  layout: [{ tabs: ["teleop", "explorer", "log", { buttons: [{ label: "Beep", channel: "beep" }] }] }],
});
robot.channels.kept.send(message);
robot.channels.ask.on(() => robot.channels.answers.send(message));
robot.channels.text.on((text) => text.length);
robot.channels.beep.on(() => {});
const graph = many(size.graphEntries, (index) => ({
  kind: "topic",
  name: `/part_${index}/state`,
  type: "sensor_msgs/msg/JointState",
}));
robot.inspect.offerGraph({ list: async () => graph });
for (let line = 1; line <= size.logLines; line++)
  robot.inspect.log({ level: "info", node: "planner", text: `Replanned round an obstacle: line ${line}.` });

const box = { folder: join(folder, "box"), log: createLog("box"), channels: ["bulk"], afterS: 0.2 };
await record(robot, box);
for (let part = 0; part < 20; part++) robot.channels.bulk.send(randomBytes(size.incidentBytes / 20));

const stored = (request) => until(request.status, ({ state }) => state !== "unsent", signal);
await stored(robot.help.ask("Stuck at the gate"));

const echoSocket = new WebSocket(echoUrl);
await once(echoSocket, "open");

const OWN_HUB_PROGRAM = `
  import { bridge } from "reins";
  console.log((await bridge({ id: "new", state: process.argv[1], serve: { port: 0 }, drive() {} })).pin);`;

const uncopied = randomBytes(Math.max(message.length, picture.data.length));

/** How long a `send` holds up the robot's program, while something takes what it sends. */
function sending(watch, send) {
  let life;
  return {
    async before() {
      life = new AbortController();
      watch(life.signal);
      await sleep(10);
    },
    call: send,
    after: () => life.abort(),
  };
}

let [asked, started, taken] = [];
const calls = {
  async echo(echo) {
    if (echo.copyBytes) return void Buffer.from(uncopied.subarray(0, echo.copyBytes));
    return echo.hops ? (await exchange(echoSocket, orderOf(echo))).length : runEmptyProgram();
  },
  "send message": sending(
    (signal) => robot.tapChannel("sent", (frame) => (taken = frame), signal),
    () => {
      robot.channels.sent.send(message);
      return taken.payload.length;
    },
  ),
  "send picture": sending(
    (signal) => {
      isFilming = false;
      onAbort(signal, () => (isFilming = true));
      robot.tapCamera("front", { quality: "full", onFrame() {} }, signal);
    },
    () => {
      robot.cameras.front.send(picture);
      return robot.cameras.front.watched.get() && picture.width;
    },
  ),
  "start robot": {
    call() {
      const command = [process.execPath, "--input-type=module", "-e", OWN_HUB_PROGRAM, join(folder, "new")];
      started = startProcess(command, { cwd: import.meta.dirname });
      return started.until(() => started.lines[0].length === 6);
    },
    after: () => started.close(),
  },
  "ask for help": {
    async call() {
      asked = robot.help.ask("Stuck at the dock");
      await stored(asked);
      return asked.status.get().state;
    },
    after: () => Promise.all([robot.help.withdraw("Stuck at the dock"), asked.outcome]),
  },
};
console.log(JSON.stringify(Object.keys(calls)));
for await (const line of createInterface({ input: process.stdin })) {
  const [feature, argument] = JSON.parse(line);
  console.log(JSON.stringify(await timeCall(calls[feature], argument)));
}
