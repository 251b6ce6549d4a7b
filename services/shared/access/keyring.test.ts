import { readFileSync, writeFileSync } from "node:fs";
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { tempFolder, testSignal } from "../../../test/support/cleanup.ts";
import { createLog } from "../../../util/log.ts";
import { addKey, authFilePath, hashKey } from "./auth-file.ts";
import { Keyring } from "./keyring.ts";

function open() {
  const state = tempFolder();
  const path = authFilePath(state);
  const key = addKey(path, { name: "ops", role: "admin" });
  const keyring = new Keyring(state, createLog("test"), testSignal());
  const save = (text) => {
    writeFileSync(path, text);
    keyring.find("an unknown key makes it look at the file");
  };
  return { key, keyring, save, text: readFileSync(path, "utf8"), session: keyring.find(key) };
}

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test("a file caught empty in the middle of a save ends no session", () => {
  const { keyring, save, text, session } = open();
  const seen = [];
  keyring.ids.subscribe((ids) => seen.push(ids.size));
  save("");
  save(text);
  jest.advanceTimersByTime(1000);
  expect(seen).not.toContain(0);
  expect(keyring.backs(session)).toBe(true);
});

test("a large file is read on another thread, and catching up waits for its newest text", async () => {
  const { key, keyring, save, text } = open();
  const withKey = (name) =>
    `${text}  ${name}: { role: viewer, sha256: ${hashKey(name)} }\n#${"-".repeat(5000)}\n`;
  const known = () => [key, "first", "second"].map((each) => keyring.find(each)?.name);
  save(withKey("first"));
  save(withKey("second"));
  expect(known()).toEqual(["ops", undefined, undefined]);
  await keyring.catchUp();
  expect(keyring.find("second").name).toBe("second");
  jest.advanceTimersByTime(1000);
  expect(known()).toEqual(["ops", undefined, "second"]);

  save(withKey("[broken"));
  await keyring.catchUp();
  jest.advanceTimersByTime(1000);
  expect(known()).toEqual(["ops", undefined, "second"]);
  await expect(keyring.readFile()).rejects.toThrow("auth.yaml");
});

test("a file that stays empty ends them all", () => {
  const { keyring, save, session, key } = open();
  save("");
  jest.advanceTimersByTime(250);
  expect([keyring.backs(session), keyring.find(key)]).toEqual([false, undefined]);
});

test("lowering a key's role ends the sessions that had the higher one", () => {
  const { keyring, save, text, session, key } = open();
  save(text.replace("admin", "viewer"));
  jest.advanceTimersByTime(250);
  expect([keyring.backs(session), keyring.backs(keyring.find(key))]).toEqual([false, true]);
});

test("a session ends at its expiry", () => {
  const { keyring, session } = open();
  const brief = { ...session, expireTime: { seconds: BigInt(Math.ceil(Date.now() / 1000) + 60), nanos: 0 } };
  expect(keyring.backs(brief)).toBe(true);
  jest.advanceTimersByTime(61_000);
  expect(keyring.backs(brief)).toBe(false);
});

test("a key with no limits has the id that earlier versions gave it, so its sessions outlive an upgrade", () => {
  const { key, session } = open();
  const earlier = hashKey(JSON.stringify(["ops", "admin", null, null, hashKey(key)])).slice(0, 24);
  expect(session.origin.value).toBe(earlier);
});

test.each(["max_speed: 0.2", "expires: 2100-01-01T00:00:00Z"])("adding %s ends a key's sessions", (limit) => {
  const { keyring, save, text, session } = open();
  save(text.replace("role: admin", `role: admin\n    ${limit}`));
  jest.advanceTimersByTime(250);
  expect(keyring.backs(session)).toBe(false);
});

test("a key leaves the ids at its expiry, as a removed one does", () => {
  const { keyring, save, text, key } = open();
  save(
    text.replace("role: admin", `role: admin\n    expires: ${new Date(Date.now() + 60_000).toISOString()}`),
  );
  jest.advanceTimersByTime(59_000);
  expect([keyring.ids.get().size, keyring.backs(keyring.find(key))]).toEqual([1, true]);
  jest.advanceTimersByTime(2000);
  expect([keyring.ids.get().size, keyring.backs(keyring.find(key))]).toEqual([0, false]);
});
