import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { addKey, authFilePath } from "../../services/shared/access/auth-file.ts";
import { beginSingleSignOn, Role, signIn } from "../../web/sdk/index.ts";
import { tempFolder } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";

/** Fails any process that loads the OpenID Connect library. */
const WITHOUT_OIDC = `require("node:module").registerHooks({
  resolve(name, context, next) {
    if (name === "openid-client") throw new Error("openid-client was loaded");
    return next(name, context);
  },
});`;

test("a robot's own hub keeps an admin's keys and bans over a restart, and shows the robot's log too", async () => {
  const state = tempFolder();
  const key = addKey(authFilePath(state), { name: "owner", role: "admin", robots: ["rover"] });
  writeFileSync(join(state, "robot.yaml"), "id: rover\nchannels: { health: { from: socket } }\n");
  writeFileSync(join(state, "hook.cjs"), WITHOUT_OIDC);
  const env = { NODE_OPTIONS: `--require ${join(state, "hook.cjs")}` };
  const start = () => startReins(["run", "--no-rtc"], { cwd: state, state, env });

  const first = await start();
  const owner = await signIn({ url: first.url, key });
  const { secret } = await owner.admin.createKey({ name: "guest", role: Role.VIEWER, robots: ["rover"] });
  const guest = await signIn({ url: first.url, key: secret });
  await owner.admin.ban("rover", guest.session.id);
  await guest.stopAll();
  await eventually(async () => {
    const { entries } = await owner.admin.audit({ search: "guest" });
    expect(entries.map(({ event }) => event)).toEqual(["stop", "ban", "sign_in", "key_add"]);
  });
  await first.close();

  await using second = await start();
  const back = await signIn({ url: second.url, key: secret });
  await expect(back.open()).rejects.toThrow("owner has put you off");
  const { entries } = await (await signIn({ url: second.url, key })).admin.audit({ search: "key_add" });
  expect(entries.map(({ facts }) => facts.key)).toEqual(["guest", "owner"]);
  await expect(beginSingleSignOn({ url: second.url, redirectUri: second.url })).rejects.toThrow(
    "this hub has no sign-in provider",
  );
});
