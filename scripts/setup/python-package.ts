/** What it takes to run and check the package in python/ from its sources. */
import { globSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cacheFolder } from "../../util/install/cache.ts";
import { runProgram } from "../../util/install/programs.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { hashOf, keepFresh } from "./fresh.ts";

const FOLDER = join(PACKAGE_ROOT, "python");
const REQUIREMENTS = hashOf("python/requirements-dev.txt");
/** Checkouts share the large libraries. Each has a small environment that adds its own sources to them. */
const LIBRARIES = cacheFolder(`test-python-package-${REQUIREMENTS.slice(0, 8)}`);
const ENVIRONMENT = join(FOLDER, ".venv");

/** An interpreter that imports `reins` from this checkout, and has pytest and mypy. */
export const PACKAGE_PYTHON: string = join(ENVIRONMENT, "bin", "python");

const sitePackages = (environment: string): string =>
  globSync(join(environment, "lib", "python*", "site-packages"))[0] as string;

export async function installPythonPackage(): Promise<void> {
  await keepFresh({
    doing: "installing the Python package's libraries",
    stamp: join(LIBRARIES, ".stamp"),
    fingerprint: REQUIREMENTS,
    run: async () => {
      await runProgram(["python3", "-m", "venv", "--clear", LIBRARIES]);
      const requirements = join(FOLDER, "requirements-dev.txt");
      await runProgram([join(LIBRARIES, "bin", "pip"), "install", "--no-compile", "-r", requirements]);
    },
  });
  await keepFresh({
    doing: "generating Python from proto/",
    stamp: join(ENVIRONMENT, ".stamp"),
    fingerprint: `${LIBRARIES} ${FOLDER} ${hashOf("proto/**", "python/generate.py")}`,
    run: async () => {
      const python = join(LIBRARIES, "bin", "python");
      await runProgram([python, "-m", "venv", "--clear", "--without-pip", ENVIRONMENT]);
      const paths = [join(FOLDER, "src"), sitePackages(LIBRARIES)];
      writeFileSync(join(sitePackages(ENVIRONMENT), "reins.pth"), `${paths.join("\n")}\n`);
      const PATH = [join(LIBRARIES, "bin"), process.env.PATH].join(delimiter);
      await runProgram([python, join(FOLDER, "generate.py")], { env: { PATH } });
    },
  });
}
