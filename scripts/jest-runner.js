/**
 * Gives each file a process of its own, which native modules need, but for the unit tests: starting a process takes
 * longer than most of them do.
 */
import { relative } from "node:path";
import TestRunner from "jest-runner";

const NEEDS_OWN_PROCESS = /^(test|cli)\//;
/** A process that is shared keeps every file's modules. */
const SHARED_HEAP_BYTES = 2 ** 30;

export default class Runner extends TestRunner {
  async runTests(tests, watcher, options) {
    const { true: alone, false: together } = Object.groupBy(tests, ({ path }) =>
      NEEDS_OWN_PROCESS.test(relative(this._globalConfig.rootDir, path)),
    );
    if (alone) await super.runTests(alone, watcher, options);
    this._globalConfig = { ...this._globalConfig, workerIdleMemoryLimit: SHARED_HEAP_BYTES };
    if (together) await super.runTests(together, watcher, options);
  }
}
