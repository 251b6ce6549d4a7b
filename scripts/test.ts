/** Runs jest. Whatever needs the network is done first, since the tests have none. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../lib/state/package.ts";
import { becomeIsolated } from "./isolated.ts";
import { installPackage } from "./setup/installs.ts";

const jest = ["--experimental-vm-modules", join(PACKAGE_ROOT, "node_modules", "jest", "bin", "jest.js")];
const args = process.argv.slice(2);
process.chdir(PACKAGE_ROOT);

const chosen = execFileSync(process.execPath, [...jest, "--listTests", ...args], { encoding: "utf8" });
if (chosen.includes("/test/deployment/")) await installPackage("tarball");
if (chosen.includes("/test/deployment/package.test.ts")) await installPackage("git");

await becomeIsolated([process.execPath, "--disable-warning=ExperimentalWarning", ...jest, ...args]);
