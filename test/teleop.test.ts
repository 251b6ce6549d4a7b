import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { Code } from "@connectrpc/connect";
import { describe, expect, test } from "@jest/globals";
import { AuthService } from "../protocol/gen/reins/v1/auth_pb.ts";
import { SignallingService } from "../protocol/gen/reins/v1/signalling_pb.ts";
import { Contest, TeleopService } from "../protocol/gen/reins/v1/teleop_pb.ts";
import { robotFolder } from "../robot/state-folder.ts";
import { testSignal } from "./support/cleanup.ts";
import { openDrive, PATIENT } from "./support/driver.ts";
import { eventually, gather } from "./support/eventually.ts";
import { startRig, startTestHub } from "./support/rig.ts";

const forward = { vx: 0.5, vy: 0, wz: 0 };
const zero = (cause) => ({ vx: 0, vy: 0, wz: 0, cause });
const seconds = (count) => durationFromMs(count * 1000);

async function setUp({ drive, ...options } = {}, hubOptions = {}) {
  const outputs = [];
  const locks = [];
  const cancels = [];
  const write = (twist, cause) => outputs.push({ ...twist, cause });
  const ends = { lock: (on) => locks.push(on), cancel: () => cancels.push(outputs.at(-1)) };
  const rig = await startRig({ drive: { write, ...PATIENT, ...drive }, ...ends, ...options }, hubOptions);
  const as = (who) => rig.client(TeleopService, rig.keys[who] ?? who, "rover");
  const last = (expected) => eventually(() => expect(outputs.at(-1)).toMatchObject(expected));
  const driving = async (teleop = as("driver"), acquire = {}) => {
    const driver = openDrive(teleop, acquire);
    driver.hold(forward);
    await last(forward);
    return driver;
  };
  return { ...rig, outputs, locks, cancels, as, last, driving, folder: robotFolder(rig.robotState, "rover") };
}

describe("the lease", () => {
  test("moves the robot for as long as its call is open, and is on record", async () => {
    const rig = await setUp();
    const driver = await rig.driving();
    expect((await rig.as("viewer").getState({})).state.driver.name).toBe("driver");
    await driver.close();
    await rig.last(zero("released"));
    await eventually(async () => expect((await rig.as("viewer").getState({})).state.driver).toBeUndefined());
    await eventually(() => {
      const audit = readFileSync(join(rig.folder, "audit", "robot.jsonl"), "utf8");
      expect(audit).toMatch(/"lease","name":"driver".*"granted"[\s\S]*"released"/);
    });
  });

  test("is refused to a second driver by the holder's name, and to a viewer", async () => {
    const rig = await setUp();
    await rig.driving();
    const second = openDrive(rig.as("other"));
    expect(await second.closed).toBeUndefined();
    expect(second.heard.ended).toMatchObject({ code: "held", message: "driver is driving." });
    expect((await openDrive(rig.as("viewer")).closed).code).toBe(Code.PermissionDenied);
  });

  test("passes to an asker through zero when the holder gives it", async () => {
    const rig = await setUp();
    const holder = await rig.driving();
    const asker = openDrive(rig.as("other"), { contest: Contest.ASK });
    asker.hold({ wz: 1 });
    expect((await holder.hear("askedBy")).name).toBe("other");
    expect((await asker.hear("waitingFor")).name).toBe("driver");
    holder.send("handover", { give: true });
    await rig.last({ wz: 1 });
    expect(rig.outputs[rig.outputs.findIndex(({ wz }) => wz) - 1]).toEqual(zero("handed_over"));
    expect((await holder.hear("ended")).code).toBe("handed_over");
  });

  test("tells the holder when the asker goes away", async () => {
    const rig = await setUp();
    const holder = await rig.driving();
    const asker = openDrive(rig.as("other"), { contest: Contest.ASK });
    await holder.hear("askedBy");
    await asker.close();
    expect((await holder.hear("noLongerAskedBy")).name).toBe("other");
  });

  test("can be taken by an admin alone", async () => {
    const rig = await setUp();
    const holder = await rig.driving();
    const refused = await openDrive(rig.as("other"), { contest: Contest.TAKE }).closed;
    expect(refused.message).toMatch(/only an admin/);
    await openDrive(rig.as("admin"), { contest: Contest.TAKE }).hear("granted");
    expect((await holder.hear("ended")).message).toBe("admin took control.");
    await rig.last(zero("taken"));
  });

  test("ends without heartbeats, although commands go on", async () => {
    const rig = await setUp();
    const driver = await rig.driving();
    driver.stopHeartbeats();
    expect((await driver.hear("ended")).code).toBe("lease_expired");
    await rig.last(zero("lease_expired"));
  });

  test("ends with its session", async () => {
    const rig = await setUp();
    await rig.driving(rig.as(await rig.signIn("Ada")));
    const { sessionId } = rig.robot.drive.state.get().driver;
    await rig.client(AuthService, rig.keys.admin).endSession({ sessionId });
    await rig.last({ vx: 0 });
    expect(rig.robot.drive.state.get().driver).toBeUndefined();
  });

  test("ends when the hub goes away", async () => {
    const rig = await setUp();
    await rig.driving();
    await rig.hub.close();
    await rig.last({ vx: 0 });
    expect(rig.robot.drive.state.get().driver).toBeUndefined();
  });

  test("is one lease over two hubs, and a stop through either ends the motion", async () => {
    const far = await startTestHub({ keys: { rover: { role: "robot" }, remote: { role: "driver" } } });
    const rig = await setUp();
    await rig.robot.close();
    await rig.startRobot({ hubs: [rig, far].map(({ url, keys }) => ({ url, key: keys.rover })) });
    const remote = far.client(TeleopService, far.keys.remote, "rover");
    await eventually(() => Promise.all([remote.getState({}), rig.as("driver").getState({})]));
    await rig.driving();
    expect((await openDrive(remote).hear("ended")).code).toBe("held");
    await remote.stop({});
    expect(rig.outputs).toContainEqual(zero("stop"));
  });

  test("has a higher generation after a restart, even with the counter's file gone or damaged", async () => {
    const rig = await setUp();
    const grant = async () => (await openDrive(rig.as("driver")).hear("granted")).generation;
    const first = await grant();
    await rig.robot.close();
    const robot = await rig.startRobot();
    const second = await grant();
    expect(second).toBeGreaterThan(first);
    await robot.close();
    writeFileSync(join(rig.folder, "generation.json"), "");
    await eventually(() => expect(BigInt(Math.floor(Date.now() / 1000))).toBeGreaterThan(second >> 32n));
    await rig.startRobot();
    expect(await grant()).toBeGreaterThan(second);
  });

  test("stays from programs after a takeover, through a restart or a damaged record, until a handback", async () => {
    const rig = await setUp();
    let { robot } = rig;
    const restart = async (meanwhile = () => {}) => {
      await robot.close();
      meanwhile();
      robot = await rig.startRobot();
    };
    const program = () => openDrive(rig.as("other"));
    await program().hear("granted");
    await openDrive(rig.as("driver"), { person: true }).hear("granted");

    await restart();
    expect(robot.drive.state.get().takeover).toMatchObject({ program: "other", by: "driver" });
    expect((await program().hear("ended")).code).toBe("taken_over");
    await restart(() => writeFileSync(join(rig.folder, "takeover.json"), ""));
    expect((await program().hear("ended")).code).toBe("taken_over");

    const person = openDrive(rig.as("driver"), { person: true });
    await person.hear("granted");
    person.send("handBack");
    await person.hear("ended");
    await restart();
    await program().hear("granted");
  });

  test("refuses a second acquire and an oversized message", async () => {
    const rig = await setUp();
    const twice = await rig.driving();
    twice.send("acquire");
    expect((await twice.closed).code).toBe(Code.InvalidArgument);
    await rig.last({ vx: 0 });
    const large = await rig.driving();
    large.send("command", { camera: "x".repeat(2000) });
    expect((await large.closed).message).toMatch(/at most 1200 bytes/);
  });
});

describe("commands", () => {
  test("need a fresh picture from one of the robot's cameras, however slow that camera is", async () => {
    const rig = await setUp({
      drive: { maxVideoAgeMs: 4000 },
      cameras: { fast: { maxHz: 30 }, slow: { maxHz: 0.1 } },
    });
    const driver = openDrive(rig.as("driver"), { blind: false });
    await driver.hear("beacon");
    const send = (value, camera, ageMs = 0) => {
      const frameCaptureMs = driver.heard.beacon.clockMs - ageMs;
      driver.send("command", driver.command({ case: "twist", value }, { camera, frameCaptureMs }));
    };
    send({}, "fast");
    send(forward, "fast", 5000);
    send(forward, "slow", 5000);
    send(forward, "no such camera");
    await eventually(() =>
      expect(driver.heard.beacon).toMatchObject({ lastSequence: 4, cause: { code: "video" } }),
    );
    expect(rig.outputs).toEqual([]);
    send(forward, "slow");
    await rig.last(forward);
  });

  test("reach a further stream, whose code hears of the stop", async () => {
    const head = [];
    const rig = await setUp({ drive: { streams: { head: (values) => head.push(values) } } });
    const driver = await rig.driving();
    for (const name of ["constructor", "head"]) {
      driver.send("command", driver.command({ case: "stream", value: { name, values: [1, 2] } }));
    }
    await eventually(() => expect(head).toEqual([[1, 2]]));
    await rig.as("viewer").stop({});
    expect(head).toEqual([[1, 2], undefined]);
  });

  test("give way to the pad on the robot", async () => {
    const rig = await setUp();
    const driver = await rig.driving();
    for (const wz of [0, 9]) rig.robot.drive.local({ vx: 0, vy: 0, wz });
    expect(rig.outputs.slice(-2)).toEqual([zero("local"), { vx: 0, vy: 0, wz: 1, cause: "local" }]);
    await eventually(() => expect(driver.heard.beacon.cause?.code).toBe("local"));
  });

  test("do nothing on a robot with no drive, which still latches", async () => {
    const rig = await startRig();
    const teleop = rig.client(TeleopService, rig.keys.driver);
    expect(
      (await rig.client(SignallingService, rig.keys.driver).getRobot({})).manifest.drive,
    ).toBeUndefined();
    expect((await openDrive(teleop).hear("ended")).code).toBe("no_drive");
    await expect(teleop.move({ twist: forward, duration: seconds(1) })).rejects.toThrow(/cannot be driven/);
    expect((await teleop.emergencyStop({})).state.latch.by).toBe("driver");
  });

  test("end in a zero when the bridge closes", async () => {
    const rig = await setUp({ drive: { lossy: true } });
    await rig.driving();
    await rig.robot.close();
    expect(rig.outputs.slice(-4)).toEqual([
      { ...forward, cause: "command" },
      ...Array(3).fill(zero("shutdown")),
    ]);
  });
});

describe("Move", () => {
  test("drives for its time and answers with why it ended", async () => {
    const rig = await setUp();
    const { cause } = await rig.as("driver").move({ twist: { vx: 9 }, duration: seconds(0.1) });
    expect(cause.code).toBe("move_done");
    expect([rig.outputs[0].vx, rig.outputs.at(-1)]).toEqual([0.8, zero("move_done")]);
  });

  test("ends when its caller goes away", async () => {
    const rig = await setUp();
    const caller = new AbortController();
    const moving = rig.as("driver").move({ twist: forward, duration: seconds(5) }, { signal: caller.signal });
    await rig.last(forward);
    caller.abort();
    await expect(moving).rejects.toThrow();
    await rig.last(zero("released"));
  });

  test("may follow its caller's own stop at once, but not another's", async () => {
    const rig = await setUp();
    const move = () => rig.as("driver").move({ twist: forward, duration: seconds(0.01) });
    await rig.as("driver").stop({});
    await move();
    await rig.as("viewer").stop({});
    await expect(move()).rejects.toThrow(/viewer has just stopped the robot/);
  });

  test("refuses a time or a twist that it cannot use", async () => {
    const rig = await setUp();
    const move = (twist, duration) => rig.as("driver").move({ twist, duration });
    await expect(move(forward, seconds(5.5))).rejects.toThrow(/at most 5 s, not 5.5 s/);
    await expect(move(forward, undefined)).rejects.toThrow(/over 0/);
    await expect(move({ vx: Number.NaN }, seconds(1))).rejects.toThrow(/finite/);
    expect(rig.outputs).toEqual([]);
  });
});

describe("stops", () => {
  test("from a viewer zero an idle robot, then cancel its goals", async () => {
    const rig = await setUp();
    const { state } = await rig.as("viewer").stop({});
    expect(state.lastStop.message).toBe("viewer stopped the robot.");
    expect([rig.outputs, rig.cancels]).toEqual([[zero("stop")], [zero("stop")]]);
  });

  test("latch, cancel and lock although the robot's own callbacks throw", async () => {
    const fail = () => {
      throw new Error("the port is closed");
    };
    const rig = await setUp({ drive: { write: fail }, cancel: fail });
    const { state } = await rig.as("viewer").emergencyStop({});
    expect([state.latch.by, state.warning]).toEqual(["viewer", "The drive output fails: the port is closed"]);
    expect(rig.locks).toEqual([false, true]);
  });

  test("say so when they do not reach the robot", async () => {
    const rig = await setUp();
    await rig.robot.close();
    await expect(rig.as("driver").stop({})).rejects.toThrow(/did not reach the robot/);
  });

  test("reach all the caller's robots in one call, with a result for each", async () => {
    const keys = {
      mule: { role: "robot" },
      hidden: { role: "robot" },
      chief: { role: "viewer", robots: ["rover", "mule", "away"] },
    };
    const rig = await setUp({}, { keys });
    const start = (id) => rig.startRobot({ id, hubs: [{ url: rig.url, key: rig.keys[id] }] });
    const robots = [rig.robot, await start("mule"), await start("hidden")];
    const { results } = await rig.client(TeleopService, rig.keys.chief).stopAll({ emergency: true });
    expect(results).toMatchObject([
      { robot: "away", stopped: false, error: expect.stringMatching(/offline/) },
      { robot: "mule", stopped: true },
      { robot: "rover", stopped: true },
    ]);
    expect(robots.map(({ drive }) => drive.state.get().latch?.by)).toEqual(["chief", "chief", undefined]);
  });
});

describe("the emergency stop", () => {
  test("is shown to everyone, refuses motion, and is reset only with the scope", async () => {
    const rig = await setUp();
    const watched = gather(rig.as("viewer").watchState({}, { signal: testSignal() }));
    await rig.as("viewer").emergencyStop({});
    await eventually(() => expect(watched.messages.at(-1).state.latch.by).toBe("viewer"));
    await expect(rig.as("driver").move({ twist: forward, duration: seconds(1) })).rejects.toThrow(/latched/);
    await expect(rig.as("driver").resetEmergencyStop({})).rejects.toThrow(/scope "reset"/);
    const { state } = await rig.as(await rig.signIn()).resetEmergencyStop({});
    expect([state.latch, rig.locks]).toEqual([undefined, [false, true, false]]);
    await rig.driving();
  });

  test("counts as latched when its file cannot be read, and stays so while that cannot be written", async () => {
    const rig = await setUp();
    await rig.robot.close();
    rmSync(join(rig.folder, "latch.json"));
    mkdirSync(join(rig.folder, "latch.json"));
    await rig.startRobot();
    await expect(rig.as("admin").resetEmergencyStop({})).rejects.toThrow(/cannot be saved/);
    expect(rig.locks).toEqual([false, true]);
    rmSync(join(rig.folder, "latch.json"), { recursive: true });
    expect((await rig.as("admin").resetEmergencyStop({})).state).toMatchObject({ warning: "" });
    expect(rig.locks).toEqual([false, true, false]);
  });
});
