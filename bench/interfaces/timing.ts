import { output } from "../../test/support/process.ts";

/** The baseline of whatever starts a process. It carries no bytes, and rejects if it fails. */
export const runEmptyProgram = async () => void (await output([process.execPath, "-e", ""]));

/**
 * Times one call. A call is a function that gives the answer, or `{ before, call, after }`, of which only `call` is
 * timed. This function also runs in the page, so it refers to nothing outside itself.
 */
export async function timeCall(steps, argument) {
  const { before, call, after } = typeof steps === "function" ? { call: steps } : steps;
  await before?.();
  const fromMs = performance.now();
  const answer = await call(argument);
  const ms = performance.now() - fromMs;
  await after?.();
  return { ms, answer };
}

/** An interface whose calls run in this process. */
export function inThisProcess(calls) {
  return { features: Object.keys(calls), time: (feature, argument) => timeCall(calls[feature], argument) };
}

/** An interface whose calls run in a process that prints their names, and then answers one order a line. */
export async function inProcess(run) {
  const features = await run.until(() => JSON.parse(run.lines[0]));
  async function time(feature, argument) {
    const seen = run.lines.length;
    run.stdin.write(`${JSON.stringify([feature, argument])}\n`);
    return run.until(() => JSON.parse(run.lines[seen]));
  }
  return { features, time };
}
