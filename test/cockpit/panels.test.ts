import { beforeAll, expect, test } from "@jest/globals";
import { preEncoded, rx, tx } from "../../robot/index.ts";
import { startDaemons } from "../../robot/sim/daemons/daemons.ts";
import { startBrowser } from "../support/browser.ts";
import { defer } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { openWithKey, PHONE, press, says, setHidden, testCamera } from "./pages.ts";

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

async function setUp(options, pageOptions?) {
  const rig = await startRig(options);
  const page = await openWithKey(browser, rig.url, rig.keys.driver, pageOptions);
  await says(page, "Watching");
  return {
    page,
    robot: rig.robot,
    ports: rig.robot.channels,
    tab: (name) => page.getByRole("tab", { name }),
  };
}

const kept = (encoding) => rx(encoding, { resendOnSubscribe: true });
const watched = (port, expected = true) => eventually(() => expect(port.watched.get()).toBe(expected));

/** The map's colour this far right of and below its middle. */
function colourAt(page, right, down) {
  return page
    .getByLabel("Map view")
    .evaluate(
      (canvas, [right, down]) => [
        ...canvas.getContext("2d").getImageData(canvas.width / 2 + right, canvas.height / 2 + down, 1, 1)
          .data,
      ],
      [right, down],
    );
}

test("the map finds a robot 576 m out, turns its grid with the origin, and sends a confirmed click as a goal", async () => {
  const sent = [];
  const { page, ports } = await setUp({
    channels: {
      odom: kept("pose.json.v1"),
      global_costmap: rx(),
      goal: tx("point.json.v1", { publish: "shared", on: (goal) => void sent.push(goal) }),
      cancel: tx("bool.json.v1", { publish: "shared", on: () => void sent.push("cancel") }),
    },
    layout: "map",
  });
  ports.odom.send({ x: 576.536523, y: 0.106594, z: 0, yaw: 0, ts: 1 });
  // A quarter turn: the grid's columns run north, and its one obstacle is 2 to 4 m north and 0 to 2 m west.
  ports.global_costmap.send({
    w: 2,
    h: 1,
    res: 2,
    origin: [576.536523, 0.106594, Math.PI / 2],
    cells: Uint8Array.of(0, 100),
  });
  const box = await page.getByLabel("Map view").boundingBox();
  const metre = box.height / 12;
  await eventually(async () => expect(await colourAt(page, 2, 0)).toEqual([76, 194, 255, 255]));
  await eventually(async () => expect((await colourAt(page, -metre, -3.2 * metre))[0]).toBeGreaterThan(120));
  expect((await colourAt(page, -metre, -1.2 * metre))[0]).toBeLessThan(60);

  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  await page.mouse.click(x - metre, y);
  await press(page, "Clear");
  await page.mouse.click(x + 3 * metre, y + metre);
  await press(page, "Go here");
  await eventually(() =>
    expect(sent).toMatchObject([{ x: expect.closeTo(579.54, 1), y: expect.closeTo(-0.89, 1) }]),
  );
  await page.mouse.move(x + 3 * metre, y + metre);
  await page.mouse.down();
  await page.mouse.move(x, y);
  await page.mouse.up();
  await press(page, "Cancel goal");
  await eventually(() => expect(sent.slice(1)).toEqual(["cancel"]));
});

test("a touch on the map sends no goal until it is confirmed, and a refusal is shown", async () => {
  let goals = 0;
  const refuse = () => {
    throw new Error(`goal ${++goals} is inside a wall`);
  };
  const channels = {
    odom: kept("pose.json.v1"),
    goal: tx("point.json.v1", { publish: "shared", on: refuse }),
  };
  const { page, ports } = await setUp({ channels, layout: "map" }, PHONE);
  ports.odom.send({ x: 0, y: 0, z: 0, yaw: 0, ts: 1 });
  await page.getByText("x 0.00").waitFor();
  await page.getByLabel("Map view").tap();
  await page.getByRole("button", { name: "Go here" }).tap();
  await page.getByRole("alert").filter({ hasText: "goal 1 is inside a wall" }).waitFor();
  expect(goals).toBe(1);
});

test("only panels in view are subscribed, and three is fetched only for the 3D map", async () => {
  const { page, ports, tab } = await setUp({
    channels: { stats: kept("stats.json.v1"), cloud: rx("voxels.zlib.v1", { params: { res: 0.1 } }) },
    layout: { tabs: ["stats", "map3d"] },
  });
  const fetched = [];
  page.on("request", (request) => fetched.push(request.url()));
  ports.stats.send({ Battery: { value: 81.5, unit: "%", max: 100 }, Docked: true });
  await page.getByText("81.5 %").waitFor();
  expect(ports.cloud.watched.get()).toBe(false);
  await setHidden(page, true);
  await watched(ports.stats, false);
  await setHidden(page, false);
  await watched(ports.stats);

  await tab("Stats").focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await watched(ports.stats, false);
  await watched(ports.cloud);
  const side = (index, step, count) => (Math.floor(index / step) % count) / 10 + 0.05;
  const points = new Float32Array(3 * 400_000);
  for (let index = 0; index < 400_000; index++) {
    points.set([576 + side(index, 1, 200), side(index, 200, 200), side(index, 40_000, 10)], 3 * index);
  }
  const empty = await page.getByLabel("3D view").screenshot();
  ports.cloud.send({ points });
  await page.getByText("400,000 voxels of 10 cm").waitFor();
  // A picture of voxels compresses far worse than an empty one.
  const showsVoxels = (expected) =>
    eventually(async () =>
      expect((await page.getByLabel("3D view").screenshot()).length > 3 * empty.length).toBe(expected),
    );
  await showsVoxels(true);
  const { x, y, height } = await page.getByLabel("3D view").boundingBox();
  for (let drag = 0; drag < 5; drag++) {
    await page.mouse.move(x + 40, y + 0.3 * height);
    await page.mouse.down({ button: "right" });
    await page.mouse.move(x + 40, y + 0.9 * height);
    await page.mouse.up({ button: "right" });
  }
  await showsVoxels(false);
  await press(page, "Show the whole map");
  await showsVoxels(true);
  expect(fetched.filter((url) => /assets\/voxels-/.test(url))).not.toEqual([]);
});

test("a panel that fails leaves its neighbour and the emergency stop working", async () => {
  const { page, ports, robot } = await setUp({
    channels: {
      path: rx(preEncoded("path.json.v1"), { resendOnSubscribe: true }),
      stats: rx(preEncoded("stats.json.v1"), { resendOnSubscribe: true }),
    },
    layout: ["map", "stats", "channels"],
  });
  ports.path.send(Buffer.from("[7]"));
  ports.stats.send(Buffer.from("null"));
  await eventually(async () => expect(await page.getByText("This panel failed").count()).toBe(2));
  await page.getByRole("row", { name: /stats.* 4 B/ }).waitFor();
  await press(page, "Emergency stop");
  await says(page, "Emergency stop latched");
  expect(robot.drive.state.get().latch).toBeDefined();
});

test("chat, buttons, the plot and the table carry values as they are, and text stays text", async () => {
  const { page, ports, tab } = await setUp({
    channels: {
      chat: rx("chat.json.v1"),
      say: tx("text.json.v1", {
        publish: "shared",
        on: (text) => ports.chat.send({ from: "robot", text: `got ${text}` }),
      }),
      mode: tx("json.v1", { publish: "shared", on: (value) => `now ${value}` }),
      gps: kept("json.v1"),
    },
    layout: {
      tabs: ["chat", { buttons: [{ label: "Sit", channel: "mode", value: "sit" }] }, "plot", "channels"],
    },
  });
  await watched(ports.chat);
  await page.getByLabel("Message").fill("<img src=x> w");
  await page.keyboard.press("Enter");
  await page.getByText("got <img src=x> w").waitFor();

  await tab("Actions").click();
  await press(page, "Sit");
  await page.getByText("Delivered: now sit").waitFor();

  ports.gps.send({ fix: { covariance: [Number.NaN, 2.5] }, serial: 9007199254740993n });
  await tab("Plot").click();
  await page.getByRole("combobox", { name: "Channel" }).selectOption("gps");
  await page.getByLabel("Field").fill("fix.covariance.1");
  await press(page, "Add");
  await page.getByRole("listitem").filter({ hasText: "gps.fix.covariance.12.5" }).waitFor();

  await tab("Channels").click();
  await press(page, "gps json.v1");
  await page.getByText(/covariance: \[NaN, 2\.5\].*serial: 9007199254740993/s).waitFor();
  await tab("Chat").click();
  await page.getByText("got <img src=x> w").waitFor();
});

test("a second camera is a thumbnail that swaps with the large picture", async () => {
  const { page } = await setUp({ cameras: { front: testCamera(), rear: testCamera() }, layout: "video" });
  await press(page, "Show rear large");
  await page.getByRole("button", { name: "Show front large" }).waitFor();
  await page.getByText(/^Live · 64×48/).waitFor();
});

test("a double click on Call makes one call, and does not cancel it", async () => {
  const daemons = await startDaemons({ state: () => ({}), remoteSessionActive: () => true });
  defer(() => daemons.close());
  const { page } = await setUp({ api: { sockets: daemons.sockets }, layout: "api" });
  await page.getByLabel("Method").selectOption("system.info");
  await page.getByRole("button", { name: "Call", exact: true }).dblclick();
  await page.getByRole("article").first().waitFor();
  expect(await page.getByRole("article").allTextContents()).toEqual([expect.not.stringContaining("failed")]);
});

test("the console offers only permitted methods, calls one and names bad JSON", async () => {
  const daemons = await startDaemons({ state: () => ({}), remoteSessionActive: () => true });
  defer(() => daemons.close());
  const { page } = await setUp({ api: { sockets: daemons.sockets }, layout: "channels" });
  await press(page, "Console");
  await page.getByLabel("Method").selectOption("system.setName");
  expect(await page.getByRole("option").allTextContents()).not.toContain("update.apply");
  await page.getByLabel("Parameters").fill("{name}");
  await press(page, "Call");
  await page.getByText("The parameters are not JSON").waitFor();
  await page.getByLabel("Parameters").fill('{"name": "Unit 7"}');
  await press(page, "Call");
  await page.getByLabel("Method").selectOption("system.info");
  await press(page, "Call");
  await page
    .getByRole("article")
    .filter({ hasText: /system\.info.*Unit 7/s })
    .waitFor();
});

test("stats are dimmed once the robot has gone", async () => {
  const { page, ports, robot } = await setUp({ channels: { stats: kept("stats.json.v1") }, layout: "stats" });
  ports.stats.send({ State: "driving" });
  const opacity = () => page.locator(".stats").evaluate((list) => Number(getComputedStyle(list).opacity));
  await eventually(async () => expect(await opacity()).toBe(1));
  await robot.close();
  await eventually(async () => expect(await opacity()).toBeLessThan(0.5));
});
