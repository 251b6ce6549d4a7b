import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import sharp from "sharp";
import { PACKAGE_PYTHON } from "../../scripts/setup/python-package.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { saveAuthority } from "../support/authority.ts";
import { killPage, startBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/cleanup.ts";
import { runReins, startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { createNetwork } from "../support/network.ts";
import { output, startProcess } from "../support/process.ts";
import { resolveCompose, upInNamespaces } from "./namespaces.ts";
import { driveForward, openCockpit, seeLive, simOf } from "./operator.ts";

const ON_ENGINE = Boolean(process.env.REINS_TEST_ENGINE);
let deployment;
let target;
let sim;
let pin;
let authority;

const grpcurl = (...args) => output(["grpcurl", "-cacert", authority, ...args]);

beforeAll(
  async () => {
    process.stderr.write(
      `compose.yaml runs ${ON_ENGINE ? "on a container engine" : "as processes in network namespaces"}\n`,
    );
    const up = ON_ENGINE ? (await import("./engine.ts")).upOnEngine : upInNamespaces;
    deployment = await up({ files: ["test/deployment/small-sim.yaml"], desktop: true });
    target = `${deployment.address}:${deployment.port ?? 7780}`;
    authority = await saveAuthority(`http://${target}`);
    sim = simOf(deployment);
    pin = await sim.pin();
  },
  ON_ENGINE ? 900_000 : 180_000,
);

test("at the printed address a person sees the simulator by WebRTC and drives it, and it stops when the page is killed", async () => {
  const page = await openCockpit(await startBrowser(), await sim.url(), pin);
  await seeLive(page, "webrtc");
  await driveForward(page, sim.outputs);
  await killPage(page);
  await eventually(() => expect(sim.outputs().at(-1)).toMatchObject({ vx: 0, vy: 0, wz: 0 }));
}, 120_000);

describe("grpcurl", () => {
  const MOVE = ["TeleopService/Move", { twist: { wz: 0.25 }, duration: "0.3s" }];
  const FRAME = ["EncoderService/GetFrame", { max_width: 80 }];
  const call = async (method, request, token?) => {
    const header = token ? ["-H", `authorization: Bearer ${token}`] : [];
    return JSON.parse(await grpcurl(...header, "-d", JSON.stringify(request), target, `reins.v1.${method}`));
  };

  test("lists the services", async () => {
    const names = ["Auth", "Encoder", "Router", "Signalling", "Teleop"].map(
      (name) => `reins.v1.${name}Service`,
    );
    expect((await grpcurl(target, "list")).split("\n")).toEqual(expect.arrayContaining(names));
  });

  test("signs in, moves the robot and gets a frame", async () => {
    const { token } = await call("AuthService/Authenticate", { pin, name: "grpcurl" });
    await eventually(async () =>
      expect((await call("TeleopService/GetState", {}, token)).state.driver).toBeUndefined(),
    );
    const before = sim.outputs().length;
    await call(...MOVE, token);
    await eventually(() => {
      const outputs = sim.outputs().slice(before);
      expect([outputs[0], outputs.at(-1)]).toMatchObject([{ wz: 0.25 }, { wz: 0 }]);
    });
    const { jpeg } = await call(...FRAME, token);
    expect(await sharp(Buffer.from(jpeg, "base64")).metadata()).toMatchObject({ format: "jpeg", width: 80 });
  });

  test.each([MOVE, FRAME, ["SignallingService/ListRobots", {}]])(
    "is refused %s by name without a token",
    async (method, request) => {
      const { stderr } = await call(method, request).catch((error) => error);
      expect(stderr).toMatch(/Unauthenticated/);
      expect(stderr).toContain(method.split("/")[1]);
    },
  );
});

test("Valkey gives nothing to a caller without its password", async () => {
  const answer = await deployment.containers.valkey[0].exec(["sh", "-c", "valkey-cli keys '*' 2>&1"]);
  expect(answer).toMatch(/^NOAUTH/);
});

test("a key that is added in the router's container signs in at once", async () => {
  const key = await deployment.containers.router[0].exec([
    "reins",
    "key",
    "add",
    "visitor",
    "--role",
    "viewer",
  ]);
  const request = ["-H", `authorization: Bearer ${key.trim()}`, target];
  const listed = await eventually(() => grpcurl(...request, "reins.v1.SignallingService/ListRobots"));
  expect(JSON.parse(listed).robots).toMatchObject([{ id: "sim" }]);
});

// An engine publishes its ports on the machine's real network, which test hosts must not join.
if (!ON_ENGINE) {
  test("with no setting, an invited robot behind one NAT is seen by WebRTC and driven from behind another", async () => {
    const internet = await createNetwork({ aliases: ["hub.internal", "hub.internal."] });
    const [farmyard, office] = [
      await internet.addHost("farmyard", { nat: true }),
      await internet.addHost("office", { nat: true }),
    ];
    const [router] = deployment.containers.router;
    const invite = (...flags) => router.exec(["reins", "invite", "cart", ...flags]);
    await expect(invite()).rejects.toThrow("--public-url");
    const line = await invite("--public-url", `https://${internet.self.address}:7780`);

    const state = tempFolder();
    const onRobot = { host: farmyard, state, env: { REINS_STATE: state } };
    expect(await runReins(line.trim().split(" ").slice(1), onRobot)).toMatchObject({ code: 0 });
    const example = join(PACKAGE_ROOT, "examples", "any-language");
    const robot = await startReins(["run", join(example, "robot.yaml")], onRobot);
    startProcess([PACKAGE_PYTHON, join(example, "robot.py"), join(state, "robots", "cart", "bridge.sock")]);
    const key = await router.exec(["reins", "key", "add", "ada", "--role", "driver"]);

    // The router's own answer for the name is of no use, as on a LAN with mDNS, so the browser must resolve it.
    await router.addHostName("127.0.1.1", "hub.internal");
    const browser = await startBrowser({ host: office });
    for (const host of ["hub.internal", internet.self.address]) {
      const page = await browser.open(`http://${host}:7780/#robot=cart`);
      await page.getByRole("button", { name: "Use a key" }).click();
      await page.getByLabel("Key").fill(key.trim());
      await page.keyboard.press("Enter");
      await seeLive(page, "webrtc");
      if (host !== "hub.internal") await driveForward(page, robot.drives);
      await page.context().close();
    }
  }, 180_000);
}

describe("the published ports", () => {
  const published = async (options) =>
    Object.values(await resolveCompose(options))
      .flatMap(({ ports = [] }) => ports)
      .map(({ host_ip = "*", target, protocol }) => `${host_ip}:${target}/${protocol}`)
      .sort();
  const MEDIA = ["*:3478/udp", "*:7881/tcp", "*:7882/udp"];

  test("are the router's and LiveKit's media ports, and no private one", async () => {
    expect(await published({})).toEqual([...MEDIA, "*:7780/tcp"].sort());
  });

  test("hold no plain HTTP for other machines once there is a domain", async () => {
    const ports = await published({ profiles: ["tls"], env: { REINS_DOMAIN: "hub.example.com" } });
    expect(ports).toEqual([...MEDIA, "*:80/tcp", "*:443/tcp", "127.0.0.1:7780/tcp"].sort());
  });
});

test("every container has a memory limit", async () => {
  const services = Object.entries(await resolveCompose({ profiles: ["tls"] }));
  expect(services.filter(([, { mem_limit }]) => !mem_limit).map(([name]) => name)).toEqual([]);
});

test("the image's user can read a package that was built under umask 077", async () => {
  const cwd = tempFolder();
  const [, afterInstall] = /^RUN npm ci --omit=dev [^&]*&& (.*)$/m.exec(
    readFileSync(join(PACKAGE_ROOT, "Dockerfile"), "utf8"),
  );
  const script = `umask 077 && mkdir -p dist/cli && touch package.json dist/cli/main.js && ${afterInstall}`;
  const modes = await output(
    ["sh", "-c", `${script} && stat -c %a . package.json dist/cli dist/cli/main.js`],
    { cwd },
  );
  expect(modes).toBe("755\n644\n755\n755\n");
});
