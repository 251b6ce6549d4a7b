import { execFileSync } from "node:child_process";
import { closeSync, constants, mkdirSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Code, createClient } from "@connectrpc/connect";
import { expect, test } from "@jest/globals";
import { AuthService } from "../../protocol/gen/reins/v1/auth_pb.ts";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { hubTransport } from "../../protocol/rpc/hub-transport.ts";
import { openAudit } from "../../util/audit-log.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { spawnReins, startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { isAlive, signal } from "../support/process.ts";
import { startRig, startTestHub } from "../support/rig.ts";
import { folderOf, smallDisk } from "./disks.ts";

const command = [process.execPath, join(PACKAGE_ROOT, "test/daemon/program.ts")];
const argsOf = (...more) => [JSON.stringify({ motors: join(tempFolder(), "motors") }), "--no-rtc", ...more];
const client = (service, { url }, token?) => createClient(service, hubTransport({ url, token }));
const tryPin = (daemon, pin = daemon.pin) => client(AuthService, daemon).authenticate({ pin, name: "Ada" });
const stateOf = async (daemon, token) => (await client(TeleopService, daemon, token).getState({})).state;
const refused = { code: Code.Unauthenticated };

async function killAll(daemon) {
  const family = [...daemon.descendants(), daemon];
  for (const { pid } of family) signal(pid, "SIGKILL");
  await eventually(() => expect(family.filter(({ pid }) => isAlive(pid))).toEqual([]));
}

test("on a full disk the robot starts, signs in and latches, and forgets no latch, guess or ended session", async () => {
  const disk = await smallDisk();
  const start = () =>
    startReins(argsOf("--record", join(disk.path, "box")), { command, state: disk.path, host: disk });
  const first = await start();
  const ended = (await tryPin(first)).token;
  disk.fill();
  const wrong = first.pin === "000000" ? "000001" : "000000";
  const { token } = await tryPin(first);
  expect(await tryPin(first, wrong)).toMatchObject({ attemptsRemaining: 2 });
  await client(AuthService, first, ended).endSession({});
  disk.fill();
  const { state } = await client(TeleopService, first, token).emergencyStop({});
  expect(state.warning).not.toContain("emergency stop");
  await killAll(first);

  disk.fill();
  const second = await start();
  expect(await tryPin(second, wrong)).toMatchObject({ attemptsRemaining: 1 });
  await expect(stateOf(second, ended)).rejects.toMatchObject(refused);
  expect(await stateOf(second, token)).toMatchObject({
    latch: { by: expect.stringMatching(/^Ada/) },
    warning: expect.stringContaining("The black box is not recording: the disk is full."),
  });
  await client(TeleopService, second, token).resetEmergencyStop({});

  disk.free();
  await eventually(async () => expect((await stateOf(second, token)).warning).not.toContain("black box"));
  const audit = join(disk.outside, "robots/rover/audit/robot.jsonl");
  await eventually(() => expect(readFileSync(audit, "utf8")).toContain('"action":"reset"'));
  expect(readdirSync(join(disk.outside, "box")).filter((name) => name.endsWith(".mcap"))).toHaveLength(2);
});

test("an audit log that a full disk held up resumes, and says how many entries it lost", async () => {
  const disk = await smallDisk();
  const life = new AbortController();
  defer(() => life.abort());
  const said = [];
  const say = (line) => said.push(line);
  const audit = openAudit(disk.outside, "hub", { info: say, warn: say, error: say }, life.signal);
  disk.fill();
  audit("refusal", { n: 0 });
  await eventually(() => expect(said).toEqual([expect.stringContaining("cannot be written")]));
  for (let n = 1; n < 3000; n++) audit("refusal", { n, reason: "x".repeat(500) });
  execFileSync(disk.prefix[0], [...disk.prefix.slice(1), "mount", "-o", "remount,size=4m", disk.path]);
  const read = () => readFileSync(join(disk.outside, "audit/hub.jsonl"), "utf8").trim().split("\n");
  await eventually(() => expect(JSON.parse(read().at(-1)).n).toBe(2999));
  const entries = read().map((line) => JSON.parse(line));
  expect(entries[1].dropped_before).toBe(3000 - entries.length);
  expect(entries[1].n).toBe(entries[1].dropped_before + 1);
});

test("a disk that hangs delays neither the zero nor the lock, and the answer says that the latch is not saved", async () => {
  const seen = [];
  const drive = { write: (_twist, cause) => void seen.push(cause) };
  const rig = await startRig({ drive, lock: (latched) => void seen.push(latched) });
  // Opening a pipe that has no reader hangs, as a dead disk does.
  const path = join(rig.robotState, "robots/rover/latch.json");
  rmSync(path);
  execFileSync("mkfifo", [path]);
  defer(() => closeSync(openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)));
  rig.robot.drive.emergencyStop("Ada");
  expect(seen).toEqual([false, "emergency_stop", true]);
  const { state } = await rig.client(TeleopService, rig.keys.driver).emergencyStop({});
  expect(state).toMatchObject({ latch: { by: "Ada" }, warning: expect.stringContaining("not saved yet") });
});

test("a PIN that cannot be counted is refused for that reason", async () => {
  const rig = await startRig();
  const path = join(rig.robotState, "robots/rover/pin-guesses.json");
  rmSync(path);
  mkdirSync(path);
  await expect(rig.signIn()).rejects.toThrow("its disk cannot be written");
});

test("a robot whose every state file is damaged starts latched, and a second one on its folder is refused", async () => {
  const files = ["latch.json", "generation.json", "pin", "pin-guesses.json"].map(
    (name) => `robots/rover/${name}`,
  );
  files.push("secrets.json", "sessions/a.json", "sessions/%.json", "ended-sessions/b.json");
  const state = folderOf({ ...Object.fromEntries(files.map((name) => [name, ""])), "auth.yaml": "{" });
  const first = await startReins(argsOf(), { command, state });
  const { token } = await tryPin(first);
  expect((await stateOf(first, token)).latch.by).toBe("an unreadable latch file");

  const second = spawnReins(argsOf(), { command, state });
  expect((await second.exited).code).toBe(1);
  expect(second.log).toContain(`robot "rover" is already running on the state folder ${state}`);

  // Its bridge outlives it for a moment, and the next start waits for that.
  first.kill("SIGKILL");
  expect((await startReins(argsOf(), { command, state })).pin).toBe(first.pin);
});

test("a second bridge in a program is refused too, whatever hub it dials", async () => {
  const rig = await startRig();
  const other = await startTestHub({ keys: { rover: { role: "robot" } } });
  await expect(rig.startRobot({ hubs: [{ url: other.url, key: other.keys.rover }] })).rejects.toThrow(
    "already running on the state folder",
  );
});
