import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { randomSecret } from "../protocol/access/secrets.ts";
import { authFilePath, hashKey, KEY_PREFIX } from "../services/shared/access/auth-file.ts";
import { REINS, startReins } from "../test/support/command.ts";
import { output } from "../test/support/process.ts";

/** A hub's state folder, with a key for the robot "bench" and one for its drivers. */
export async function prepareHub(folder: string): Promise<{ state: string; robotKey: string; key: string }> {
  const state = mkdtempSync(join(folder, "hub-"));
  const addKey = async (role: string) =>
    (
      await output([...REINS, "key", "add", role, "--role", role, "--robots", "bench", "--state", state])
    ).trim();
  return { state, robotKey: await addKey("robot"), key: await addKey("driver") };
}

/** A hub in a process of its own, which the hosts of `network` reach at `url`, on plain HTTP as the peers are. */
export async function startBenchHub({ stack, folder, network }, flags: string[] = []) {
  const { state, robotKey, key } = await prepareHub(folder);
  const hub = stack.use(await startReins(["hub", "--plain-http", ...flags], { state }));
  return { hub, robotKey, key, url: hub.url.replace("127.0.0.1", network.self.address) };
}

/** Writes an auth file with many keys at once. `entries` and the keys that it returns are by name. */
export function writeKeys(state: string, entries: Record<string, object>): Record<string, string> {
  const secrets = Object.keys(entries).map((name) => [name, KEY_PREFIX + randomSecret()]);
  const keys = Object.fromEntries(
    secrets.map(([name, key]) => [name, { ...entries[name], sha256: hashKey(key) }]),
  );
  writeFileSync(authFilePath(state), stringify({ version: 1, keys }));
  return Object.fromEntries(secrets);
}
