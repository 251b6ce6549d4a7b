/** Names that scripts outside the repository rely on, which no other test spells out. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, jest, test } from "@jest/globals";
import { Command } from "commander";
import { addKeyCommand } from "../cli/commands/key.ts";
import { addRobotFlags, hubsOf } from "../cli/flags.ts";
import { readRobotFile } from "../robot/file/read.ts";
import { tempFolder } from "./support/cleanup.ts";

function save(text) {
  const path = join(tempFolder(), "file");
  writeFileSync(path, text);
  return path;
}

function flagsOf(line, variables = {}) {
  const { env } = process;
  process.env = { ...variables };
  try {
    const command = addRobotFlags(new Command().exitOverride());
    return command.parse(line.split(" ").filter(Boolean), { from: "user" }).opts();
  } finally {
    process.env = env;
  }
}

test("a robot file with every kind of end is read as written", () => {
  const { file } = readRobotFile(
    save(`
id: rover
cameras:
  front: { from: /dev/video0 }                  # or rtsp://…, a video file, ros2:/image_raw
channels:
  odom:   { from: "ros2:/odom", encoding: pose.json.v1 }
  health: { from: socket, delivery: latest, max_hz: 2 }     # sent through BridgeService
  goal:   { to: "ros2:/goal_pose", publish: shared, moves: true, required_scope: navigate }
  undock: { to: "ros2:/undock", publish: shared, moves: true }   # a service or an action
drive:
  to: "ros2:/cmd_vel"                           # or lcm:…, jsonrpc:/run/robotd.sock, socket
  max_linear: 0.5
  local: "ros2:/cmd_vel_joy"                    # a pad on the robot; it beats any remote driver
  cancel: "ros2:/navigate_to_pose"              # every stop cancels this action's goals
  lock: "ros2:/e_stop"                          # true while latched, as twist_mux expects
indicator: "ros2:/reins/watched"
layout: [front, { column: [map, teleop] }]
api:
  sockets: { robot: /run/robotd.sock, update: /run/updaterd.sock }
`),
  );
  expect(file).toMatchObject({
    cameras: { front: { from: "/dev/video0" } },
    channels: {
      odom: { from: "ros2:/odom", encoding: "pose.json.v1" },
      health: { from: "socket", delivery: "latest", maxHz: 2 },
      goal: { to: "ros2:/goal_pose", publish: "shared", moves: true, requiredScope: "navigate" },
      undock: { to: "ros2:/undock", moves: true },
    },
    drive: {
      to: "ros2:/cmd_vel",
      maxLinear: 0.5,
      local: "ros2:/cmd_vel_joy",
      cancel: ["ros2:/navigate_to_pose"],
      lock: "ros2:/e_stop",
    },
    indicator: "ros2:/reins/watched",
    layout: ["front", { column: ["map", "teleop"] }],
    api: { sockets: { robot: "/run/robotd.sock", update: "/run/updaterd.sock" } },
  });
});

test.each([
  ["--port 81", { REINS_PORT: "81" }, { port: 81 }],
  ["--host ::1", { REINS_HOST: "::1" }, { host: "::1" }],
  ["--state /s", { REINS_STATE: "/s" }, { state: "/s" }],
  ["--no-rtc", { REINS_NO_RTC: "1" }, { rtc: false }],
  ["--no-open", { REINS_NO_OPEN: "1" }, { open: false }],
  ["--wait", { REINS_WAIT: "1" }, { wait: true }],
  ["--serve-dir /d", { REINS_SERVE_DIR: "/d" }, { serveDir: "/d" }],
  ["--record /r", { REINS_RECORD: "/r" }, { record: "/r" }],
  ["--json", { REINS_JSON: "1" }, { json: true }],
  ["--key-file /k", { REINS_KEY_FILE: "/k" }, { keyFile: "/k" }],
])("%s and %j do the same", (line, variables, expected) => {
  expect(flagsOf("")).not.toMatchObject(expected);
  expect(flagsOf(line)).toMatchObject(expected);
  expect(flagsOf("", variables)).toMatchObject(expected);
});

test("the port is 7780 on all interfaces, and a variable of 0 leaves its switch off", () => {
  const { port, host, rtc } = flagsOf("", { REINS_NO_RTC: "0" });
  expect([port, host, rtc]).toEqual([7780, undefined, true]);
});

test("--hub replaces the robot's own hub unless local is named too, and takes its key from a file", () => {
  const line = `--hub http://hub.test --key-file ${save("a-key\r\n")}`;
  const remote = [{ url: "http://hub.test", key: "a-key" }];
  expect(hubsOf(flagsOf(line))).toEqual({ serve: undefined, remote });
  expect(hubsOf(flagsOf(`--hub local ${line}`))).toMatchObject({ serve: { port: 7780 }, remote });
});

test("reins key adds a key, lists it without its secret, and removes it", async () => {
  const state = tempFolder();
  const key = async (line) => {
    const program = new Command().exitOverride();
    addKeyCommand(program);
    const write = jest.spyOn(process.stdout, "write").mockReturnValue(true);
    try {
      await program.parseAsync(["key", ...line.split(" "), "--state", state], { from: "user" });
      return write.mock.calls.join("");
    } finally {
      write.mockRestore();
    }
  };
  expect(await key("add ada --role driver --robots a,b --scopes x,y")).toMatch(/^\S{20,}\n$/);
  expect(await key("list")).toBe("ada\tdriver\trobots: a,b\tscopes: x,y\n");
  await key("remove ada");
  expect(await key("list")).toBe("");
});
