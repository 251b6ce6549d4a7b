/** Gets LiveKit Portal, whose wheels are for Python 3.12 alone. It runs before the benchmark, which has no network. */
import { join } from "node:path";
import { keepFresh } from "../../scripts/setup/fresh.ts";
import { installCondaPackages } from "../../scripts/setup/test-tools.ts";
import { cacheFolder } from "../../util/install/cache.ts";
import { runProgram } from "../../util/install/programs.ts";

const FOLDER = cacheFolder("bench-portal");
export const PORTAL = "livekit-portal==0.2.8";
export const PORTAL_PYTHON = join(FOLDER, "bin", "python");

if (import.meta.main) {
  await installCondaPackages(FOLDER, { python: "python=3.12", pip: "pip" });
  await keepFresh({
    doing: `installing ${PORTAL}`,
    stamp: join(FOLDER, ".portal-stamp"),
    fingerprint: PORTAL,
    run: () => runProgram([PORTAL_PYTHON, "-m", "pip", "install", PORTAL]),
  });
}
