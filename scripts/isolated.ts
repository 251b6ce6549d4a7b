/** Runs a command with the tests' tools, in a network namespace of its own. */
import { join } from "node:path";
import { testEnvironment } from "./setup/test-tools.ts";

/** This process becomes the command, so signals and the exit code need no passing on. */
export async function becomeIsolated(command: string[]): Promise<void> {
  const env = { ...process.env, ...(await testEnvironment()) };
  process.execve?.("/bin/sh", ["sh", join(import.meta.dirname, "isolate.sh"), ...command], env);
}

if (import.meta.main) await becomeIsolated(process.argv.slice(2));
