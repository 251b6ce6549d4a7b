import { readFileSync, writeFileSync } from "node:fs";
import { connect as connectTo } from "node:net";
import { join } from "node:path";
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { decodeLcm } from "../../protocol/encodings/lcm/decode.ts";
import { BridgeService } from "../../protocol/gen/reins/v1/bridge_pb.ts";
import { LcmBus, lcmGroup } from "../../robot/adapters/lcm/bus.ts";
import { Catalogue } from "../../robot/adapters/lcm/catalogue.ts";
import { encodeLcm } from "../../robot/adapters/lcm/encode.ts";
import { every } from "../../util/async/lifetime.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { eventually, gather } from "../support/eventually.ts";
import { signal } from "../support/process.ts";
import { driveStreams } from "../support/stream-driver.ts";
import { workerOf } from "./conformance.ts";
import { ownGroup } from "./lcm.ts";

const TYPES = `package arm;
struct command_t { int64_t utime; int32_t count; string name[count]; double position[count]; }
struct status_t { double measured[2]; }`;
const axis = (name) => ({ name, min: -1, max: 1, rate: 5 });

function run(drive, more = {}, folder = tempFolder()) {
  const path = join(folder, "robot.yaml");
  writeFileSync(
    path,
    stringify({ id: "arm", drive: { watchdog_ms: 1000, max_age_ms: 10_000, ...drive }, ...more }),
  );
  return startReins(["run", path, "--no-rtc"]);
}

/** An arm with no base, whose gripper has closed on something at 0.5. */
async function startLcmArm() {
  const [url, folder] = [ownGroup(), tempFolder()];
  writeFileSync(join(folder, "arm.lcm"), TYPES);
  const catalogue = new Catalogue([folder]);
  const bus = new LcmBus(lcmGroup(url), console);
  defer(() => bus.close());
  const last = {};
  const life = testSignal();
  bus.subscribe(
    (channel) => channel !== "STATUS",
    life,
    ({ channel, data }) =>
      Object.assign(last, { [channel]: decodeLcm(catalogue.recognise(channel, data), data) }),
  );
  const status = encodeLcm(catalogue.schema("arm.status_t"), { measured: [0, 0.5] });
  every(20, life, () => void bus.publish({ channel: "STATUS", data: status }));
  const streams = {
    tool: { kind: "twist", to: "lcm:TOOL" },
    jaw: { kind: "gripper", to: "lcm:JAW", type: "arm.command_t", axes: [axis("jaw")] },
  };
  const lcm = { url, schemas: folder, joint_states: { member: "measured", names: ["wrist", "jaw"] } };
  const reins = await run({ streams, joint_states: "lcm:STATUS" }, { lcm }, folder);
  return { reins, last };
}

test("an LCM arm's twist is zeroed and its grip kept when the bridge freezes, is killed, or loses its supervisor", async () => {
  const { reins, last } = await startLcmArm();
  const stops = () => reins.events.filter(({ event, cause }) => event === "stream" && cause !== "command");
  let start = 0.5;
  for (const [fail, cause] of [
    [() => signal(workerOf(reins), "SIGSTOP"), "watchdog"],
    [() => signal(workerOf(reins), "SIGKILL"), "bridge_ended"],
    [() => reins.kill("SIGKILL"), undefined],
  ]) {
    const { robot, hold } = await driveStreams(reins);
    const before = reins.events.length;
    await hold("jaw", [-9], () => {
      expect(reins.events.slice(before).at(-1)).toMatchObject({ values: [-1], cause: "command" });
      expect([last.JAW.name, ...last.JAW.position]).toEqual([["jaw"], -1]);
    });
    // A restarted bridge goes on from the grip, and not from the measured position.
    expect(reins.events.slice(before).find(({ name }) => name === "jaw").values).toEqual([start]);
    start = -1;
    const gripFile = join(reins.state, "robots", "arm", "grips.json");
    await eventually(() => expect(JSON.parse(readFileSync(gripFile, "utf8")).grips[0].setpoint).toBe(-1));
    await hold("tool", [9, 0, 0, 0, 0, -0.25], () =>
      expect(last.TOOL).toEqual({ linear: { x: 0.1, y: 0, z: 0 }, angular: { x: 0, y: 0, z: -0.25 } }),
    );
    const worker = workerOf(reins);
    fail();
    await eventually(() => expect(last.TOOL.linear.x).toBe(0));
    expect([...last.JAW.position]).toEqual([-1]);
    await robot.close();
    if (!cause) break;
    await eventually(() => expect(stops().at(-1).cause).toBe(cause));
    await eventually(() => expect(workerOf(reins)).not.toBe(worker));
  }
}, 120_000);

test("a program on the socket gives the joints' positions, and gets a head's outputs and its hold", async () => {
  const head = { kind: "head", to: "socket", axes: [axis("pan"), axis("tilt")] };
  const reins = await run({ streams: { head }, joint_states: "socket" });
  const { drive, hold } = await driveStreams(reins);
  await hold("head", [1, 1], () => expect(drive.feedback.get().cause.code).toBe("stream_away"));

  const nodeOptions = {
    createConnection: () => connectTo(join(reins.state, "robots", "arm", "bridge.sock")),
  };
  const program = createClient(
    BridgeService,
    createGrpcTransport({ baseUrl: "http://localhost", nodeOptions }),
  );
  const { messages } = gather(program.receiveTwists({}, { signal: testSignal() }));
  await hold("head", [1, 1], () => expect(drive.feedback.get().cause.code).toBe("no_joint_states"));
  expect(messages).toEqual([]);

  const input = { case: "joints", value: { positions: { pan: 0.25, tilt: -0.5 } } };
  every(20, testSignal(), () => void program.giveLocalInput({ input }).catch(() => {}));
  await hold("head", [0.3, -0.4], () => expect(messages.at(-1).stream.values).toEqual([0.3, -0.4]));
  expect(messages[0]).toMatchObject({ stream: { name: "head", values: [0.25, -0.5] }, cause: "command" });
  await program.giveLocalInput({ input: { case: "stopBy", value: "the button" } });
  await eventually(() =>
    expect(messages.at(-1)).toMatchObject({ stream: { values: [0.3, -0.4] }, cause: "stop" }),
  );
  await expect(drive.move({ vx: 0.1 }, 100)).rejects.toThrow("cannot be driven");
});
