export default {
  testMatch: ["**/*.test.ts"],
  modulePathIgnorePatterns: ["<rootDir>/dist/"],
  extensionsToTreatAsEsm: [".ts", ".tsx"],
  transform: { "\\.tsx?$": ["@swc/jest", { jsc: { target: "esnext" } }] },
  setupFiles: ["<rootDir>/test/support/jest-setup.ts"],
  testTimeout: 60_000,
};
