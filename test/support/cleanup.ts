import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeEach } from "@jest/globals";

const ofFile = [];
let ofTest;

async function runAll(actions) {
  await using stack = new AsyncDisposableStack();
  for (const action of actions.splice(0)) stack.defer(action);
}

beforeEach(() => {
  ofTest = [];
});
afterEach(async () => {
  const actions = ofTest ?? [];
  ofTest = undefined;
  await runAll(actions);
});
afterAll(() => runAll(ofFile));

/** Runs after the test, last first. Called from beforeAll, it runs after the file's last test. */
export function defer(action) {
  (ofTest ?? ofFile).push(action);
}

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "reins-"));
  defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** A signal that aborts after the test. */
export function testSignal() {
  const controller = new AbortController();
  defer(() => controller.abort());
  return controller.signal;
}
