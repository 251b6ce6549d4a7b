import { expect, test } from "@jest/globals";
import { rx, tx } from "../../robot/index.ts";
import { layoutOf } from "../../web/sdk/index.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { openPage } from "./pages.ts";

async function start(options) {
  const rig = await startRig(options);
  const { manifest } = await openPage(rig);
  return { robot: rig.robot, manifest, layout: () => layoutOf(manifest.get()) };
}

test("with no declaration the panels follow the streams, as they come and go", async () => {
  const { robot, layout } = await start({ drive: () => {} });
  expect(layout()).toEqual({ type: "teleop" });
  const pose = robot.addChannel("amcl", rx("pose.json.v1"));
  await eventually(() => expect(layout().children[0]).toMatchObject({ type: "map2d", pose: "amcl" }));
  pose.remove();
  await eventually(() => expect(layout()).toEqual({ type: "teleop" }));
});

test("channels with no layout make a manifest with no panels", async () => {
  const { manifest, layout } = await start({ drive: () => {}, channels: { health: rx() } });
  expect(manifest.get().channels).toMatchObject([{ name: "health", encoding: "json.v1" }]);
  expect(layout()).toBeUndefined();
});

test("a panel completes a declaration, and one that disagrees with it is an error", async () => {
  const { robot, manifest } = await start({
    channels: { go: tx(), amcl: rx({ maxHz: 5 }) },
    layout: { map: { goal: "go", pose: { channel: "amcl", max_hz: 25 }, path: "plan" } },
  });
  expect(manifest.get().channels).toMatchObject([
    { name: "go", encoding: "point.json.v1", shared: true, moves: true },
    { name: "amcl", encoding: "pose.json.v1", maxHz: 25 },
  ]);
  expect(() => robot.addChannel("plan", rx("json.v1"))).toThrow(
    /its declaration says.*but the map panel says/,
  );
});
