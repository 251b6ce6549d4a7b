/** The desk benchmark's robots, all in one process. Standard input gives the plan, and then one order a line. */
import { createInterface } from "node:readline";
import { bridge, rx } from "../../robot/index.ts";

const JOIN_AT_ONCE = 8;
const PICTURE = { format: "rgb", width: 640, height: 480, data: new Uint8Array(640 * 480 * 3) };
for (const index of PICTURE.data.keys()) PICTURE.data[index] = (index * index) >> 12;

const orders = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const { url, state, members } = JSON.parse((await orders.next()).value);

function film(camera, signal) {
  const timer = setInterval(() => camera.send(PICTURE), 100);
  signal.onabort = () => clearInterval(timer);
}

const robots = new Map();
const waiting = members.values();
await Promise.all(
  Array.from({ length: JOIN_AT_ONCE }, async () => {
    for (const { id, key } of waiting) {
      const cameras = { front: { source: film } };
      const channels = { gps: rx("gps.json.v1") };
      const robot = await bridge({
        id,
        state,
        hubs: [{ url, key }],
        wait: true,
        cameras,
        channels,
        drive: () => {},
      });
      let latitude = 48 + Math.random() / 100;
      // Every robot travels, so every heartbeat changes its row.
      setInterval(() => {
        latitude += 1e-5;
        robot.channels.gps.send({ latitude, longitude: 11, accuracyM: 1 + Math.random() });
        robot.inspect.battery({ percent: 80 });
      }, 1000);
      robots.set(id, robot);
    }
  }),
);

console.log(Date.now());
for await (const line of orders) {
  const { id, change } = JSON.parse(line);
  console.log(Date.now());
  if (change === "latch") robots.get(id).drive.emergencyStop("the bench");
  else robots.get(id).inspect.diagnostic({ name: "the bench", level: "error" });
}
process.exit();
