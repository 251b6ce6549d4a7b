/** Under it, "reins" and "reins/web" are the sources, for the tests and for the programs that they start. */
const SOURCE = "reins-source";
process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --conditions=${SOURCE}`;

export default {
  testMatch: ["**/*.test.ts"],
  modulePathIgnorePatterns: ["<rootDir>/dist/"],
  extensionsToTreatAsEsm: [".ts", ".tsx"],
  transform: { "\\.tsx?$": ["@swc/jest", { jsc: { target: "esnext" } }] },
  testEnvironment: "<rootDir>/scripts/jest-environment.js",
  testEnvironmentOptions: { customExportConditions: [SOURCE, "node", "node-addons"] },
  setupFiles: ["<rootDir>/test/support/jest-setup.ts"],
  reporters: ["default", "<rootDir>/scripts/count-reporter.js"],
  testTimeout: 60_000,
  globalSetup: "<rootDir>/scripts/isolate-workers.js",
  // Most files wait more than they compute, but more than two that encode video would starve a small machine.
  maxWorkers: 2,
  runner: "<rootDir>/scripts/jest-runner.js",
  testSequencer: "<rootDir>/scripts/jest-sequencer.js",
  // A limit that every worker passes gives each file a process of its own. The runner lifts it for the unit tests.
  workerIdleMemoryLimit: "1MB",
  // The last file's process is replaced too, and one that is still starting would be reported as failing to exit.
  workerGracefulExitTimeout: 5000,
};
