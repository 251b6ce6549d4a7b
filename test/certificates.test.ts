/** A hub with no setting, as other machines meet it. */

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { connect } from "node:tls";
import { beforeAll, expect, test } from "@jest/globals";
import { WebSocket } from "ws";
import { PACKAGE_PYTHON } from "../scripts/setup/python-package.ts";
import { ALWAYS, signServer } from "../services/shared/tls/x509.ts";
import { driveForward, openCockpit, seeLive } from "./deployment/operator.ts";
import { onLan, seeVideo, startBrowser } from "./support/browser.ts";
import { defer, tempFolder } from "./support/cleanup.ts";
import { runReins, startReins } from "./support/command.ts";
import { eventually } from "./support/eventually.ts";
import { createNetwork } from "./support/network.ts";
import { output } from "./support/process.ts";
import { startRig, startTestHub } from "./support/rig.ts";
import { redialSoon } from "./support/timers.ts";

const ENCRYPTED = { host: "0.0.0.0", plainHttp: false };
let hub;
let plain;
let secure;
let authorityFile;
let robot;
let browser;
let bridge;

beforeAll(async () => {
  const network = await createNetwork();
  ({ bridge } = network);
  const keys = { sim: { role: "robot" }, ada: { role: "driver" } };
  hub = await startTestHub({ ...ENCRYPTED, rtc: true, keys });
  plain = hub.url.replace("127.0.0.1", network.self.address);
  secure = plain.replace("http", "https");
  authorityFile = join(hub.state, "authority.crt");
  const demo = ["demo", "--hub", secure, "--hub-authority", authorityFile, "--picture", "160x90@15"];
  [robot, browser] = await Promise.all([
    startReins(demo, {
      host: await network.addHost("robot", { nat: true }),
      env: { REINS_KEY: hub.keys.sim },
    }),
    startBrowser({ trusts: authorityFile, args: ["--host-resolver-rules=MAP bank.example 127.0.0.1"] }),
  ]);
});

test("a browser that trusts the authority is redirected, and sees and drives a pinned robot by WebRTC", async () => {
  const page = await openCockpit(browser, plain, robot.pin);
  defer(() => page.context().close());
  expect(await page.evaluate(() => [location.origin, isSecureContext])).toEqual([secure, true]);
  await seeLive(page, "webrtc");
  await seeVideo(page, 15);
  await driveForward(page, robot.drives);
  await seeLive(page, "webrtc");
  expect(robot.log).not.toContain("has no WebRTC");
}, 120_000);

test("that browser refuses an outside site whose certificate is signed with the authority's key", async () => {
  const stolen = JSON.parse(readFileSync(join(hub.state, "authority.json"), "utf8"));
  const visit = async (name) => {
    const { key, certificate: cert } = await signServer(stolen, [name], ALWAYS);
    const site = createServer({ key, cert }, (_request, response) => response.end("hello"));
    defer(() => site.close().closeAllConnections());
    await once(site.listen(0, "127.0.0.1"), "listening");
    return (await browser.open(`https://${name}:${site.address().port}`)).innerText("body");
  };
  expect(await visit("localhost")).toBe("hello");
  await expect(visit("bank.example")).rejects.toThrow("ERR_CERT_");
});

test("in plain text from the LAN, a call, a socket and gRPC are each refused with the reason", async () => {
  const reason = "use https://, or start it with --plain-http";
  const call = await fetch(`${plain}/reins.v1.AuthService/Authenticate`, { method: "POST", body: "{}" });
  expect([call.status, (await call.json()).message]).toEqual([403, expect.stringContaining(reason)]);
  const [, refusal] = await once(new WebSocket(`${plain.replace("http", "ws")}/rpc`), "unexpected-response");
  expect(Buffer.concat(await refusal.toArray()).toString()).toContain(reason);
  await expect(output(["grpcurl", "-plaintext", new URL(plain).host, "list"])).rejects.toThrow(reason);
  expect(await output(["grpcurl", "-plaintext", new URL(hub.url).host, "list"])).toContain("AuthService");
  expect((await fetch(`${plain}/readyz`, { redirect: "manual" })).status).toBe(200);
});

test("a proxy that is not listed is told so, and not sent round in a circle", async () => {
  const answer = await fetch(plain, { headers: { "x-forwarded-proto": "https" }, redirect: "manual" });
  expect([answer.status, await answer.text()]).toEqual([403, expect.stringContaining("--trust-proxy")]);
});

test("grpcurl, the Python package and the doctor work with authority.crt", async () => {
  expect(await output(["grpcurl", "-cacert", authorityFile, new URL(secure).host, "list"])).toContain(
    "AuthService",
  );
  const env = { REINS_KEY: hub.keys.ada, SSL_CERT_FILE: authorityFile };
  const look =
    "import reins, sys\nwith reins.connect(sys.argv[1]) as robot: print(*robot.observe().get().frames)";
  const program = [PACKAGE_PYTHON, "-c", look, secure];
  expect(await output(program, { cwd: tempFolder(), env: { ...process.env, ...env } })).toBe("color_image\n");
  const doctor = (...args) => runReins(["doctor", ...args], { env: { REINS_KEY: hub.keys.ada } });
  const [pinned, unpinned] = await Promise.all([
    doctor(secure, "--hub-authority", authorityFile),
    doctor(secure),
  ]);
  expect(pinned).toMatchObject({ code: 0, stdout: expect.stringMatching(/ok +media/) });
  expect(unpinned).toMatchObject({ code: 1, stdout: expect.stringContaining("--hub-authority") });
});

test("behind a published port, the certificate names the address that the client dialled", async () => {
  const { port } = new URL(hub.url);
  const curl = (scheme) =>
    output([
      "curl",
      "-fsSL",
      "--noproxy",
      "*",
      "--cacert",
      authorityFile,
      "--connect-to",
      `::127.0.0.1:${port}`,
      `${scheme}://192.168.77.5:8000/api/info`,
    ]);
  await expect(curl("https")).rejects.toMatchObject({ code: 60 });
  expect(JSON.parse(await curl("http")).authority).toBe(hub.addresses.fingerprint);
});

test("a bridge says what to do when it dials plain text, trusts no authority, or has pinned another", async () => {
  redialSoon();
  const [rig, other] = await Promise.all([startRig({}, ENCRYPTED), startTestHub()]);
  const start = (url, authority?) =>
    rig.startRobot({ state: tempFolder(), hubs: [{ url, key: rig.keys.rover, authority }] });
  const url = onLan(rig.url);
  await Promise.all([
    expect(start(url)).rejects.toThrow("dial https://"),
    expect(start(url.replace("http", "https"))).rejects.toThrow("is not trusted"),
    expect(start(url.replace("http", "https"), other.authority)).rejects.toThrow("is not the pinned one"),
  ]);
});

test("a robot whose own hub is kept to a LAN address reaches it by TLS", async () => {
  const host = new URL(onLan(hub.url)).hostname;
  const own = await startReins(["demo", "--no-rtc", "--host", host, "--picture", "160x90@15"]);
  expect(own.url).toMatch(`https://${host}:`);
  expect(await own.event("ready")).toMatchObject({
    urls: [own.url],
    fingerprint: expect.stringMatching(/^[\dA-F:]{95}$/),
  });
});

test("with --plain-http there is no authority and no redirect", async () => {
  const { url } = await startTestHub({ host: "0.0.0.0", plainHttp: true });
  expect((await fetch(onLan(url), { redirect: "manual" })).status).toBe(200);
  expect((await fetch(`${url}/authority.crt`)).status).toBe(404);
});

test("with --host 127.0.0.1 nothing listens on another address, and the robot is still seen by WebRTC", async () => {
  const own = await startReins(["demo", "--host", "127.0.0.1", "--picture", "160x90@15"]);
  const page = await openCockpit(browser, own.url, own.pin);
  defer(() => page.context().close());
  await seeLive(page, "webrtc");
  await seeVideo(page, 15);
  await driveForward(page, own.drives);
  await seeLive(page, "webrtc");
  expect(own.log).not.toContain("has no WebRTC");
  const servers = own.descendants().filter(({ command }) => /livekit|own-hub/.test(command));
  const addresses = (await output(["ss", "-Htulnp"]))
    .split("\n")
    .filter((line) => servers.some(({ pid }) => line.includes(`pid=${pid},`)))
    .map((line) => line.split(/\s+/))
    .map(([protocol, , , , local]) => `${protocol} ${local.replace(/:\d+$/, "")}`);
  expect(new Set(addresses)).toEqual(new Set(["tcp 127.0.0.1", "udp 127.0.0.1"]));
}, 120_000);

test("the sign-in page offers the authority with its fingerprint, within a phone's width", async () => {
  const page = await browser.open(secure, { viewport: { width: 360, height: 640 } });
  defer(() => page.context().close());
  await page.getByText("Trust this hub").click();
  const fingerprint = page.getByText(hub.addresses.fingerprint.replaceAll(":", " "));
  await fingerprint.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await fingerprint.boundingBox();
  expect([x + width <= 360, y + height <= 640]).toEqual([true, true]);
  const link = await page.getByRole("link", { name: "Download its certificate" }).getAttribute("href");
  expect(await page.evaluate(async (link) => (await fetch(link)).text(), link)).toBe(hub.authority);
});

// Last, since a new address restarts LiveKit.
test("the certificate follows an address that the machine gets later", async () => {
  const address = ["192.168.88.2/32", "dev", bridge];
  const isNamed = async () => {
    const socket = connect({ host: "192.168.88.2", port: new URL(hub.url).port, ca: hub.authority });
    await once(socket, "secureConnect").finally(() => socket.destroy());
  };
  await output(["ip", "addr", "add", ...address]);
  defer(() => output(["ip", "addr", "del", ...address]));
  await eventually(isNamed);
});
