import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import sharp from "sharp";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { listen } from "../channels/pages.ts";
import { firstValue, signedIn } from "../robots/conformance.ts";
import { tempFolder } from "../support/cleanup.ts";
import { runReins, startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";

const startDemo = async (...args) =>
  signedIn(await startReins(["demo", "--no-rtc", "--picture", "96x64@10", ...args]));

describe("reins demo", () => {
  let demo, page;
  beforeAll(async () => {
    demo = await startDemo();
    page = await demo.open();
  });

  test("feeds every panel", async () => {
    const names = ["color_image", "global_costmap", "scan", "cloud", "stats"];
    const [jpeg, map, scan, cloud, stats] = await Promise.all(names.map((name) => firstValue(page, name)));
    expect(await sharp(jpeg).metadata()).toMatchObject({ width: 96, height: 64 });
    expect(map).toMatchObject({ w: 520, h: 360, origin: [-3.5, -9, 0] });
    expect(scan.ranges[0]).toBeCloseTo(3.3);
    expect(cloud.n).toBeGreaterThan(20_000);
    expect(stats).toMatchObject({ Battery: { unit: "%" }, State: "charging" });
  });

  test("repeats what a viewer says, and answers", async () => {
    const { values } = listen(page, "chat");
    await eventually(() => expect(values()).toHaveLength(1));
    await page.channels.publish("say", "Where are you?");
    const said = [
      { from: "Tester", text: "Where are you?" },
      { from: "robot", text: expect.stringContaining("x 0.0 m") },
    ];
    await eventually(() => expect(values().slice(1)).toMatchObject(said));
  });

  test("stops short of a wall, and backs away from it", async () => {
    const [pose, stats] = [listen(page, "odom"), listen(page, "stats")];
    const move = async (vx, seconds) =>
      (await demo.client(TeleopService).move({ twist: { vx }, duration: { seconds } })).cause.code;
    await page.channels.publish("initial_pose", { x: -2.5, y: 0, yaw: Math.PI });
    await eventually(() => expect(pose.values().at(-1).x).toBeCloseTo(-2.5));
    // The wall is at -3.3, and the robot's radius is 0.18. A scan that is late also ends a move, further from it.
    await eventually(async () => {
      expect(await move(0.8, 5n)).toBe("obstacle");
      expect(pose.values().at(-1).x).toBeLessThan(-2.9);
    });
    await eventually(() => expect(stats.values().at(-1).State).toBe("idle"));
    expect(pose.values().at(-1).x).toBeGreaterThan(-3.1);
    await eventually(async () => expect(await move(-0.3, 1n)).toBe("move_done"));
    await eventually(() => page.channels.publish("initial_pose", { x: 0, y: 0, yaw: 0 }));
  });

  test("sets off for a goal, drops it on a stop, and takes none while latched", async () => {
    const teleop = demo.client(TeleopService);
    const [path, speed] = [listen(page, "path"), listen(page, "velocity")];
    expect(await page.channels.publish("goal", { x: 20, y: 0 })).toEqual({ metres: expect.closeTo(20, 0) });
    await eventually(() => expect(speed.values().at(-1).vx).toBeGreaterThan(0.5));
    expect(path.values().at(-1)).not.toEqual([]);
    await teleop.stop({});
    await eventually(() => expect([path.values().at(-1), speed.values().at(-1).vx]).toEqual([[], 0]));
    await teleop.emergencyStop({});
    await expect(page.channels.publish("go_home", true)).rejects.toMatchObject({ reason: "latched" });
  });
});

test("a wrong map or picture ends the command with the cause", async () => {
  const map = join(tempFolder(), "map.yaml");
  writeFileSync(map, "image: map.pgm\n");
  const run = (...args) => runReins(["demo", "--no-rtc", "--port", "0", "--state", tempFolder(), ...args]);
  expect(await run("--map", map)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`reins: ${map}: resolution is missing`),
  });
  expect(await run("--picture", "4x4")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("sides from 32"),
  });
});
