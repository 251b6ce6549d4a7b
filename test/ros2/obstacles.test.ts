import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { parse } from "yaml";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { discoverRos2 } from "../../robot/adapters/ros2/discover.ts";
import { signedIn } from "../robots/conformance.ts";
import { tempFolder } from "../support/cleanup.ts";
import { runReins, startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { startProcess } from "../support/process.ts";
import { sourceRos, startNode, turned } from "./ros.ts";

const BOX = [
  [0.3, 0.2],
  [-0.3, 0.2],
  [-0.3, -0.2],
  [0.3, -0.2],
];
const COSTMAP = `
import rclpy
rclpy.init()
node = rclpy.create_node("local_costmap", namespace="/a/local_costmap")
node.declare_parameter("footprint", "[ [.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2] ]")
node.declare_parameter("robot_radius", 0.1)
node.declare_parameter("robot_base_frame", "chassis")
rclpy.spin(node)`;
const edge = (frame_id, child_frame_id, x, yaw) => ({
  header: { frame_id },
  child_frame_id,
  transform: { translation: { x }, rotation: turned(yaw) },
});

/** Two robots. The lidar of /a is mounted backwards, and sees something just ahead of the robot. */
beforeAll(async () => {
  sourceRos(24);
  const ros = startNode();
  startProcess(["python3", "-B", "-c", COSTMAP]);
  const ranges = Array.from({ length: 72 }, (_, beam) => (beam === 36 ? 0.25 : 5));
  const scan = { header: { frame_id: "laser" }, angle_increment: Math.PI / 36, range_max: 10, ranges };
  const transforms = [edge("chassis", "laser", 0.1, Math.PI), edge("odom", "base_link", 7, Math.PI / 2)];
  const points = BOX.map(([x, y]) => ({ x: 7 - y, y: x }));
  const published = { header: { frame_id: "odom" }, polygon: { points } };
  await Promise.all([
    ...["/a", "/b"].flatMap((robot) => [
      ros.publish(`${robot}/scan`, "sensor_msgs/LaserScan", scan, { hz: 10, bestEffort: true }),
      ros.subscribe(`${robot}/cmd_vel`, "geometry_msgs/Twist"),
    ]),
    ros.publish("/tf_static", "tf2_msgs/TFMessage", { transforms }, { durable: true }),
    ros.publish("/b/local_costmap/published_footprint", "geometry_msgs/PolygonStamped", published, { hz: 5 }),
  ]);
});

test("init switches the guard on from Nav2's footprint, and the robot then stops for what tf puts ahead", async () => {
  const path = join(tempFolder(), "robot.yaml");
  const [init, other] = await Promise.all([runReins(["init", path]), discoverRos2({ namespace: "/b" })]);
  expect(init).toMatchObject({ code: 0 });
  const obstacles = { from: "ros2:/a/scan", base_frame: "chassis" };
  expect(parse(readFileSync(path, "utf8")).drive).toMatchObject({ footprint: BOX, braking: 1, obstacles });
  expect(parse(other).drive).toMatchObject({ footprint: BOX, obstacles: { from: "ros2:/b/scan" } });

  const reins = await signedIn(await startReins(["run", path, "--no-rtc"]));
  const move = async (vx) =>
    (await reins.client(TeleopService).move({ twist: { vx }, duration: { nanos: 5e7 } })).cause.code;
  await eventually(
    async () => expect([await move(0.3), await move(-0.15)]).toEqual(["obstacle", "move_done"]),
    30_000,
  );
  await eventually(async () => {
    await move(-0.15);
    expect(reins.drives()).toContainEqual(expect.objectContaining({ vx: -0.15 }));
  });
}, 120_000);
