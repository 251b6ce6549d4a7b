/** What ./reins runs before any command. With --tests it also gets the tests' tools, all at once. */
import { updateCheckout } from "./checkout.ts";

const work: Promise<unknown>[] = [updateCheckout()];
if (process.argv.includes("--tests")) work.push(...(await import("./test-tools.ts")).installTestTools());

// A failure does not interrupt the others: a half-run package manager is worse than the wait.
for (const result of await Promise.allSettled(work)) {
  if (result.status === "fulfilled") continue;
  process.stderr.write(`reins: ${result.reason.message}\n`);
  process.exitCode = 1;
}
