/** `npm run mutate`: changes the safety core in hundreds of small ways, and fails if its tests miss one. */
import { tmpdir } from "node:os";
import { join } from "node:path";

export default {
  mutate: [
    "robot/safety/**/*.ts",
    "protocol/drive/{twist,picture-age,arc,footprint,streams}.ts",
    "!**/*.test.ts",
  ],
  ignorePatterns: [
    "**",
    "!package.json",
    "!robot/safety/**",
    "!protocol/drive/**",
    "!test/support/safety-core.ts",
  ],
  testRunner: "jest",
  testRunnerNodeArgs: ["--experimental-vm-modules", "--no-warnings"],
  jest: {
    config: {
      testMatch: ["**/robot/safety/**/*.test.ts", "**/protocol/drive/*.test.ts"],
      extensionsToTreatAsEsm: [".ts"],
      transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "esnext" } }] },
    },
  },
  concurrency: 1,
  reporters: ["progress", "clear-text"],
  clearTextReporter: { reportTests: false, logTests: false },
  thresholds: { high: 100, low: 100, break: 100 },
  tempDirName: join(tmpdir(), "reins-mutate"),
};
