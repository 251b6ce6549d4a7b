import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { parse, stringify } from "yaml";
import { workerOf } from "../robots/conformance.ts";
import { holdUntil, onLan, seeVideo, signIn, startBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/cleanup.ts";
import { runReins, startReins } from "../support/command.ts";
import { signal } from "../support/process.ts";
import { sourceRos } from "./ros.ts";
import { startRover } from "./rover.ts";

test("with the file that reins init writes, a ROS 2 node is seen and driven from Chromium, and gets its zero when the bridge is killed", async () => {
  sourceRos(15, { stockDiscovery: true });
  const [ros, browser] = await Promise.all([startRover(), startBrowser()]);
  // Transports that are offered and deliver nothing, as for an image that their plugin cannot encode.
  for (const transport of ["compressed", "compressedDepth", "zstd"])
    await ros.publish(`/rover/camera/image_raw/${transport}`, "sensor_msgs/CompressedImage");
  const path = join(tempFolder(), "robot.yaml");
  expect(await runReins(["init", path])).toMatchObject({ code: 0 });
  const file = parse(readFileSync(path, "utf8"));
  expect(file).toMatchObject({
    cameras: { camera: { from: "ros2:/rover/camera/image_raw" } },
    channels: {
      odom: { from: "ros2:/rover/odom" },
      global_costmap: { from: "ros2:/rover/map" },
      goal: { moves: true },
    },
    drive: { to: "ros2:/rover/cmd_vel", cancel: ["ros2:/rover/navigate_to_pose"] },
  });
  expect(Object.keys(file.cameras)).toEqual(["camera"]);
  // Limits that a loaded machine does not trip.
  Object.assign(file.drive, {
    watchdog_ms: 3000,
    max_age_ms: 10_000,
    max_video_age_ms: 10_000,
    full_speed_delay_ms: 60_000,
  });
  writeFileSync(path, stringify(file));

  const reins = await startReins(["run", path]);
  const page = await browser.open(onLan(reins.url));
  await signIn(page, reins.pin);
  await seeVideo(page);
  await page.getByRole("button", { name: "Take control" }).click();
  await page.locator("body[data-control=driving]").waitFor();
  await holdUntil(page, "w", () => expect(ros.heard("/rover/cmd_vel").at(-1).twist.linear.x).toBe(0.3));
  signal(workerOf(reins), "SIGKILL");
  await ros.hears("/rover/cmd_vel", { twist: { linear: { x: 0 } } });
  expect(page.errors).toEqual([]);
});
