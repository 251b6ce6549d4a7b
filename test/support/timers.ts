import { jest } from "@jest/globals";
import { Hub } from "../../robot/bridge/link/hub.ts";
import { defer } from "./cleanup.ts";

const SHORT_MS = 50;

/**
 * The waits of `delayMs` that this source file or folder starts in this process are over in a moment. That lasts until the
 * result is called, or the test ends.
 */
export function shortenWaits(file, delayMs) {
  const spies = ["setTimeout", "setInterval"].map((name) => {
    const start = globalThis[name];
    return jest.spyOn(globalThis, name).mockImplementation((action, ms, ...args) => {
      const isChosen = ms === delayMs && new Error().stack.includes(file);
      return start(action, isChosen ? SHORT_MS : ms, ...args);
    });
  });
  const restore = () => {
    for (const spy of spies.splice(0)) spy.mockRestore();
  };
  defer(restore);
  return restore;
}

/** Until the test ends, a bridge in this process waits a moment between its tries to reach a hub. */
export function redialSoon() {
  const spy = jest.spyOn(Hub.prototype, "retryDelayMs").mockReturnValue(SHORT_MS);
  defer(() => spy.mockRestore());
}
