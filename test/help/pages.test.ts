import { once } from "node:events";
import { createServer } from "node:http";
import { beforeAll, describe, expect, test } from "@jest/globals";
import sharp from "sharp";
import { bridge, rx } from "../../robot/index.ts";
import { openWithKey, PHONE, press, recordMotors, takeControl } from "../cockpit/pages.ts";
import { startBrowser } from "../support/browser.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startTestHub } from "../support/rig.ts";
import { pngTile, waterTile, writeArchive } from "./tiles.ts";

const EAST = { latitude: -16.8, longitude: 179.9997 };
const WEST = { latitude: -16.8, longitude: -179.9997 };

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

/** A hub with a robot for each entry, whose `fix` is repeated until the test changes it. */
async function startFleet(fixes, options = {}) {
  const keys = {
    ada: { role: "driver" },
    bo: { role: "driver" },
    robots: { role: "robot", robots: Object.keys(fixes) },
  };
  const hub = await startTestHub({ keys, ...options });
  const start = async (id) => {
    const motors = recordMotors();
    const robot = await bridge({
      id,
      state: tempFolder(),
      hubs: [{ url: hub.url, key: hub.keys.robots }],
      drive: motors.drive,
      channels: { gps: rx("gps.json.v1") },
      layout: ["street_map", "teleop"],
    });
    const timer = setInterval(() => robot.channels.gps.send(fixes[id]), 200);
    defer(() => clearInterval(timer));
    defer(() => robot.close());
    return [id, { ...robot, motors }];
  };
  const robots = Object.fromEntries(await Promise.all(Object.keys(fixes).map(start)));
  const open = (key, hash = "robot=", context?) =>
    openWithKey(browser, `${hub.url}/#${hash}`, hub.keys[key], context);
  return { hub, robots, open };
}

test("a driver is alerted without losing control, and another operator claims, gives back and resolves", async () => {
  const { robots, open } = await startFleet({ mower: EAST, cart: null });
  const [driver, desk] = [await open("bo", "robot=cart"), await open("ada", "robot=", PHONE)];
  await takeControl(driver);
  await driver.keyboard.down("w");
  await robots.cart.motors.run({ cause: "command" });

  const reason = "<img src=x onerror=alert(1)> stuck";
  const ask = robots.mower.help.ask(reason);
  const alert = driver.getByRole("region", { name: "Help alert" });
  await alert.getByText(reason).waitFor();
  expect(await alert.getByRole("button").allTextContents()).toEqual(["Later"]);
  await robots.cart.motors.run({ cause: "command" });
  expect(await driver.locator("body").getAttribute("data-control")).toBe("driving");

  await desk.getByText(`Needs help: ${reason}`).waitFor();
  // A claim that fails must not hide the alerts until someone dismisses it.
  await desk.route("**/ClaimHelp", (route) => route.abort(), { times: 1 });
  await press(desk, "Claim");
  await desk.getByText("The hub cannot be reached.").waitFor();
  await desk.getByText("mower needs help").waitFor();
  await press(desk, "Help (1)");
  await press(desk, "Claim");
  await desk.getByRole("heading", { name: "mower" }).waitFor();
  await alert.getByText(reason).waitFor({ state: "detached" });
  await press(desk, "Give back");
  await alert.getByText(reason).waitFor();
  await press(desk, "Claim");
  await desk.getByLabel("What you did").fill("cut the branch");
  await press(desk, "Resolve");
  expect(await ask.outcome).toEqual({ state: "resolved", operator: "ada", note: "cut the branch" });
  await desk.getByLabel("What you did").waitFor({ state: "detached" });
});

test("with no tiles, the map is a grid that spans the antimeridian and asks nobody else", async () => {
  const fixes = { east: EAST, west: WEST, indoors: { latitude: Number.NaN, longitude: Number.NaN } };
  const { hub, open } = await startFleet(fixes);
  const page = await open("ada");
  const requests = [];
  page.context().on("request", (request) => requests.push(request.url()));
  await press(page, "Map");
  await page.getByText("No GPS fix: indoors", { exact: true }).waitFor();
  await press(page, "Keep in view");
  await page.getByText("Grid: 20 m").waitFor();
  // They are 64 m apart, and at this zoom a pixel is 0.286 m.
  await eventually(async () => {
    const [east, west] = await Promise.all(
      ["east", "west"].map((name) => page.getByRole("link", { name }).boundingBox()),
    );
    expect(Math.abs(west.x - east.x - 224)).toBeLessThan(2);
  });

  await page.getByRole("link", { name: "east" }).click();
  await page.getByText("-16.800000, 179.999700").waitFor();
  fixes.east = WEST;
  await page.getByText("-16.800000, -179.999700").waitFor();
  const trail = () => page.locator(".street-trail").evaluate((path) => path.getBBox().width);
  await eventually(async () => expect(Math.abs((await trail()) - 224)).toBeLessThan(2));
  fixes.east = null;
  await page.getByText(/No GPS fix\. .* ago it was at -16.8/).waitFor();
  expect(requests.filter((url) => /\.js$/.test(url))).not.toEqual([]);
  expect(requests.filter((url) => !url.startsWith(hub.url) && !url.startsWith("data:"))).toEqual([]);
});

describe("tiles", () => {
  async function serve(body) {
    const server = createServer((_request, response) =>
      response.writeHead(200, { "access-control-allow-origin": "*" }).end(body),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    defer(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}/{z}/{x}/{y}`;
  }
  const CREDIT = '<a href="x">© Surveyor</a>';
  const [GREEN, WATER] = [
    [0, 128, 0],
    [0x31, 0x35, 0x3f],
  ];

  test.each([
    ["a raster file", async () => ({ mapTiles: writeArchive("png", await pngTile("green"), CREDIT) }), GREEN],
    ["a vector file", async () => ({ mapTiles: writeArchive("mvt", waterTile(), CREDIT) }), WATER],
    [
      "a raster address",
      async () => ({ mapTiles: `${await serve(await pngTile("green"))}.png`, mapAttribution: "© Surveyor" }),
      GREEN,
    ],
    [
      "a vector address",
      async () => ({ mapTiles: `${await serve(waterTile())}.mvt`, mapAttribution: "© Surveyor" }),
      WATER,
    ],
  ])("from %s are drawn, with their credit", async (_what, options, colour) => {
    const { open } = await startFleet({ rover: WEST }, await options());
    const page = await open("ada", "robot=rover");
    await page.getByText("© Surveyor", { exact: true }).waitFor();
    // On both sides of the antimeridian.
    for (const aside of [-170, 30]) {
      const pixel = async () => {
        const { x, y } = await page.getByText("rover", { exact: true }).last().boundingBox();
        const clip = { x: x + aside, y: y + 60, width: 1, height: 1 };
        return sharp(await page.screenshot({ clip }))
          .removeAlpha()
          .raw()
          .toBuffer();
      };
      await eventually(async () => expect([...(await pixel())]).toEqual(colour));
    }
  });

  test("in a file need a sign-in, and a wrong source keeps the hub from starting", async () => {
    const hub = await startTestHub({
      keys: { ada: { role: "viewer" } },
      mapTiles: writeArchive("mvt", waterTile()),
    });
    const get = (headers) =>
      fetch(`${hub.url}/api/map.pmtiles`, { headers: { range: "bytes=0-6", ...headers } });
    expect((await get({})).status).toBe(401);
    expect(await (await get({ authorization: `Bearer ${hub.keys.ada}` })).text()).toBe("PMTiles");
    await expect(startTestHub({ mapTiles: import.meta.filename })).rejects.toThrow("is no PMTiles file");
    await expect(startTestHub({ mapTiles: tempFolder() })).rejects.toThrow("--map-tiles cannot be read");
    await expect(startTestHub({ mapTiles: "http://localhost/tiles" })).rejects.toThrow("{z}, {x} and {y}");
  });
});
