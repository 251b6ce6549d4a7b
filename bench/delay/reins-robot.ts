/** A robot on the library, with default settings. It prints each output to its motors. */
import { join } from "node:path";
import { bridge, type CameraOptions, ffmpegCamera, monotonicMs } from "../../robot/index.ts";
import { film, HEIGHT, WIDTH } from "./footage.ts";

const [url = "", folder = "", kind] = process.argv.slice(2);

const front: CameraOptions = kind === "coded" ? ffmpegCamera(join(folder, "coded.mp4")) : {};
const robot = await bridge({
  id: "bench",
  state: join(folder, "robot"),
  hubs: [{ url, key: process.env.REINS_KEY ?? "" }],
  cameras: { front },
  drive: ({ vx }) => console.log(JSON.stringify({ moving: vx !== 0, atMs: monotonicMs() })),
});
if (kind !== "coded") {
  film(folder, (data) => robot.cameras.front.send({ format: "i420", width: WIDTH, height: HEIGHT, data }));
}
console.log("{}");
