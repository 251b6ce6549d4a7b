import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import getPort from "get-port";
import { defer, tempFolder } from "../../test/support/cleanup.ts";
import { runReins } from "../../test/support/command.ts";
import { startTestHub } from "../../test/support/rig.ts";
import { checkHub } from "./hub.ts";

const lastFinding = async (target) => (await Array.fromAsync(checkHub(target))).at(-1);
const found = (check, status, detail) => ({ check, status, detail: expect.stringMatching(detail) });

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  defer(() => server.close().closeAllConnections());
  return { port: server.address().port, url: `http://127.0.0.1:${server.address().port}` };
}

describe("of a hub, the doctor", () => {
  test("names the port to open when nothing answers", async () => {
    const port = await getPort();
    expect(await lastFinding({ url: `http://127.0.0.1:${port}` })).toEqual(
      found("http", "fail", `open TCP ${port}`),
    );
  });

  test("tells another web server from a hub", async () => {
    const { url } = await serve((_request, response) => response.end("<h1>Welcome</h1>"));
    expect(await lastFinding({ url })).toEqual(found("http", "fail", /not as a hub/));
  });

  test("finds a proxy that passes no WebSocket", async () => {
    const hub = await startTestHub();
    const { url } = await serve((incoming, response) =>
      request(hub.url + incoming.url, (answer) => answer.pipe(response.writeHead(answer.statusCode))).end(),
    );
    expect(await lastFinding({ url })).toEqual(found("websocket", "fail", /Upgrade header/));
    expect(await lastFinding({ url: hub.url })).toEqual(found("media", "warn", /without WebRTC/));
  });

  test("says why it could not test media", async () => {
    const { url, keys } = await startTestHub({ rtc: true, keys: { viewer: { role: "viewer" } } });
    expect(await lastFinding({ url })).toEqual(found("media", "warn", /not tested.*REINS_KEY/));
    expect(await lastFinding({ url, key: "reins_wrong" })).toEqual(found("sign-in", "fail", /key is wrong/));
    expect(await lastFinding({ url, key: keys.viewer })).toEqual(
      found("sign-in", "fail", /no robot is online/),
    );
  });
});

test("of this machine, the doctor finds a taken port and a broken auth file, and fails", async () => {
  const { port } = await serve(() => {});
  const state = tempFolder();
  const doctor = () => runReins(["doctor", "--port", String(port), "--state", state]);
  expect(await doctor()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(`warn +port +TCP ${port} cannot be taken`),
  });
  writeFileSync(join(state, "auth.yaml"), "keys: [");
  expect(await doctor()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/fail +state .*auth\.yaml/),
  });
});

test("reins health fails while a service is absent or not ready, and says why", async () => {
  const health = (port) => runReins(["health", "--private-port", String(port)]);
  const privatePort = await getPort();
  expect(await health(privatePort)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no service answers"),
  });
  const hub = await startTestHub({ privatePort });
  expect(await health(privatePort)).toMatchObject({ code: 0 });
  await hub.drain();
  expect(await health(privatePort)).toMatchObject({ code: 1, stderr: "reins: draining\n" });
});
