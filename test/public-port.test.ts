import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { connect as connectTls } from "node:tls";
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { expect, test } from "@jest/globals";
import getPort from "get-port";
import { WebSocket } from "ws";
import { invite, joinHub } from "../cli/invite.ts";
import { readJoinedHub } from "../cli/joined-hub.ts";
import { SignallingService } from "../protocol/gen/reins/v1/signalling_pb.ts";
import { connect } from "../web/sdk/index.ts";
import { defer, tempFolder, testSignal } from "./support/cleanup.ts";
import { eventually, gather } from "./support/eventually.ts";
import { startRig, startTestHub } from "./support/rig.ts";
import { shortenWaits } from "./support/timers.ts";

const JOIN = "/reins.v1.SignallingService/Join";

/** One HTTP/1.1 request, with headers that fetch would not let a caller set. */
async function send(url, { body, ...options } = {}) {
  const [response] = await once(request(url, { agent: false, ...options }).end(body), "response");
  return {
    status: response.statusCode,
    headers: response.headers,
    text: Buffer.concat(await response.toArray()).toString(),
  };
}

/** 101, or the status that refused the socket. */
function upgradeStatus(url, options) {
  const socket = new WebSocket(url.replace("http", "ws"), options).on("error", () => {});
  defer(() => socket.terminate());
  return new Promise((resolve) => {
    socket
      .on("open", () => resolve(101))
      .on("unexpected-response", (_request, { statusCode }) => resolve(statusCode));
  });
}

function certificate(folder, name) {
  const files = { tlsCert: join(folder, "cert.pem"), tlsKey: join(folder, "key.pem") };
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
  execFileSync("openssl", [...args.split(" "), "-out", files.tlsCert, "-keyout", files.tlsKey], {
    stdio: "pipe",
  });
  return files;
}

test("another site's page is refused unless it is listed, for calls and for sockets", async () => {
  const { url } = await startTestHub({ allowOrigin: ["https://ops.example"] });
  const statuses = async (origin) => [
    (await send(`${url}/api/info`, { headers: { origin } })).status,
    await upgradeStatus(url + JOIN, { origin }),
  ];
  expect(await statuses(url)).toEqual([200, 101]);
  expect(await statuses("https://ops.example")).toEqual([200, 101]);
  for (const origin of ["https://other.example", "http://127.0.0.1:1", "null"])
    expect(await statuses(origin)).toEqual([403, 403]);
  const { headers } = await send(`${url}/api/info`, { headers: { origin: "https://ops.example" } });
  expect(headers["access-control-allow-origin"]).toBe("https://ops.example");
});

test("a forwarded address counts only from a listed proxy", async () => {
  const rig = await startRig({}, { trustProxy: ["127.0.0.2"] });
  const body = JSON.stringify({ pin: rig.robot.pin === "000000" ? "000001" : "000000" });
  const guess = async (localAddress, forwarded) => {
    const headers = { "content-type": "application/json", "x-forwarded-for": forwarded };
    const { text } = await send(`${rig.url}/reins.v1.AuthService/Authenticate`, {
      method: "POST",
      localAddress,
      headers,
      body,
    });
    return JSON.parse(text).attemptsRemaining;
  };
  expect([await guess("127.0.0.3", "198.51.100.1"), await guess("127.0.0.3", "198.51.100.2")]).toEqual([
    2, 1,
  ]);
  expect([await guess("127.0.0.2", "198.51.100.1"), await guess("127.0.0.2", "198.51.100.2")]).toEqual([
    2, 2,
  ]);
  expect(await guess("127.0.0.2", "198.51.100.9, 198.51.100.2")).toBe(1);
});

test("a sub-path that the proxy passes on works for robots and pages", async () => {
  const rig = await startRig({}, { basePath: "/robots" });
  await rig.robot.close();
  await rig.startRobot({ hubs: [{ url: `${rig.url}/robots`, key: rig.keys.rover }] });
  expect((await connect({ url: `${rig.url}/robots/`, key: rig.keys.viewer, signal: testSignal() })).id).toBe(
    "rover",
  );
  expect((await send(`${rig.url}/robots`)).headers.location).toBe("/robots/");
});

test("with TLS, one port serves gRPC and sockets, and plain text to this machine alone", async () => {
  const files = certificate(tempFolder(), "first");
  const ca = readFileSync(files.tlsCert);
  const rig = await startRig({}, files);
  const baseUrl = rig.url.replace("http", "https");
  const sessionManager = new Http2SessionManager(baseUrl, {}, { ca });
  defer(() => sessionManager.abort());
  const signalling = createClient(SignallingService, createGrpcTransport({ baseUrl, sessionManager }));
  const headers = { authorization: `Bearer ${rig.keys.viewer}` };
  expect((await signalling.getRobot({}, { headers })).manifest.id).toBe("rover");
  expect(await upgradeStatus(baseUrl + JOIN, { ca })).toBe(101);

  const elsewhere = { headers: { host: "hub.example.com" } };
  expect((await send(`${rig.url}/a?b`, elsewhere)).headers.location).toBe("https://hub.example.com/a?b");
  expect((await send(rig.url + JOIN, { ...elsewhere, method: "POST" })).text).toContain("use https://");
  expect(await upgradeStatus(rig.url + JOIN, elsewhere)).toBe(403);
});

test("a robot joins a hub that has a certificate from --tls-cert, and pins the hub's own authority", async () => {
  const [hub, state] = [await startTestHub(certificate(tempFolder(), "given")), tempFolder()];
  const { url, code } = await invite(hub.state, "rover");
  const [secret, fingerprint] = code.split(".");
  await joinHub(state, url, { secret, fingerprint });
  expect(readJoinedHub(state, "rover").authority).toBe(hub.authority);
  expect((await send(`${hub.url}/authority.crt`)).status).toBe(404);
});

test("a renewed certificate serves without a restart, and a broken one is passed over", async () => {
  const folder = tempFolder();
  const files = certificate(folder, "first");
  const { url } = await startTestHub(files);
  const served = async () => {
    const socket = connectTls({ host: "127.0.0.1", port: new URL(url).port, rejectUnauthorized: false });
    await once(socket, "secureConnect");
    const { subject } = socket.getPeerCertificate();
    socket.destroy();
    return subject.CN;
  };
  writeFileSync(files.tlsKey, "half written");
  expect(await served()).toBe("first");
  await expect(startTestHub(files)).rejects.toThrow("are no PEM certificate and its key");
  certificate(folder, "second");
  await eventually(async () => expect(await served()).toBe("second"));
});

test("a gRPC client whose connection drops loses its calls", async () => {
  const rig = await startRig();
  const sessionManager = new Http2SessionManager(rig.url);
  const signalling = createClient(
    SignallingService,
    createGrpcTransport({ baseUrl: rig.url, sessionManager }),
  );
  const call = gather(signalling.join({}, { headers: { authorization: `Bearer ${rig.keys.viewer}` } }));
  await eventually(() => expect(call.messages).not.toEqual([]));
  shortenWaits("services/router/access/admissions.ts", 5000);
  sessionManager.abort();
  await eventually(() => expect(rig.robot.audience.get()).toEqual([]));
});

test("a socket that sends no call is closed with the reason, and the hub goes on", async () => {
  const { url } = await startTestHub();
  for (const frame of ["not JSON", '{"headers":[["a\\nb","c"]]}', '{"headers":7}']) {
    const socket = new WebSocket(url.replace("http", "ws") + JOIN);
    await once(socket, "open");
    socket.send(frame);
    expect((await once(socket, "close"))[0]).toBe(1002);
  }
  expect((await send(`${url}/readyz`)).status).toBe(200);
});

test("metrics count each robot's bytes, on the private port alone", async () => {
  const privatePort = await getPort();
  const rig = await startRig({}, { privatePort });
  const metric = async (name) => {
    const lines = (await send(`http://127.0.0.1:${privatePort}/metrics`)).text.split("\n");
    return Number(lines.find((line) => line.startsWith(`${name} `))?.slice(name.length));
  };
  const headers = { "content-type": "application/json", authorization: `Bearer ${rig.keys.viewer}` };
  const answer = await send(`${rig.url}/reins.v1.SignallingService/GetRobot`, {
    method: "POST",
    headers,
    body: "{}",
  });
  expect(answer.headers["reins-call-id"]).toMatch(/^[\w-]{12}$/);
  expect(await metric('reins_robot_bytes_total{robot="rover",side="viewers",direction="out"}')).toBe(
    answer.text.length,
  );
  expect(await metric('reins_robot_bytes_total{robot="rover",side="robot",direction="in"}')).toBeGreaterThan(
    0,
  );
  expect(
    await metric('reins_calls_total{port="public",method="reins.v1.SignallingService/GetRobot",code="ok"}'),
  ).toBe(1);
  expect(await metric("reins_robots_online")).toBe(1);
  expect((await send(`${rig.url}/metrics`)).status).toBe(404);

  await rig.robot.close();
  await eventually(async () =>
    expect((await send(`http://127.0.0.1:${privatePort}/metrics`)).text).not.toContain('robot="rover"'),
  );
});

test("each call on one /rpc socket adds its own bytes to the robot's count, and no more", async () => {
  const privatePort = await getPort();
  const rig = await startRig({}, { privatePort });
  const headers = { authorization: `Bearer ${rig.keys.viewer}` };
  const socket = new WebSocket(`${rig.url.replace("http", "ws")}/rpc`, { headers });
  defer(() => socket.terminate());
  await once(socket, "open");
  const line = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "hello" });
  for (let calls = 0; calls < 3; calls++) {
    socket.send(line);
    await once(socket, "message");
  }
  expect((await send(`http://127.0.0.1:${privatePort}/metrics`)).text.split("\n")).toContain(
    `reins_robot_bytes_total{robot="rover",side="viewers",direction="in"} ${3 * line.length}`,
  );
});

test("a call that offers to switch to HTTP/2, as Java's client does, is answered over HTTP/1.1", async () => {
  const { url, keys } = await startTestHub({ keys: { ops: { role: "viewer" } } });
  const offer = { connection: "Upgrade, HTTP2-Settings", upgrade: "h2c", "http2-settings": "" };
  const { status, text } = await send(`${url}/reins.v1.AuthService/Authenticate`, {
    method: "POST",
    headers: { ...offer, "content-type": "application/json" },
    body: JSON.stringify({ key: keys.ops }),
  });
  expect(status).toBe(200);
  expect(JSON.parse(text).authenticated).toBe(true);
});
