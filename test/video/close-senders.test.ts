import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { output } from "../support/process.ts";

test("senders that close beside open ones neither crash the process nor keep it alive", async () => {
  // glibc overwrites freed memory, so that a use of it shows.
  const env = { ...process.env, MALLOC_PERTURB_: "165" };
  const printed = await output(
    [process.execPath, "--expose-gc", join(import.meta.dirname, "close-senders.ts")],
    { env },
  );
  expect(printed).toBe("the hub has gone\n".repeat(20));
});
