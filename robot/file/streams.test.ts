import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { tempFolder } from "../../test/support/cleanup.ts";
import { graphRulesOf } from "./graph-rules.ts";
import { readRobotFile } from "./read.ts";
import { bareStreams, jointStatesAddress, streamEntries } from "./streams.ts";
import { summarise } from "./summary.ts";

function read(text) {
  const path = join(tempFolder(), "robot.yaml");
  writeFileSync(path, `id: arm\n${text}`);
  return readRobotFile(path).file;
}

const ARM = `ros2: { namespace: /left }
drive:
  joint_states: ros2:joint_states
  streams:
    hand:
      kind: gripper
      to: ros2:hand/gripper_cmd
      axes: [{ name: finger, min: 0, max: 0.04, rate: 0.1 }]
`;
const channelTo = (to) => `${ARM}channels:\n  way: { to: "ros2:${to}", publish: shared }\n`;

test("a robot may have streams and no base, and the explorer leaves their addresses alone", () => {
  const file = read(ARM);
  expect(summarise(file)).toMatch(/hand\/gripper_cmd: gripper of finger; a stop keeps its grip\n {2}no base/);
  expect(graphRulesOf(file, "ros2").reserved).toEqual(["hand/gripper_cmd", "joint_states"]);
});

test("a list of names is still a list of streams for the socket", () => {
  const file = read("drive: { to: socket, streams: [head] }");
  expect([bareStreams(file), streamEntries(file)]).toEqual([["head"], {}]);
});

test("the joint states are those that the 3D panel shows, unless the file says otherwise", () => {
  const shown = "channels:\n  angles: { from: ros2:/angles, encoding: joints.json.v1 }\n";
  expect(jointStatesAddress(read(ARM + shown))).toBe("ros2:joint_states");
  expect(jointStatesAddress(read(ARM.replace(/ {2}joint_states.*\n/, "") + shown))).toBe("ros2:/angles");
});

test.each([
  [
    "a channel to a stream's output",
    channelTo("/left/hand/gripper_cmd"),
    /way.to: this is drive.streams.hand.to too/,
  ],
  [
    "a channel to a part of its action",
    channelTo("hand/gripper_cmd/_action/send_goal"),
    /way.to: this is drive.streams/,
  ],
  [
    "a channel that could fake the joint states",
    channelTo("joint_states"),
    /way.to: this is drive.joint_states too/,
  ],
  [
    "a stop that cancels the grip",
    `${ARM}  cancel: ros2:hand/gripper_cmd`,
    /drive.cancel: this is drive.streams.hand.to/,
  ],
  [
    "no joint states",
    ARM.replace(/ {2}joint_states.*\n/, ""),
    /:5: drive.streams.hand: .*give drive.joint_states/,
  ],
  ["no rate", ARM.replace(", rate: 0.1", ""), /:9: drive.streams.hand.axes.0: give "finger" a rate/],
  [
    "a misspelt key",
    ARM.replace("rate", "rates"),
    /:9: drive.streams.hand.axes.0.rates: .*Did you mean "rate"/,
  ],
  ["a misspelt kind", ARM.replace("kind: gripper", "kind: griper"), /:7: .*Did you mean "gripper"/],
  ["no address", ARM.replace(/ +to: .*\n/, ""), /drive.streams.hand.to: is missing/],
  ["a key of another kind", `${ARM}      frame: tool0`, /hand.frame: is only for a twist/],
  ["neither base nor streams", "drive: { max_linear: 1 }", /drive.to: is missing/],
  ["an LCM stream with no type", ARM.replace("ros2:hand/gripper_cmd", "lcm:HAND"), /hand: say in "type"/],
  [
    "an LCM type with no place for the values",
    `${ARM.replace("ros2:hand/gripper_cmd", "lcm:HAND")}      type: geometry_msgs.Twist`,
    /say in "members" .* it has linear, angular/,
  ],
])("%s is refused at its line", (_name, text, problem) => {
  expect(() => read(text)).toThrow(problem);
});
