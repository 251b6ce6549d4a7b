/**
 * What every adapter must do, shown on the real command and a real program of that middleware: the peer.
 *
 * The robot file has the camera `front`, the channel `odom`, a shared text.json.v1 channel `say`, `indicator`,
 * and a drive with `local`, `cancel`, `lock`, odometry and LIMITS. The peer keeps sending a picture whose left half is red
 * and whose right half is blue, and the pose (1.5, -2) with a yaw of 0.5, and a speed of 0.25.
 * It prints a JSON line for all that it
 * gets: {"twist": [vx, vy, wz]}, {"say": text}, {"lock": bool}, {"indicator": bool}, {"cancel": true}. After
 * a number on its standard input, it keeps sending that as the pad's vx; after 0, it sends one zero.
 */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@connectrpc/connect";
import { beforeAll, describe, expect, test } from "@jest/globals";
import sharp from "sharp";
import { stringify } from "yaml";
import { EncoderService } from "../../protocol/gen/reins/v1/encoder_pb.ts";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { hubTransport } from "../../protocol/rpc/hub-transport.ts";
import { connect, signIn } from "../../web/sdk/index.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { openDrive } from "../support/driver.ts";
import { eventually } from "../support/eventually.ts";
import { signal } from "../support/process.ts";

/** The times are wide enough for a loaded machine. */
export const LIMITS = { max_linear: 0.5, watchdog_ms: 1000, max_age_ms: 10_000, full_speed_delay_ms: 60_000 };

/** `reins run` on a robot file with these contents, with a signed-in client for each service. */
export async function runRobot(contents, { args = ["--no-rtc"], ...options } = {}) {
  const path = join(tempFolder(), "robot.yaml");
  writeFileSync(path, stringify(contents));
  return signedIn(await startReins(["run", path, ...args], options));
}

export async function signedIn(reins) {
  const { url, pin } = reins;
  const { token } = await signIn({ url, pin, name: "Tester" });
  const client = (service) => createClient(service, hubTransport({ url, token }));
  const open = async () => {
    const page = await connect({ url, token });
    defer(() => page.close());
    return page;
  };
  return Object.assign(reins, {
    client,
    open,
    socket: join(reins.state, "robots", reins.robot, "bridge.sock"),
  });
}

export function workerOf(reins) {
  return reins.descendants().find(({ command }) => /robot\/file\/main\.\w+$/.test(command)).pid;
}

export function firstValue(page, channel) {
  return new Promise((resolve, onError) =>
    page.channels.subscribe(channel, ({ value }) => resolve(value), { onError }),
  );
}

/** `file()` gives the robot file's contents; `startPeer(reins)` gives a process of `startProcess`. */
export function conformance(name, { file, startPeer, env, zeroBeforeLock = false }) {
  describe(`the ${name} adapter`, () => {
    let reins;
    let peer;
    let teleop;
    const heard = (key) =>
      peer.lines.map((line) => JSON.parse(line)[key]).filter((value) => value !== undefined);
    const lastIs = (key, value) => peer.until(() => expect(heard(key).at(-1)).toEqual(value), 20_000);
    const drive = async () => {
      const driver = await eventually(async () => {
        const attempt = openDrive(teleop);
        await Promise.race([attempt.hear("beacon"), attempt.closed.then((error) => Promise.reject(error))]);
        return attempt;
      });
      driver.hold({ vx: 2, wz: -0.25 });
      await lastIs("twist", [0.5, 0, -0.25]);
      return driver;
    };

    beforeAll(async () => {
      reins = await runRobot(await file(), { env: await env?.() });
      teleop = reins.client(TeleopService);
      // The peer starts second, so everything that the file names appears late.
      peer = await startPeer(reins);
      await lastIs("lock", false);
    });

    test("turns the indicator on for the first viewer, and writes nothing to idle motors", async () => {
      await lastIs("indicator", false);
      await reins.open();
      await lastIs("indicator", true);
      expect(heard("twist")).toEqual([]);
    });

    test("shows the camera with red as red", async () => {
      const { jpeg } = await eventually(() => reins.client(EncoderService).getFrame({ camera: "front" }));
      const [left, right] = Array.from(
        await sharp(jpeg).resize(2, 1, { fit: "fill", kernel: "nearest" }).raw().toBuffer(),
      )
        .map((level) => Math.round(level / 255))
        .join("")
        .match(/.../g);
      expect([left, right]).toEqual(["100", "001"]);
    });

    test("delivers the pose", async () => {
      const pose = await firstValue(await reins.open(), "odom");
      expect(pose).toMatchObject({ x: 1.5, y: -2, yaw: expect.closeTo(0.5) });
    });

    test("delivers a published value once, and refuses one of the wrong kind", async () => {
      const { channels } = await reins.open();
      await expect(
        eventually(() =>
          channels.publish("say", "Grüße").then(() => channels.publish("say", 5).catch((error) => error)),
        ),
      ).resolves.toMatchObject({
        reason: "decode_failed",
      });
      await lastIs("say", "Grüße");
      expect(heard("say")).toHaveLength(1);
    });

    test("shows that the robot moves by itself, from its odometry", async () => {
      await eventually(async () => expect((await teleop.getState({})).state.movingByItself).toBe(true));
    });

    test("drives within the limit, and stops when the driver goes", async () => {
      await (await drive()).close();
      await lastIs("twist", [0, 0, 0]);
    });

    test("cancels on a stop, and holds the lock while the emergency stop is latched", async () => {
      expect(heard("cancel")).toEqual([]);
      const before = peer.lines.length;
      await teleop.emergencyStop({});
      await lastIs("cancel", true);
      await lastIs("lock", true);
      if (zeroBeforeLock)
        expect(peer.lines.slice(before).join()).toMatch(/^(?!.*"lock":true.*"twist").*"twist"/);
      await teleop.resetEmergencyStop({});
      await lastIs("lock", false);
    });

    test("lets the pad on the robot beat a remote driver", async () => {
      await drive();
      // It counts only once it has been seen at neutral.
      await eventually(async () => {
        await peer.stdin.write("0\n");
        await sleep(100);
        await peer.stdin.write("-0.125\n");
        await eventually(() => expect(heard("twist").at(-1)).toEqual([-0.125, 0, 0]), 2000);
      });
      peer.stdin.write("0\n");
      await lastIs("twist", [0, 0, 0]);
    });

    test.each(["SIGKILL", "SIGSTOP"])(
      "gives the zero when the bridge gets %s, and drives again after",
      async (name) => {
        await drive();
        const worker = workerOf(reins);
        signal(worker, name);
        await lastIs("twist", [0, 0, 0]);
        await eventually(() => expect(workerOf(reins)).not.toBe(worker));
      },
    );

    test("gives the zero when the command itself is killed", async () => {
      await drive();
      reins.kill("SIGKILL");
      await lastIs("twist", [0, 0, 0]);
    });
  });
}
