/** The Python package decodes the schema encodings of a real bridge. */
import { readFileSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import { parse } from "@foxglove/rosmsg";
import { MessageWriter } from "@foxglove/rosmsg2-serialization";
import { expect, test } from "@jest/globals";
import { parseLcm } from "../../protocol/encodings/lcm/parse.ts";
import { lcmEncodingId, lcmSchema, packLcmSchema } from "../../protocol/encodings/lcm/schema.ts";
import { MoveRequestSchema } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { cdr, preEncoded, protobuf, rx } from "../../robot/index.ts";
import { PACKAGE_PYTHON } from "../../scripts/setup/python-package.ts";
import { repeating } from "../api/sources.ts";
import { fixture, generateLcmClasses, runPython } from "../robots/python.ts";
import { tempFolder } from "../support/cleanup.ts";
import { output } from "../support/process.ts";
import { startRig } from "../support/rig.ts";

const JOINT_STATE = `std_msgs/Header header
string[] name
float64[] position
${"=".repeat(80)}
MSG: std_msgs/Header
builtin_interfaces/Time stamp
string frame_id
${"=".repeat(80)}
MSG: builtin_interfaces/Time
int32 sec
uint32 nanosec
`;

const PROGRAM = `
import sys, reins
with reins.connect(sys.argv[1], key=sys.argv[2]) as robot:
    joints, move, sampler = robot.observe(channels=["joints", "move", "sampler"]).get().values.values()
print(joints.header.stamp.sec, joints.name, joints.position.tolist())
print(move.twist.wz, move.duration.seconds)
print(sampler.utime, sampler.small, sampler.on, sampler.name, sampler.tags, sampler.ranges.tolist())
print(sampler.grid.tolist(), sampler.ticks.tolist(), [child.count for child in sampler.tree.children])
`;

test("a program reads ROS 2, protobuf and LCM messages with no types of its own", async () => {
  const joints = new MessageWriter(parse(JOINT_STATE, { ros2: true })).writeMessage({
    header: { stamp: { sec: 7, nanosec: 0 }, frame_id: "base" },
    name: ["shoulder", "elbow"],
    position: [0.5, -1.25],
  });
  const move = create(MoveRequestSchema, { twist: { wz: 0.75 }, duration: { seconds: 3n } });
  const classes = tempFolder();
  await generateLcmClasses(classes, fixture("sampler.lcm"));
  const sampler = Buffer.from(await runPython("sampler.py", classes), "hex");
  const lcm = lcmSchema(
    parseLcm(readFileSync(fixture("sampler.lcm"), "utf8"), "sampler.lcm"),
    "rover.sampler_t",
  );
  const channel = (encoder, message) => rx(encoder, { source: repeating(() => message) });
  const rig = await startRig({
    channels: {
      joints: channel(cdr("sensor_msgs/msg/JointState", JOINT_STATE), joints),
      move: channel(protobuf(MoveRequestSchema), move),
      sampler: channel(preEncoded(lcmEncodingId(lcm), packLcmSchema(lcm)), sampler),
    },
  });
  expect((await output([PACKAGE_PYTHON, "-c", PROGRAM, rig.url, rig.keys.viewer])).split("\n")).toEqual([
    "7 ['shoulder', 'elbow'] [0.5, -1.25]",
    "0.75 3",
    "9007199254740993 -128 True Grüße 🤖 ['', 'b'] [nan, inf, -inf]",
    "[[1.0, 2.0, 3.0], [4.0, 5.0, 6.5]] [-1, 9007199254740991] [0, 1]",
    "",
  ]);
});
