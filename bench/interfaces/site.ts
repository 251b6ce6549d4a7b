/** A hub with its robots and keys at one size, and the echo that is its baseline. */
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { startReins } from "../../test/support/command.ts";
import { eventually } from "../../test/support/eventually.ts";
import { startProcess } from "../../test/support/process.ts";
import { IncidentState, signIn } from "../../web/sdk/index.ts";
import { writeKeys } from "../hub.ts";
import { ROBOT } from "./features.ts";

export const here = (name) => join(import.meta.dirname, name);

const names = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}${index}`);

export async function startSite(size, parent, stack) {
  const folder = mkdtempSync(join(parent, "site-"));
  const others = names("robot", size.robots - 1);
  const keys = writeKeys(folder, {
    admin: { role: "admin" },
    ...Object.fromEntries(names("guest", size.keys - 1).map((name) => [name, { role: "viewer" }])),
    ...Object.fromEntries([ROBOT, ...others].map((id) => [id, { role: "robot" }])),
  });
  async function start(script, args, env) {
    const run = stack.use(startProcess([process.execPath, here(script), ...args], { env }));
    return Object.assign(run, { first: await run.until(() => JSON.parse(run.lines[0])) });
  }

  const [{ url }, { first: echo }] = await Promise.all([
    startReins(["hub"], { state: folder }).then((hub) => stack.use(hub)),
    start("echo.ts", []),
  ]);
  const crowd = { url, state: folder, keys: Object.fromEntries(others.map((id) => [id, keys[id]])) };
  const [robot] = await Promise.all([
    start("robot.ts", [JSON.stringify({ url, folder, size, echoUrl: echo.http })], {
      REINS_KEY: keys[ROBOT],
    }),
    start("echo.ts", [echo.http, size.picture.width, size.picture.height]),
    others.length > 0 && start("crowd.ts", [], { CROWD: JSON.stringify(crowd) }),
  ]);

  const incidents = (await signIn({ url, key: keys.admin })).incidents(ROBOT);
  const incident = await eventually(async () => {
    const [newest] = (await incidents.list()).incidents;
    if (newest?.state !== IncidentState.KEPT) throw new Error("the help request has made no incident");
    return newest;
  });
  const facts = { url, echo, size, key: keys.admin, incidentId: incident.id };
  return { facts: { ...facts, incidentBytes: Number(incident.bytes) }, folder, robot };
}
