/** The unit tests that need no outside program and no network namespace: `npm run test:quick`. */
import all from "../jest.config.js";

const { workerIdleMemoryLimit: _limit, globalSetup: _setup, runner: _runner, ...shared } = all;

export default {
  ...shared,
  rootDir: "..",
  testMatch: ["<rootDir>/{protocol,robot,services,util,web}/**/*.test.ts", "<rootDir>/test/docs.test.ts"],
  testPathIgnorePatterns: [
    // These need Valkey, or Python with its packages.
    "/services/shared/store/",
    "/protocol/encodings/lcm/",
    "/robot/record/black-box",
    // It runs the build seven times.
    "/protocol/permit/classify",
  ],
};
