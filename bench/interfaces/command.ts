/** The command, from its start to its exit or to "ready". The baseline is a Node program that is empty. */
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { McapWriter, TempBuffer } from "@mcap/core";
import { stringify } from "yaml";
import { ENCODING_KEY } from "../../robot/record/topics.ts";
import { REINS, startReins } from "../../test/support/command.ts";
import { output } from "../../test/support/process.ts";
import { writeKeys } from "../hub.ts";
import { inThisProcess, runEmptyProgram } from "./timing.ts";

export const COMMAND_FEATURES = Object.fromEntries(
  ["--help", "check", "init", "doctor", "export", "start replay", "start robot"].map((name) => [
    name,
    { answer: true, echo: {} },
  ]),
);

async function writeRecording(path, count) {
  const writable = new TempBuffer();
  const writer = new McapWriter({ writable });
  await writer.start({ profile: "", library: "bench" });
  const metadata = new Map([[ENCODING_KEY, "pose.json.v1"]]);
  const channelId = await writer.registerChannel({
    topic: "odom",
    schemaId: 0,
    messageEncoding: "json",
    metadata,
  });
  for (let sequence = 0; sequence < count; sequence++) {
    const logTime = BigInt(1_800_000_000_000 + 20 * sequence) * 1_000_000n;
    const data = Buffer.from(JSON.stringify({ x: sequence / 100, y: 2, z: 0, yaw: 0.5, ts: sequence / 50 }));
    await writer.addMessage({ channelId, sequence, logTime, publishTime: logTime, data });
  }
  await writer.end();
  writeFileSync(path, writable.get());
}

export async function command({ facts: { size, url, key }, folder }) {
  const state = mkdtempSync(join(folder, "command-"));
  const fresh = () => join(mkdtempSync(join(state, "out-")), "new");
  const many = (length, entry) =>
    Object.fromEntries(Array.from({ length }, (_, index) => [`n${index}`, entry()]));
  const [robotFile, recording] = [join(state, "robot.yaml"), join(state, "drive.mcap")];
  const channels = many(size.channels, () => ({ from: "socket" }));
  writeFileSync(robotFile, stringify({ id: "bench", channels, drive: { to: "socket" } }));
  await writeRecording(recording, size.recordedMessages);
  const resetKeys = () =>
    writeKeys(
      state,
      many(size.keys + size.robots, () => ({ role: "viewer" })),
    );
  const env = { ...process.env, REINS_STATE: state, REINS_KEY: key };
  const reins = (...args) => output([...REINS, ...args], { env });
  const prints = async (text, ...args) => (await reins(...args)).includes(text);
  let started;
  const starts = (...args) => ({
    async call() {
      started = await startReins(args);
      return started.url !== undefined;
    },
    after: () => started.close(),
  });

  return inThisProcess({
    echo: runEmptyProgram,
    "--help": () => prints("Usage: reins", "--help"),
    check: () => prints(`n${size.channels - 1}`, "check", robotFile),
    init: () => prints("Wrote", "init", fresh()),
    doctor: () => prints("bench", "doctor", url, "--robot", "bench"),
    export: () => prints(`${size.recordedMessages} of`, "export", recording, "-o", fresh()),
    "start replay": starts("replay", recording),
    "start robot": starts("run", robotFile),
    "list keys": { before: resetKeys, call: async () => (await reins("key", "list")).split("\n").length - 1 },
    "make key": { before: resetKeys, call: () => prints("reins_", "key", "add", "new", "--role", "viewer") },
  });
}
