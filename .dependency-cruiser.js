/** The import rules. Tests may import anything. */
const forbid = (name, from, to) => ({ name, severity: "error", from, to });
const RUNTIME = { dependencyTypesNot: ["type-only"] };
const PRODUCT = "^(cli|lib|robot|services|web)/";

export default {
  options: {
    exclude: "\\.test\\.tsx?$",
    doNotFollow: "node_modules",
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["reins-source", "import", "node", "types", "default"],
    },
  },
  forbidden: [
    forbid("no-missing-import", {}, { couldNotResolve: true }),
    forbid(
      "no-cycle",
      { path: PRODUCT },
      { circular: true, viaOnly: { dependencyTypesNot: ["type-only", "dynamic-import"] } },
    ),
    forbid("product-imports-no-tooling", { path: PRODUCT }, { path: "^(bench|examples|scripts|test)/" }),
    forbid("lib-stands-alone", { path: "^lib/" }, { path: "^(cli|robot|services|web)/" }),
    forbid(
      "service-imports-only-lib",
      { path: "^services/([^/]+)/" },
      { path: PRODUCT, pathNot: "^(lib|services/$1)/" },
    ),
    forbid("robot-imports-only-lib", { path: "^robot/" }, { path: "^(cli|services|web)/" }),
    forbid("web-imports-only-lib", { path: "^web/" }, { path: "^(cli|robot|services)/" }),
    forbid(
      "safety-does-no-io",
      { path: "^robot/safety/" },
      { reachable: true, pathNot: "^(robot/safety|lib|node_modules/@bufbuild/protobuf)/" },
    ),
    forbid(
      "sim-uses-the-public-library",
      { path: "^robot/sim/" },
      { path: PRODUCT, pathNot: "^robot/(sim/|index\\.ts)" },
    ),
    forbid(
      "cockpit-uses-the-public-sdk",
      { path: "^web/cockpit/" },
      { path: PRODUCT, pathNot: "^web/(cockpit/|sdk/index\\.ts)" },
    ),
    forbid("sdk-imports-no-cockpit", { path: "^web/sdk/" }, { path: "^web/cockpit/" }),
    forbid("browser-reaches-no-node", { path: "^web/(sdk|cockpit)/" }, { reachable: true, pathNot: "\\." }),
    forbid(
      "package-needs-no-dev-dependency",
      { path: "^(cli|lib|robot|services|web/sdk)/" },
      { ...RUNTIME, dependencyTypes: ["npm-dev", "npm-no-pkg"] },
    ),
  ],
};
