import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { startReceiver } from "../../../test/help/receiver.ts";
import { tempFolder, testSignal } from "../../../test/support/cleanup.ts";
import { helpSettings } from "../../shared/help-settings.ts";
import { localStore } from "../../shared/store/local-store.ts";
import { HelpStore } from "./help-store.ts";
import { queueDeliveries, WebhookSender } from "./webhook.ts";

/** Two replicas' senders on one store, and a clock that the test moves. */
async function startSenders(url?) {
  const receiver = await startReceiver();
  const clock = { ms: Date.now() };
  const logged = [];
  const keep = (...line) => logged.push(JSON.stringify(line));
  const [log, now, signal] = [{ warn: keep, error: keep }, () => clock.ms, testSignal()];
  const shared = localStore(tempFolder(), log, signal);
  const { webhook: target } = helpSettings(undefined, {
    ...receiver.env,
    ...(url && { REINS_WEBHOOK_URL: url }),
  });
  const replicas = [0, 1].map(() => {
    const store = new HelpStore({ store: shared, now, beforeWrite: queueDeliveries, onEvent() {} });
    return { store, sender: new WebhookSender({ target, store, now, log, signal }) };
  });
  const { store } = replicas[0];
  const after = async (seconds) => {
    clock.ms += seconds * 1000;
    await Promise.all(replicas.map(({ store, sender }) => store.refresh().then(() => sender.sendDue())));
    await store.refresh();
    return receiver.attempts.length;
  };
  const ask = (reason) => store.update("rover", (draft) => draft.add("asked", reason));
  return { receiver, store, logged, after, ask };
}

test("two replicas send a message once, and the reference library accepts its signature", async () => {
  const { receiver, after, ask } = await startSenders();
  await ask('stuck "here" ü');
  expect([await after(0), await after(60)]).toEqual([1, 1]);
  expect(receiver.messages()).toEqual([
    {
      type: "help.opened",
      timestamp: expect.stringMatching(/Z$/),
      data: expect.objectContaining({ robot: "rover", cause: "HELP_CAUSE_ASKED", reason: 'stuck "here" ü' }),
    },
  ]);
});

test("a failure is tried again, later each time, under the same id", async () => {
  const { receiver, after, ask } = await startSenders();
  receiver.answers.push([500], [307, { location: "/elsewhere" }], [429, { "retry-after": "150" }]);
  await ask("stuck");
  const counts = [];
  for (const seconds of [0, 4, 1, 29, 1, 149, 1, 100_000]) counts.push(await after(seconds));
  expect(counts).toEqual([1, 1, 2, 2, 3, 3, 4, 4]);
  expect(new Set(receiver.attempts.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
  expect(receiver.messages()).toHaveLength(4);
});

test("a receiver that is down costs a bounded outbox, which is given up, and its address is never logged", async () => {
  const gone = await startReceiver();
  await gone.close();
  const { store, logged, after, ask } = await startSenders(gone.env.REINS_WEBHOOK_URL);
  await ask("stuck");
  for (let day = 0; day < 10; day++) await after(86_400);
  expect(store.get("rover").outbox).toHaveLength(1);
  await after(86_400);
  expect(store.get("rover").outbox).toEqual([]);
  expect(logged.at(-1)).toMatch(/ECONNREFUSED.*dropped/);
  expect(logged.join()).not.toMatch(/token|whsec/);
  await store.update("rover", (draft) => {
    for (let count = 0; count < 40; count++) draft.add("asked", `${count}`);
  });
  expect(store.get("rover").outbox.map(({ body }) => JSON.parse(body).data.reason)).toEqual(
    Array.from({ length: 32 }, (_, at) => `${at + 8}`),
  );
});

test("the secret may come from a file, and wrong settings are refused without being repeated", () => {
  const file = join(tempFolder(), "secret");
  writeFileSync(file, `whsec_${Buffer.alloc(32, 7).toString("base64")}\n`);
  const settings = (url, env) => () => helpSettings(undefined, { REINS_WEBHOOK_URL: url, ...env });
  expect(settings("http://localhost/", { REINS_WEBHOOK_SECRET_FILE: file })().webhook.key).toEqual(
    Buffer.alloc(32, 7),
  );
  for (const [attempt, cause] of [
    [settings("localhost/hunter2"), /must start with http/],
    [settings("http://me:hunter2@localhost/"), /cannot hold a user/],
    [settings("http://localhost/hunter2"), /needs REINS_WEBHOOK_SECRET/],
    [settings("http://localhost/", { REINS_WEBHOOK_SECRET: "whsec_hunter2" }), /24 to 64 bytes/],
  ]) {
    expect(attempt).toThrow(cause);
    expect(attempt).not.toThrow(/hunter2/);
  }
});
