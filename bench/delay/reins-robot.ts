/** A robot on the library, with default settings. It prints each output to its motors, and when asked its frames' times. */
import { subscribe } from "node:diagnostics_channel";
import { join } from "node:path";
import { bridge, ffmpegCamera, monotonicMs } from "../../robot/index.ts";
import { film, HEIGHT, WIDTH } from "./footage.ts";

const [url, folder, kind] = process.argv.slice(2);

const robot = await bridge({
  id: "bench",
  state: join(folder, "robot"),
  hubs: [{ url, key: process.env.REINS_KEY }],
  cameras: { front: kind === "coded" ? ffmpegCamera(join(folder, "coded.mp4")) : {} },
  drive: ({ vx }, cause) => console.log(JSON.stringify({ moving: vx !== 0, cause, atMs: monotonicMs() })),
});
const frames = [];
let taken;
if (kind !== "coded") {
  film(folder, "i420", (data, drawnMs) => {
    robot.cameras.front.send({ format: "i420", width: WIDTH, height: HEIGHT, data });
    taken = { drawnMs, copiedMs: monotonicMs() };
  });
}
subscribe("reins:frame", (times) => frames.push({ ...taken, ...times }));
process.stdin.on("data", () => console.log(JSON.stringify({ frames: frames.splice(0) })));
console.log("{}");
