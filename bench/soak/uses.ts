/** What the soak does again and again. Each use has new names, as new people and robots would, and fails unless it worked. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { WebSocket } from "ws";
import { Role } from "../../protocol/gen/reins/v1/permit_pb.ts";
import { bridge, rx } from "../../robot/index.ts";
import { seeVideo } from "../../test/support/browser.ts";
import { eventually } from "../../test/support/eventually.ts";
import { connect, signIn } from "../../web/sdk/index.ts";

const log = pino({ level: "silent" });

const firstFrame = (robot, name) =>
  new Promise((resolve, onError) => robot.channels.subscribe(name, resolve, { onError }));

const closing = (stack, robot) => stack.adopt(robot, () => robot.close());

async function visit({ url, pin, round, stack }) {
  const robot = closing(stack, await connect({ url, pin, robot: "sim", name: `visitor ${round}` }));
  await Promise.all(["color_image", "odom", "scan", "global_costmap"].map((name) => firstFrame(robot, name)));
  await robot.channels.publish("cancel_goal", true);
}

async function drive({ url, keys, stack }) {
  const hub = await signIn({ url, key: keys.driver });
  const { drive } = closing(stack, await hub.open("sim"));
  await drive.take({ blind: true });
  await drive.move({ wz: 0.5 }, 100);
  assert.equal((await drive.stop()).state, "confirmed");
  drive.release();
  await hub.endSession();
}

/** It also makes an incident. */
async function emergencyStop({ admin, stack }) {
  const { drive } = closing(stack, await admin.open("sim"));
  assert.equal((await drive.emergencyStop()).state, "confirmed");
  await drive.reset();
  assert.ok((await admin.incidents("sim").list()).incidents.length > 0);
}

async function guest({ url, admin, round, stack }) {
  const name = `guest-${round}`;
  const { secret: key } = await admin.admin.createKey({ name, role: Role.VIEWER, robots: ["sim"] });
  await firstFrame(closing(stack, await connect({ url, key })), "odom");
  await admin.admin.removeKey(name);
  await assert.rejects(signIn({ url, key }), { name: "SignInError" });
}

/** A robot joins, is watched, gets help and goes for good. */
async function passingRobot({ url, admin, folder, round, stack }) {
  const [id, state] = [`passing-${round}`, join(folder, "passing")];
  const { secret: key } = await admin.admin.createKey({ name: id, role: Role.ROBOT, robots: [id] });
  const channels = { note: rx({ resendOnSubscribe: true }) };
  const robot = closing(stack, await bridge({ id, state, hubs: [{ url, key }], channels, log, drive() {} }));
  robot.channels.note.send({ round });
  await firstFrame(closing(stack, await admin.open(id)), "note");
  const { outcome } = robot.help.ask("Stuck");
  const request = await eventually(
    async () => (await admin.help.list()).find(({ robot }) => robot === id) ?? assert.fail("no request came"),
  );
  await admin.help.claim(request);
  await admin.help.resolve(request);
  await outcome;
  await robot.close();
  await admin.admin.removeKey(id);
  await eventually(() => admin.fleet.forget(id));
  rmSync(state, { recursive: true });
}

async function jsonRpc({ url, keys, stack }) {
  const headers = { authorization: `Bearer ${keys.driver}` };
  const socket = closing(stack, new WebSocket(`${url.replace("http", "ws")}/rpc?robot=sim`, { headers }));
  await once(socket, "open");
  for (const method of ["robot.health", "get_frame"]) {
    socket.send(JSON.stringify({ jsonrpc: "2.0", id: 1, method }));
    const [answer] = await once(socket, "message");
    assert.ok(JSON.parse(answer).result, `${answer}`);
  }
}

async function mcp({ url, keys }) {
  const params = { name: "read_channel", arguments: { robot: "sim", channel: "odom" } };
  const answer = await fetch(`${url}/mcp`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${keys.driver}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
  });
  assert.match(await answer.text(), /yaw/);
}

async function episode({ admin, stack }) {
  const { episodes } = closing(stack, await admin.open("arm"));
  await episodes.start("wave");
  await episodes.discard();
}

async function lists({ admin }) {
  const { entries } = await admin.admin.audit();
  assert.ok(entries.length > 0 && (await admin.sessions()).length > 0 && (await admin.robots()).length > 0);
}

async function pageLoad(page, address, stack) {
  stack.defer(() => page.goto("about:blank"));
  await page.goto(address);
  await seeVideo(page);
}

const watchedRobotPage = ({ url, pages, stack }) => pageLoad(pages.visitor, `${url}/#robot=sim`, stack);

/** Nobody else watches the arm, so its encoder and its track start and end each time. */
const idleRobotPage = ({ url, pages, stack }) => pageLoad(pages.operator, `${url}/#robot=arm`, stack);

/** With how many rounds apart each is made. */
export const USES = {
  "A visit by PIN": [visit, 1],
  "Take control, move and stop": [drive, 1],
  "A guest's key, made and removed": [guest, 1],
  "A robot that joins, gets help and goes": [passingRobot, 1],
  "JSON-RPC, with a snapshot": [jsonRpc, 1],
  MCP: [mcp, 1],
  "The admin's lists": [lists, 1],
  "An emergency stop": [emergencyStop, 5],
  "An episode": [episode, 5],
  "A page's first picture": [watchedRobotPage, 5],
  "The same, of an idle robot": [idleRobotPage, 5],
};
