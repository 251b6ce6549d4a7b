import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { parseLcm } from "../../protocol/encodings/lcm/parse.ts";
import { lcmEncodingId, lcmSchema, packLcmSchema } from "../../protocol/encodings/lcm/schema.ts";
import { CommandSchema } from "../../protocol/gen/reins/v1/drive_pb.ts";
import { cdr, preEncoded, protobuf, rx } from "../../robot/index.ts";
import { readMapFile } from "../../robot/sim/map/map-file.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { runPython } from "../robots/python.ts";
import { onLan, signIn, startBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { sharedData } from "../support/data.ts";
import { eventually } from "../support/eventually.ts";
import { startProcess } from "../support/process.ts";
import { startRig } from "../support/rig.ts";
import { throttle } from "./throttle.ts";

const example = (...parts) => join(PACKAGE_ROOT, "examples", ...parts);
let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

describe("a page with nothing registered", () => {
  let rig;
  let page;
  beforeAll(async () => {
    const serveDir = tempFolder();
    writeFileSync(join(serveDir, "index.html"), "<title>Blank</title>");
    rig = await startRig({}, { serveDir, host: "0.0.0.0", rtc: true });
    page = await browser.open(onLan(rig.url));
    await page.evaluate(
      `import("/reins.js").then(async ({ connect }) => { window.robot = await connect({ key: "${rig.keys.viewer}" }) })`,
    );
  });

  /** Sends one message, and returns what the page decodes. What JSON lacks comes back as text. */
  function trip(name, encoder, message, options = {}) {
    rig.robot.addChannel(name, rx(encoder, { ...options, source: (send) => send(message) }));
    const receive = async (name) => {
      const { value } = await new Promise((resolve) => robot.channels.subscribe(name, resolve));
      return JSON.stringify(value, (_key, item) => {
        if (typeof item === "bigint") return `${item}n`;
        if (ArrayBuffer.isView(item)) return Array.from(item);
        return typeof item === "number" && !Number.isFinite(item) ? String(item) : item;
      });
    };
    return page.evaluate(receive, name).then(JSON.parse);
  }

  test("gets NaN, infinities and 64-bit integers as they were", async () => {
    const message = { covariance: [1, Number.NaN], ids: [9007199254740991n, 9007199254740993n] };
    expect(await trip("fix", "json.v1", message)).toEqual({
      covariance: [1, "NaN"],
      ids: ["9007199254740991n", "9007199254740993n"],
    });
    const scan = {
      angleMin: -1,
      angleIncrement: 0.5,
      rangeMin: 0,
      rangeMax: Infinity,
      ranges: [1.5, Number.NaN, Infinity, -Infinity],
    };
    expect(await trip("scan", "scan.f32.v1", scan)).toEqual({
      ...scan,
      rangeMax: "Infinity",
      ranges: [1.5, "NaN", "Infinity", "-Infinity"],
    });
  });

  test("decodes ROS 2 and protobuf messages by their schemas", async () => {
    const definition = `Wheel wheel\nfloat32[] loads\n${"=".repeat(80)}\nMSG: rover/Wheel\nint64 ticks\n`;
    const bytes = Buffer.from("00010000" + "0100000000002000" + "02000000" + "0000c03f" + "0000c07f", "hex");
    expect(await trip("ros", cdr("rover/msg/Axle", definition), bytes)).toEqual({
      wheel: { ticks: "9007199254740993n" },
      loads: [1.5, "NaN"],
    });
    const command = {
      generation: 9007199254740993n,
      action: { case: "stream", value: { name: "head", values: [Infinity] } },
    };
    expect(await trip("proto", protobuf(CommandSchema), command)).toEqual({
      generation: "9007199254740993n",
      sequence: 0,
      epoch: 0,
      creep: false,
      echo_ms: 0,
      camera: "",
      stream: { name: "head", values: ["Infinity"] },
    });
  });

  test("gets a cloud as voxels", async () => {
    const points = Float32Array.of(0.1, 0.1, 0.1, 0.2, 0.2, 0.2, Number.NaN, 0, 0);
    expect(await trip("cloud", "voxels.zlib.v1", { points }, { params: { res: 0.5 } })).toEqual({
      res: 0.5,
      n: 1,
      centres: [0.25, 0.25, 0.25],
    });
  });

  test("gets a lossy channel through the SFU, in order, with its way to the hub blocked", async () => {
    const port = rig.robot.addChannel("imu", rx({ delivery: "lossy", maxHz: 1000 }));
    const relay = await throttle(rig.url, 1e9);
    const listen = async ({ url, key }) => {
      const { connect } = await import("/reins.js");
      window.far = await connect({ url, key });
      window.heard = [];
      far.channels.subscribe("imu", ({ value }) => window.heard.push(value));
    };
    const relayed = await browser.open(relay.url);
    await relayed.evaluate(`(${listen})(${JSON.stringify({ url: relay.url, key: rig.keys.viewer })})`);
    await relayed.waitForFunction(() => far.media.room.get().state === "connected");
    let sent = 0;
    await eventually(async () => {
      relay.bitsPerSecond = 0;
      const first = sent + 1;
      try {
        await eventually(async () => {
          port.send(++sent);
          expect(await relayed.evaluate(() => window.heard.at(-1) ?? 0)).toBeGreaterThan(first + 3);
        }, 1000);
      } finally {
        relay.bitsPerSecond = 1e9;
        await eventually(() => expect(relay.queued).toBe(0));
      }
    });
    const heard = await relayed.evaluate(() => window.heard);
    expect(heard).toEqual([...new Set(heard)].sort((a, b) => a - b));
    await relayed.close();
  });

  const lcm = sharedData("lcm");
  lcm.test("decodes every LCM message as the dimos-lcm package does", async () => {
    const folder = tempFolder();
    const files = readdirSync(lcm.path).map((name) => join(lcm.path, name));
    const expected = Object.entries(await runPython("dimos_messages.py", folder, ...files));
    const structs = new Map(
      readdirSync(folder).flatMap((name) => [...parseLcm(readFileSync(join(folder, name), "utf8"), name)]),
    );
    expect(expected).toHaveLength(49);
    const trips = expected.map(async ([name, { type }]) => {
      const schema = lcmSchema(structs, type);
      const encoder = preEncoded(lcmEncodingId(schema), packLcmSchema(schema));
      return [name, { type, value: await trip(name, encoder, readFileSync(join(lcm.path, `${name}.bin`))) }];
    });
    // Through JSON once more, which has no negative zero.
    expect(await Promise.all(trips)).toEqual(JSON.parse(JSON.stringify(expected)));
  });

  const maps = sharedData("maps");
  maps.test.each(["costmap-a", "costmap-b", "willow-2010-02-18-0.10"])(
    "gets %s cell for cell",
    async (name) => {
      const {
        width: w,
        height: h,
        resolution: res,
        origin,
        cells,
      } = await readMapFile(join(maps.path, `${name}.yaml`));
      const map = { w, h, res, origin: [origin.x, origin.y, origin.yaw] };
      const { cells: arrived, ...rest } = await trip(name, "costmap.zlib.v1", { ...map, cells });
      expect(rest).toEqual(map);
      expect(Buffer.from(arrived).equals(cells)).toBe(true);
    },
  );
});

describe("the examples", () => {
  test("a custom encoding works both ways, and a refusal reaches the page", async () => {
    const robot = startProcess([process.execPath, example("custom-encoding", "robot.ts"), "0"], {
      env: { REINS_STATE: tempFolder() },
    });
    const [url, , pin] = await robot.until(() => robot.lines[0].split(" "));
    const page = await browser.open(url);
    await signIn(page, pin);
    const shows = (corners) =>
      page.waitForFunction((n) => document.querySelector("polygon").points.length === n, corners);
    const ask = async (corners, answer) => {
      await page.getByLabel("Corners").fill(corners);
      await page.keyboard.press("Enter");
      await page.getByText(answer).waitFor();
    };
    await shows(3);
    await ask("4", "Drew 4 corners for the page.");
    await shows(4);
    await ask("2", "a shape has 3 to 100 corners");
    expect(await page.locator("polygon").getAttribute("points")).toMatch(/^1,0 \S+,1 -1,/);
    expect(page.errors).toEqual([]);
  });

  test("a page of under 40 lines shows the simulated robot and drives it", async () => {
    expect(
      readFileSync(example("small-page", "index.html"), "utf8").trimEnd().split("\n").length,
    ).toBeLessThan(40);
    const demo = await startReins([
      "demo",
      "--no-rtc",
      "--picture",
      "160x90@15",
      "--serve-dir",
      example("small-page"),
    ]);
    const page = await browser.open(demo.url);
    await signIn(page, demo.pin);
    await page.getByText("x 0.00 m, y 0.00 m").waitFor();
    await page.getByRole("button", { name: "Take control" }).click();
    await page.getByText("Drive with W").waitFor();
    await eventually(async () => {
      await page.keyboard.press("KeyW", { delay: 200 });
      expect(await page.locator("#pose").textContent()).not.toMatch(/^x 0.00/);
    });
    await page.getByRole("button", { name: "Emergency stop" }).click();
    await page.getByText("Emergency stop confirmed.").waitFor();
    await page.getByRole("button", { name: "Reset" }).click();
    await page.getByText("The stop is reset.").waitFor();
    await page.getByRole("button", { name: "Take control" }).click();
    await page.getByText("Drive with W").waitFor();
    expect(page.errors).toEqual([]);
  });
});
