/** Gives each of jest's workers a network namespace, so that files can run side by side without sharing multicast. */
import { join } from "node:path";

export default function isolateWorkers() {
  // A container engine needs the machine's own network and folders.
  if (process.env.REINS_TEST_ENGINE) return;
  // Jest has no option for its workers' program. It forks this one.
  process.execPath = join(import.meta.dirname, "isolated-node.sh");
}
