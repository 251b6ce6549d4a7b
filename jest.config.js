/** Under it, "reins" and "reins/web" are the sources, for the tests and for the programs that they start. */
const SOURCE = "reins-source";
process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --conditions=${SOURCE}`;

export default {
  testMatch: ["**/*.test.ts"],
  modulePathIgnorePatterns: ["<rootDir>/dist/"],
  extensionsToTreatAsEsm: [".ts", ".tsx"],
  transform: { "\\.tsx?$": ["@swc/jest", { jsc: { target: "esnext" } }] },
  testEnvironmentOptions: { customExportConditions: [SOURCE, "node", "node-addons"] },
  setupFiles: ["<rootDir>/test/support/jest-setup.ts"],
  reporters: ["default", "<rootDir>/scripts/count-reporter.js"],
  testTimeout: 60_000,
  // One file at a time, since they encode video and share multicast. A limit that every worker passes gives each file
  // a process of its own, which native modules need.
  maxWorkers: 1,
  workerIdleMemoryLimit: "1MB",
};
