/** The rest after a redraw, as a multiple of the time that its frame kept the page busy. */
const REST_FACTOR = 4;
/** However slow the page, a panel is drawn about four times a second. */
const MAX_REST_MS = 200;

/**
 * Wraps a redraw that data asks for. The first call runs at once, and those during the rest that follows become one, at
 * its end. A quick page hardly rests. A slow one draws less often, and so keeps time for its drive commands.
 */
export function paced(redraw: () => void): () => void {
  let state: "idle" | "resting" | "due" = "idle";
  const wake = (): void => {
    const wasDue = state === "due";
    state = "idle";
    if (wasDue) request();
  };
  const request = (): void => {
    if (state !== "idle") {
      state = "due";
      return;
    }
    state = "resting";
    requestAnimationFrame(() => {
      const startMs = performance.now();
      // This timer runs once the frame, and the tasks that queued behind it, are done.
      setTimeout(() => setTimeout(wake, Math.min(MAX_REST_MS, REST_FACTOR * (performance.now() - startMs))));
    });
    redraw();
  };
  return request;
}
