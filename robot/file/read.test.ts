import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { fixture } from "../../test/robots/python.ts";
import { tempFolder } from "../../test/support/cleanup.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { Catalogue } from "../adapters/lcm/catalogue.ts";
import { DECODERS, ENCODERS } from "../bridge/channels/built-in.ts";
import { draft } from "./init.ts";
import { readRobotFile } from "./read.ts";
import { summarise } from "./summary.ts";

function save(text) {
  const path = join(tempFolder(), "robot.yaml");
  writeFileSync(path, text);
  return path;
}

const read = (text) => readRobotFile(save(text));
const LCM = `lcm: { schemas: ${JSON.stringify(fixture("lcmtypes"))} }`;
const CLEAN = `id: rover
channels:
  goal: { to: "ros2:/goal", publish: shared, moves: true }
drive:
  to: ros2:/cmd_vel
  max_linear: 0.5
`;

describe("a file as people save it", () => {
  test.each([
    ["Windows line ends and a byte order mark", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
    ["old Mac line ends", CLEAN.replaceAll("\n", "\r")],
    ["no-break spaces", CLEAN.replaceAll(" ", "\u00a0")],
    ["a quoted number", CLEAN.replace("0.5", '"0.5"')],
    ["yes for true", CLEAN.replace("true", "Yes")],
    ["a word in capitals", CLEAN.replace("shared", "Shared")],
    ["a heading with nothing under it", `${CLEAN}cameras:\n  # front: { from: /dev/video0 }\n`],
    ["a merge key", CLEAN.replace("max_linear: 0.5", "<<: { max_linear: 0.5 }")],
  ])("reads alike with %s", (_name, text) => {
    expect(read(text).file).toEqual({
      id: "rover",
      channels: { goal: { to: "ros2:/goal", publish: "shared", moves: true } },
      drive: { to: "ros2:/cmd_vel", maxLinear: 0.5 },
    });
  });

  test("keeps an id of digits as it was typed", () => {
    expect(read("id: 007").file.id).toBe("007");
  });

  test("finds paths beside the file, not in the working folder", () => {
    const path = save(
      "id: a\ncameras: { front: { from: media/clip.mp4 } }\ndrive: { to: 'jsonrpc:base.sock' }",
    );
    mkdirSync(join(dirname(path), "media"));
    writeFileSync(join(dirname(path), "media", "clip.mp4"), "");
    expect(readRobotFile(path).file).toMatchObject({
      cameras: { front: { from: join(dirname(path), "media", "clip.mp4") } },
      drive: { to: `jsonrpc:${join(dirname(path), "base.sock")}` },
    });
  });
});

test.each([
  [
    "drive:\n  to: socket\n  max_liner: 1",
    ':4: drive.max_liner: there is no such key. Did you mean "max_linear"?',
  ],
  ["drive:\n  to: socket\n  maxLinear: 1", 'Did you mean "max_linear"?'],
  ["camera:\n  a: { from: socket }", ':2: camera: there is no such key. Did you mean "cameras"?'],
  ["cameras:\n  a: { form: socket }", 'Did you mean "from"?'],
  ["cameras:\n  a: { from:socket }", ":3: cameras.a.from: put a space after the colon"],
  ["cameras:\n  a: /dev/video0", ":3: cameras.a: must be keys and values"],
  ["cameras:\n  a: { from: /image_raw }", 'there is no file /image_raw. A topic starts with "ros2:"'],
  ["cameras:\n  a: { from: socket, max_bitrate: 2500 }", "is in bits per second"],
  ["cameras:\n  a: { from: socket, encode: farm-pull }", "the farm pulls only rtsp://"],
  ["drive:\n  to: socket\n  max_linear: 0,5", ':4: drive.max_linear: must be a number, not "0,5"'],
  ["drive:\n  to: socket\n  max_linear:", ":4: drive.max_linear: has no value"],
  ["drive:\n  to: socket\n  max_linear: -1", ":4: drive.max_linear: is -1: give a number from 0 to 100"],
  ["drive:\n  to: socket\n  watchdog_ms: 50", ":4: drive.watchdog_ms: a watchdog of 50 ms is shorter"],
  ["drive:\n  to: socket\n  obstacles: { from: socket }", "drive.footprint: is missing: the obstacle guard"],
  [
    "drive:\n  to: socket\n  footprint: 0.3\n  obstacles: { margin: 0.1 }",
    "drive.obstacles.from: is missing",
  ],
  [
    "drive:\n  to: socket\n  footprint: 0.3\n  obstacles: { from: socket, timeout_ms: 5 }",
    ":5: drive.obstacles.timeout_ms: is 5",
  ],
  ["drive:\n  to: socket\n  footprint: [0.3, 0.2]", ":4: drive.footprint: must be a radius, or the corners"],
  ["drive:\n  to: socket\n  rear_camera: back", ':4: drive.rear_camera: there is no camera "back"'],
  ["drive:\n  max_linear: 1", ":2: drive.to: is missing"],
  ["drive: { to: 'ros:/cmd_vel' }", 'drive.to: this is no address that Reins knows. Did you mean "ros2:"?'],
  ["drive: { to: 'ros2:/cmd vel' }", "is no ROS name"],
  ["channels:\n  a: { from: 'jsonrpc:/a.sock' }", "jsonrpc serves only drive.to"],
  ["channels:\n  a: { from: socket, delivery: lastest }", 'Did you mean "latest"?'],
  ["channels:\n  a: { from: 'ros2:/a', encoding: pose.json }", 'Did you mean "pose.json.v1"?'],
  ["channels:\n  a: { from: socket, to: socket }", ':3: channels.a: give "from"'],
  ["channels:\n  a: { from: socket, moves: true }", "only what goes to the robot is published or moves it"],
  ["channels:\n  odom: { from: socket, encoding: json.v1 }", "the built-in channel says"],
  [
    "cameras: { front: { from: socket } }\nlayout: [frnt]",
    ':3: layout: "frnt" is not declared in this file. Did you mean "front"?',
  ],
  [
    "layout:\n  - teleop\n  - colum: [map]",
    ':4: layout.1.colum: there is no such key. Did you mean "column"?',
  ],
  ["record: { channels: [odom] }", '"odom" is not declared'],
  ["version: 2", "a later version of Reins"],
  ["id: again", ":2: this key is written twice"],
  ["drive:\n\tto: socket", ":3: indent with spaces"],
  ["channels: { a: { from: 'lcm:A' } }", "name the folder of your .lcm files"],
  ["lcm: { schemas: nowhere }", "nowhere does not exist"],
  [`${LCM}\nchannels: { a: { to: 'lcm:A', type: rover.speach_t } }`, 'Did you mean "rover.speech_t"?'],
  [`${LCM}\ndrive: { to: 'lcm:A' }`, "say in drive.type which of your LCM types"],
  [`${LCM}\ndrive: { to: 'lcm:A', type: rover.wheels_t }`, "hold vx, vy and wz; it has utime, forward, turn"],
  [
    "lcm: { twist: { vx: linear.q } }\ndrive: { to: 'lcm:A' }",
    ':2: lcm.twist: geometry_msgs.Twist has no float or double called "linear.q"',
  ],
])("refuses %j, and says where and why", (text, error) => {
  expect(() => read(`id: rover\n${text}`)).toThrow(error);
});

test.each([
  ["drive: { to: 'ros2:/cmd_vel' }", "ros2:/cmd_vel", "drive.to"],
  ["drive: { to: 'ros2:/cmd_vel' }", "ROS2: cmd_vel", "drive.to"],
  ["drive: { to: 'ros2:cmd_vel' }\nros2: { namespace: /r1/ }", "ros2:/r1/cmd_vel", "drive.to"],
  ["drive: { to: 'lcm:V#geometry_msgs.Twist' }", "lcm:V#geometry_msgs.Twist", "drive.to"],
  ["drive: { to: socket, local: 'ros2:/joy_vel' }", "ros2:/joy_vel", "drive.local"],
  ["drive: { to: socket, lock: 'ros2:/e_stop' }", "ros2:/e_stop", "drive.lock"],
  ["indicator: ros2:/lamp", "ros2:/lamp", "indicator"],
])("with %j, no channel may write to %s", (text, to, owner) => {
  const file = `id: a\nchannels: { way: { to: '${to}', publish: shared } }\n${text}`;
  expect(() => read(file)).toThrow(`:2: channels.way.to: this is ${owner} too`);
});

test("takes every encoding that the library has", () => {
  const entries = (codecs, end) =>
    Object.keys(codecs).map((id) => `${end}_${id}: { ${end}: "ros2:/a", encoding: ${id} }`);
  const all = [...entries(ENCODERS, "from"), ...entries(DECODERS, "to")];
  expect(Object.keys(read(`id: a\nchannels: { ${all.join(", ")} }`).file.channels)).toHaveLength(all.length);
});

test("lists every mistake at once, in the file's order", () => {
  expect(() => read("pin: 1\nid: a\nconsent: 2")).toThrow(/:1: pin: .*\n.*:3: consent: /);
});

test("warns of a device that is not plugged in and of a channel that nobody can publish to", () => {
  const { warnings } = read("id: a\ncameras: { a: { from: /dev/video77 } }\nchannels: { b: { to: socket } }");
  expect(warnings).toEqual([
    expect.stringContaining("will wait for it"),
    expect.stringContaining("publish: shared"),
  ]);
});

test("never prints a camera's password", () => {
  const url = "rtsp://admin:hunter2@10.0.0.9/live?token=hunter2";
  expect(summarise(read(`id: a\ncameras: { a: { from: "${url}" } }`).file)).toContain(
    "rtsp://...@10.0.0.9/live?...",
  );
  expect(() => read(`id: a\ncameras: { a: "${url}" }`)).toThrow(/^(?!.*hunter2)/s);
  expect(() => read(`id: a\nchannels: { a: { from: "${url}" } }`)).toThrow(/^(?!.*hunter2)/s);
});

test("the draft of a robot is a sound file, whatever its channels are called", () => {
  const catalogue = new Catalogue([fixture("lcmtypes")]);
  const lcm = new Map(
    [
      ["odom", "rover.battery_t"],
      ["POSE", "geometry_msgs.Pose"],
      ["pose", "geometry_msgs.Pose"],
      ['a: "b" #', "rover.speech_t"],
      ["CAM", "sensor_msgs.Image"],
      ["OTHER\n", undefined],
    ].map(([channel, type]) => [channel, type && catalogue.schema(type)]),
  );
  const text = draft({
    devices: [{ path: "/dev/video0", label: "Webcam", kind: "ready" }],
    lcm,
    schemas: [fixture("lcmtypes")],
  });
  const { cameras, channels, drive } = read(`id: a\n${text}`).file;
  expect(Object.values(cameras).map(({ from }) => from)).toEqual(["/dev/video0", "lcm:CAM"]);
  expect(Object.values(channels).map(({ from }) => from)).toEqual([
    'lcm:a: "b" #',
    "lcm:odom",
    "lcm:pose",
    "lcm:POSE",
  ]);
  expect(drive).toBeUndefined();
  expect(read(`id: a\n${text.replace(/^# (?=drive:| {2})/gm, "")}`).file.drive.to).toBe("lcm:CMD_VEL");
});

test("the docs' robot files are sound", () => {
  for (const page of ["connect/robot-file", "connect/lcm", "connect/any-language", "drive/recording"]) {
    const text = readFileSync(join(PACKAGE_ROOT, "docs", `${page}.md`), "utf8");
    const files = [...text.matchAll(/```yaml\n(id: .*?)```/gs)].map(([, file]) => file);
    expect(files).not.toEqual([]);
    for (const file of files) read(file.replace("[lcmtypes]", JSON.stringify(fixture("lcmtypes"))));
  }
});
