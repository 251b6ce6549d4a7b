import { expect, test } from "@jest/globals";
import { parse } from "yaml";
import { robotFileFor } from "./discover.ts";

const ends = (type, node = "a_node") => [{ node, type: type.replace("/", "/msg/") }];
const sent = (type) => ({ publishers: ends(type), subscribers: [] });
const wanted = (type, node?) => ({ publishers: [], subscribers: ends(type, node) });
const both = (type) => ({ publishers: ends(type), subscribers: ends(type) });

test("behind a mux it drives the free input, and shows one transport of each camera", () => {
  const graph = {
    "/cmd_vel": both("geometry_msgs/Twist"),
    "/cmd_vel_joy": both("geometry_msgs/Twist"),
    "/cmd_vel_teleop": wanted("geometry_msgs/Twist"),
    "/cam/image": sent("sensor_msgs/Image"),
    "/cam/image/compressed": sent("sensor_msgs/CompressedImage"),
    "/cam/image/compressedDepth": sent("sensor_msgs/CompressedImage"),
    "/odom": sent("nav_msgs/Odometry"),
    "/odometry/filtered": sent("nav_msgs/Odometry"),
    "/scan": sent("sensor_msgs/LaserScan"),
    "/imu": sent("sensor_msgs/Imu"),
  };
  const text = robotFileFor(graph, ["/undock"]);
  expect(parse(text)).toEqual({
    cameras: { camera: { from: "ros2:/cam/image/compressed" } },
    channels: {
      odom: { from: "ros2:/odometry/filtered", encoding: "pose.json.v1" },
      undock: { to: "ros2:/undock", encoding: "bool.json.v1", publish: "shared", moves: true },
      scan: { from: "ros2:/scan", encoding: "scan.f32.v1" },
    },
    drive: { to: "ros2:/cmd_vel_teleop", max_linear: 0.3, max_angular: 0.8 },
  });
  expect(text).toMatch(/# imu: .*# local: /s);
});

test("the guard is switched on only with both a scan and a footprint", () => {
  const driveFor = (type, footprint?) => {
    const graph = { "/cmd_vel": wanted("geometry_msgs/Twist"), "/lidar": sent(`sensor_msgs/${type}`) };
    const { footprint: shape, obstacles } = parse(robotFileFor(graph, [], new Set(), footprint)).drive;
    return [shape, obstacles];
  };
  const round = { footprint: 0.22, from: "/local_costmap/local_costmap" };
  expect(driveFor("LaserScan", round)).toEqual([0.22, { from: "ros2:/lidar" }]);
  expect(driveFor("LaserScan")).toEqual([undefined, undefined]);
  expect(driveFor("PointCloud2", round)).toEqual([0.22, undefined]);
});

test("every action of Nav2 that moves the robot is cancelled, outermost first", () => {
  const found = ["spin", "navigate_to_pose", "compute_path_to_pose", "follow_waypoints", "wait"];
  const text = robotFileFor(
    { "/cmd_vel": wanted("geometry_msgs/Twist") },
    found.map((name) => `/a/${name}`),
  );
  expect(parse(text).drive.cancel).toEqual([
    "ros2:/a/follow_waypoints",
    "ros2:/a/navigate_to_pose",
    "ros2:/a/spin",
  ]);
});

test("a twist topic that is only a guess, or that only Reins reads, is not driven", () => {
  const graph = {
    "/arm/twist": wanted("geometry_msgs/Twist"),
    "/cmd_vel": wanted("geometry_msgs/Twist", "reins_relay_1"),
  };
  expect(parse(robotFileFor(graph, []))).toBeNull();
});

test("an empty graph is refused with what to check", () => {
  expect(() => robotFileFor({ "/rosout": sent("rcl_interfaces/Log") }, [])).toThrow("ROS_DOMAIN_ID");
});

/** As nav2_bringup wires Jazzy's nodes, with a base that reads cmd_vel. */
function nav2(prefix, behaviours = "behavior_server") {
  const twist = (from, ...to) => ({
    publishers: from ? ends("geometry_msgs/Twist", from) : [],
    subscribers: to.flatMap((node) => ends("geometry_msgs/Twist", node)),
  });
  return {
    [`${prefix}/cmd_vel_nav`]: twist("controller_server", "velocity_smoother"),
    [`${prefix}/cmd_vel_smoothed`]: twist("velocity_smoother", "collision_monitor"),
    [`${prefix}/cmd_vel`]: twist("collision_monitor", "base"),
    [`${prefix}/cmd_vel_teleop`]: twist(undefined, behaviours, "rosbag2_recorder"),
    [`${prefix}/assisted_teleop/_action/status`]: {
      publishers: ends("action_msgs/GoalStatusArray", behaviours),
      subscribers: [],
    },
  };
}

test.each([
  ["", "behavior_server"],
  ["/tb4", "renamed"],
])("on stock Nav2 under %j it drives the base, and says why not cmd_vel_teleop", (prefix, node) => {
  const text = robotFileFor(nav2(prefix, node), []);
  expect(parse(text).drive.to).toBe(`ros2:${prefix}/cmd_vel`);
  expect(text).toContain(`# Not ${prefix}/cmd_vel_teleop: only Nav2's AssistedTeleop`);
});

test("beside Nav2, a mux that also reads cmd_vel_teleop is driven", () => {
  const graph = nav2("");
  graph["/cmd_vel_teleop"].subscribers.push(...ends("geometry_msgs/Twist", "twist_mux"));
  expect(parse(robotFileFor(graph, [])).drive.to).toBe("ros2:/cmd_vel_teleop");
});

function camerasOf(images, { heard = [], rest = {} } = {}) {
  const transports = images.flatMap((image) => [
    [image, sent("sensor_msgs/Image")],
    [`${image}/theora`, sent("theora_image_transport/Packet")],
    ...["compressed", "compressedDepth", "zstd"].map((name) => [
      `${image}/${name}`,
      sent("sensor_msgs/CompressedImage"),
    ]),
  ]);
  const { cameras } = parse(robotFileFor({ ...Object.fromEntries(transports), ...rest }, [], new Set(heard)));
  return Object.entries(cameras).map(([name, { from }]) => `${name} ${from.replace("ros2:", "")}`);
}

test.each([
  [["/image_raw"], ["camera /image_raw/compressed"]],
  [
    ["/cam/image_raw", "/cam/image_mono", "/cam/image_rect_color"],
    ["camera /cam/image_rect_color/compressed"],
  ],
  [
    [
      "/camera/camera/color/image_raw",
      "/camera/camera/depth/image_rect_raw",
      "/camera/camera/infra1/image_rect_raw",
    ],
    ["camera /camera/camera/color/image_raw/compressed"],
  ],
  [["/camera/depth/image_raw"], ["depth /camera/depth/image_raw"]],
  [
    ["/rear/image", "/zed/image", "/sensors/front_camera/image"],
    [
      "front /sensors/front_camera/image/compressed",
      "zed /zed/image/compressed",
      "rear /rear/image/compressed",
    ],
  ],
  [
    ["/b/left/image", "/a/left/image"],
    ["a_left /a/left/image/compressed", "b_left /b/left/image/compressed"],
  ],
])("%j gives one topic for each camera, the forward one first", (images, expected) => {
  expect(camerasOf(images)).toEqual(expected);
});

test("a camera's name leaves out the robot's namespace", () => {
  expect(camerasOf(["/tb4/oakd/rgb/preview/image_raw"], { rest: nav2("/tb4") })[0]).toMatch(/^oakd /);
});

test("a camera whose JPEG topic stays silent is read raw", () => {
  expect(camerasOf(["/image_raw"], { heard: ["/image_raw"] })).toEqual(["camera /image_raw"]);
});
