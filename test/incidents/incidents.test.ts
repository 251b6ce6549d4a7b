import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Code } from "@connectrpc/connect";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { bridge, rx } from "../../robot/index.ts";
import { SERVICE_NAMES } from "../../services/shared/service-names.ts";
import { IncidentState, signIn } from "../../web/sdk/index.ts";
import { smallDisk } from "../daemon/disks.ts";
import { runPython } from "../robots/python.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { openDrive, PATIENT } from "../support/driver.ts";
import { eventually } from "../support/eventually.ts";
import { startRig, startTestHub } from "../support/rig.ts";
import { shortenWaits } from "../support/timers.ts";
import { startValkey } from "../support/valkey.ts";
import { KEYS, newestKept, startRecording } from "./rig.ts";

const ROBOT = { channels: { noise: rx() }, drive: { ...PATIENT, write() {} } };
const bytesOf = async (body) => Buffer.from(await body.arrayBuffer());
const incidentsFor = async (url, key) => (await signIn({ url, key })).incidents("rover");
const auditOf = (path) => readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);

/** Records 20 kB that do not compress, and an emergency stop. */
async function recordIncident(robot, incidents) {
  const recorder = await startRecording(robot, { channels: ["noise"] });
  robot.channels.noise.send(randomBytes(20_000).toString("base64"));
  robot.drive.emergencyStop("Ada");
  const incident = await newestKept(incidents);
  robot.drive.resetEmergencyStop("Ada");
  return { recorder, incident, file: recorder.fileOf(incident) };
}

test("an incident says how many frames the encoder could not keep up with", async () => {
  const { robot, url, keys } = await startRig(
    { ...ROBOT, cameras: { front: { maxHz: 240 } } },
    { keys: KEYS },
  );
  const { frames } = await startRecording(robot, { channels: ["front"] });
  const send = () =>
    robot.cameras.front.send({ format: "rgb", width: 64, height: 48, data: randomBytes(9216) });
  send();
  await eventually(() => expect(frames.length).toBeGreaterThan(0));
  // While this thread is busy, the first of five is in work and only the newest waits.
  for (let count = 0; count < 5; count++) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 40);
    send();
  }
  await eventually(() => expect(frames.some(({ skipped }) => skipped > 0)).toBe(true));
  const { skipped } = frames.find(({ skipped }) => skipped > 0);
  // Four, if a repeat of the earlier picture was in work.
  expect([3, 4]).toContain(skipped);
  robot.drive.emergencyStop("Ada");
  const { notes } = await newestKept(await incidentsFor(url, keys.reader));
  expect(notes).toEqual([expect.stringContaining(`left out ${skipped} of their frames`)]);
});

describe("an emergency stop's incident", () => {
  let [rig, incidents, incident, file] = [];
  const get = (headers = {}, { key = rig.keys.reader, id = incident.id, method } = {}) =>
    fetch(`${rig.url}/incidents/rover/${id}.mcap`, {
      method,
      headers: { authorization: `Bearer ${key}`, ...headers },
    });

  beforeAll(async () => {
    rig = await startRig(ROBOT, { keys: { ...KEYS, stranger: { ...KEYS.reader, robots: ["crane"] } } });
    incidents = await incidentsFor(rig.url, rig.keys.reader);
    ({ incident, file } = await recordIncident(rig.robot, incidents));
  });

  test("is listed, comes whole through the hub, and is audited at both ends", async () => {
    expect(incident).toMatchObject({
      marks: [{ cause: "emergency_stop", by: "Ada" }],
      bytes: BigInt(file.length),
    });
    const copy = join(tempFolder(), "incident.mcap");
    writeFileSync(copy, await bytesOf(await incidents.download(incident.id)));
    expect(readFileSync(copy)).toEqual(file);
    expect(await runPython("read_mcap.py", copy)).toContainEqual([
      "/reins/output",
      "json",
      { twist: { vx: 0, vy: 0, wz: 0 }, cause: "emergency_stop" },
    ]);
    const entry = expect.objectContaining({
      event: "incident",
      action: "download",
      id: incident.id,
      name: "reader",
    });
    for (const path of [
      join(rig.hub.state, "audit/hub.jsonl"),
      join(rig.robotState, "robots/rover/audit/robot.jsonl"),
    ])
      await eventually(() => expect(auditOf(path)).toContainEqual(entry));
  });

  test("is a file with byte ranges over HTTP", async () => {
    const [whole, head] = [await get(), await get({}, { method: "HEAD" })];
    expect(await bytesOf(whole)).toEqual(file);
    expect(head.headers.get("content-length")).toBe(String(file.length));
    const etag = whole.headers.get("etag");
    for (const [range, start, end] of [
      ["19000-", 19_000, file.length],
      ["5-9", 5, 10],
      ["-8", file.length - 8, file.length],
    ]) {
      const part = await get({ range: `bytes=${range}`, "if-range": etag });
      expect([part.status, part.headers.get("content-range")]).toEqual([
        206,
        `bytes ${start}-${end - 1}/${file.length}`,
      ]);
      expect(await bytesOf(part)).toEqual(file.subarray(start, end));
    }
    expect((await get({ range: `bytes=${file.length}-` })).status).toBe(416);
    expect((await get({ range: "bytes=5-9", "if-range": '"other"' }, { method: "HEAD" })).status).toBe(200);
  });

  test("needs the scope and the robot, and a wrong id or offset is named", async () => {
    const statuses = ["none", rig.keys.driver, rig.keys.stranger].map(
      async (key) => (await get({}, { key })).status,
    );
    expect(await Promise.all(statuses)).toEqual([401, 403, 403]);
    await expect((await incidentsFor(rig.url, rig.keys.driver)).list()).rejects.toThrow(
      'the scope "incidents"',
    );
    await expect(incidents.mark()).rejects.toThrow("the role driver");
    const missing = await get({}, { id: "other" });
    expect([missing.status, await missing.text()]).toEqual([404, 'the robot has no incident "other"']);
    const past = rig
      .client(RouterService, rig.keys.reader)
      .readIncident({ id: incident.id, offset: 2n ** 60n });
    await expect(Array.fromAsync(past)).rejects.toMatchObject({ code: Code.OutOfRange });
  });

  test("gives way while the robot is driven", async () => {
    const read = () =>
      rig.client(RouterService, rig.keys.reader).readIncident({ id: incident.id, length: 1n });
    expect(await Array.fromAsync(read())).toMatchObject([{ givingWay: false }]);
    const driver = openDrive(rig.client(TeleopService, rig.keys.driver));
    driver.hold({ vx: 0.1 });
    await eventually(async () => expect(await Array.fromAsync(read())).toMatchObject([{ givingWay: true }]));
    await driver.close();
  });

  test("a help request makes another", async () => {
    rig.robot.help.ask("a box is in the way");
    await eventually(async () =>
      expect((await newestKept(incidents)).marks).toMatchObject([
        { cause: "help", note: "a box is in the way" },
      ]),
    );
  });

  test("a driver's mark makes another, with a note of bounded length", async () => {
    const drivers = await incidentsFor(rig.url, rig.keys.driver);
    await expect(drivers.mark("x".repeat(301))).rejects.toThrow("at most 300 characters");
    const { id } = await drivers.mark("near miss");
    expect(await newestKept(incidents)).toMatchObject({
      id,
      marks: [{ cause: "button", by: "driver", note: "near miss" }],
    });
  });
});

test("a robot with no black box says so, and one that declines a session shows it nothing", async () => {
  const rig = await startRig({ consent: ({ name }) => name !== "reader" }, { keys: KEYS });
  const admins = await incidentsFor(rig.url, rig.keys.admin);
  expect((await admins.list()).offer).toBeUndefined();
  await expect(admins.mark()).rejects.toThrow("--record");
  await startRecording(rig.robot);
  const { id } = await eventually(() => admins.mark());
  await newestKept(admins);
  const readers = await incidentsFor(rig.url, rig.keys.reader);
  for (const call of [readers.list, () => readers.download(id)])
    await expect(call()).rejects.toThrow("declined");
});

test("with a media passphrase the hub carries only ciphertext, which the SDK decrypts", async () => {
  const passphrase = "correct horse battery";
  const rig = await startRig({ ...ROBOT, mediaPassphrase: passphrase }, { keys: KEYS });
  const incidents = await incidentsFor(rig.url, rig.keys.reader);
  const { incident, file } = await recordIncident(rig.robot, incidents);
  const { id } = incident;
  const parts = await Array.fromAsync(rig.client(RouterService, rig.keys.reader).readIncident({ id }));
  expect(parts.filter(({ data }) => file.includes(Buffer.from(data.subarray(12, 28))))).toEqual([]);
  expect(await bytesOf(await incidents.download(id, { passphrase }))).toEqual(file);
  await expect(incidents.download(id)).rejects.toThrow("need its media passphrase");
  await expect(incidents.download(id, { passphrase: "another one" })).rejects.toThrow("is wrong");
  const headers = { authorization: `Bearer ${rig.keys.reader}` };
  expect(await (await fetch(`${rig.url}/incidents/rover/${id}.mcap`, { headers })).text()).toContain(
    "passphrase",
  );
});

test("through another replica, a download resumes where it was after the robot restarts", async () => {
  const [valkey, state] = [await startValkey(), tempFolder()];
  const start = (service, keys?) => startTestHub({ state, service, valkey: valkey.url, keys });
  const near = await start("router", { ...KEYS, rover: { role: "robot" } });
  const [far] = await Promise.all(SERVICE_NAMES.map((service) => start(service)));
  const options = {
    id: "rover",
    state: tempFolder(),
    hubs: [{ url: near.url, key: near.keys.rover }],
    wait: true,
  };
  const robot = await bridge({ ...options, ...ROBOT });
  defer(() => robot.close());
  const incidents = await eventually(() => incidentsFor(far.url, near.keys.reader));
  const { recorder, incident, file } = await recordIncident(robot, incidents);

  const [seen, begun] = [[], Promise.withResolvers()];
  const download = incidents.download(incident.id, {
    onProgress: (progress) => begun.resolve(seen.push(progress)),
  });
  await begun.promise;
  await robot.close().then(recorder.close);
  const again = await bridge(options);
  defer(() => again.close());
  await startRecording(again, { folder: recorder.folder });
  expect(await bytesOf(await download)).toEqual(file);
  const received = seen.map((progress) => progress.received);
  expect(seen.some(({ interrupted }) => interrupted)).toBe(true);
  expect(received).toEqual(received.toSorted((a, b) => a - b));
  const headers = { authorization: `Bearer ${near.keys.reader}`, range: "bytes=0-99" };
  const part = await fetch(`${far.url}/incidents/rover/${incident.id}.mcap`, { headers });
  expect(await bytesOf(part)).toEqual(file.subarray(0, 100));
});

test("on a full disk a mark is saved, and its incident waits for room and says what it lacks", async () => {
  const [disk, rig] = [await smallDisk(), await startRig(ROBOT)];
  shortenWaits("robot/record/", 5000);
  const incidents = await incidentsFor(rig.url, rig.keys.admin);
  await startRecording(rig.robot, { folder: disk.outside, channels: ["noise"] });
  await eventually(async () => {
    await incidents.list();
    expect(await runPython("read_mcap.py", join(disk.outside, "rover-000001.mcap"))).not.toEqual([]);
  });
  disk.fill();
  rig.robot.channels.noise.send(randomBytes(20_000).toString("base64"));
  const { id } = await incidents.mark("no room");
  expect(readFileSync(join(disk.outside, "incidents/rover.json"), "utf8")).toContain("no room");
  const waits = {
    state: IncidentState.SAVING,
    notes: expect.arrayContaining([expect.stringContaining("disk is full")]),
  };
  await eventually(async () => expect((await incidents.list()).incidents).toMatchObject([waits]));
  disk.free();
  expect(await newestKept(incidents)).toMatchObject({
    id,
    notes: [expect.stringContaining("could not write")],
  });
});
