import { Code } from "@connectrpc/connect";
import { describe, expect, test } from "@jest/globals";
import { tempFolder, testSignal } from "../../../test/support/cleanup.ts";
import { eventually } from "../../../test/support/eventually.ts";
import { startValkey } from "../../../test/support/valkey.ts";
import { createLog } from "../../../util/log.ts";
import { localStore } from "./local-store.ts";
import { valkeyStore } from "./valkey-store.ts";

async function local() {
  const folder = tempFolder();
  const restart = async () => localStore(folder, createLog("test"), testSignal()).durable("t");
  return { table: await restart(), restart };
}

async function valkey() {
  const server = await startValkey();
  const table = (await valkeyStore(server.url, createLog("test"), testSignal())).durable("t");
  const restart = async () => {
    await server.kill();
    await expect(table.all()).rejects.toMatchObject({ code: Code.Unavailable });
    await server.start();
    await eventually(() => table.all());
    return table;
  };
  return { table, restart };
}

describe.each([
  ["the state folder", local],
  ["Valkey", valkey],
])("a table in %s", (_where, open) => {
  test("keeps its entries over a restart, each until its own time is up", async () => {
    const { table, restart } = await open();
    await table.put("../a b", "long", 600_000);
    await table.put("brief", "gone", 1);
    const again = await restart();
    await eventually(async () => expect([...(await again.all())]).toEqual([["../a b", "long"]]));
    expect(await again.get("brief")).toBeUndefined();
  });

  test("lets exactly one of several callers change an entry", async () => {
    const { table, restart } = await open();
    const race = (expected) =>
      Promise.all(["a", "b", "c"].map((by) => table.swap("rover", expected, `${expected}-${by}`, 600_000)));
    expect(await race(undefined)).toEqual([true, false, false]);
    expect(await race("")).toEqual([false, false, false]);
    expect(await race("undefined-a")).toEqual([true, false, false]);
    expect(await (await restart()).get("rover")).toBe("undefined-a-a");
  });

  test("does not let an earlier owner remove its successor's entry", async () => {
    const { table } = await open();
    await table.put("rover", "successor", 600_000);
    expect(await table.remove("rover", "earlier")).toBe(false);
    expect(await table.get("rover")).toBe("successor");
    const removals = [table.remove("rover", "successor"), table.remove("rover", "successor")];
    expect(await Promise.all(removals)).toEqual([true, false]);
    expect(await table.get("rover")).toBeUndefined();
  });
});
