import { useEffect, useEffectEvent, useState } from "react";
import { useErrorBoundary } from "react-error-boundary";
import type { Frame } from "../../sdk/index.ts";
import { explain } from "./format.ts";
import { useRobot } from "./hooks.ts";

/** Subscribes while the component is shown. A failure, the listener's too, goes to the panel's guard. */
export function useFrames<T>(channel: string | undefined, listener: (frame: Frame<T>) => void): void {
  const { channels } = useRobot();
  const { showBoundary } = useErrorBoundary();
  const onFrame = useEffectEvent((frame: Frame<T>) => {
    try {
      listener(frame);
    } catch (error) {
      showBoundary(error);
    }
  });
  useEffect(() => (channel ? channels.subscribe<T>(channel, onFrame) : undefined), [channels, channel]);
}

/** The newest frame, at most a few times a second: for text, which nobody reads faster. */
export function useLatest<T>(channel: string | undefined): Frame<T> | undefined {
  const INTERVAL_MS = 200;
  const { channels } = useRobot();
  const [frame, setFrame] = useState<Frame<T>>();
  useEffect(() => {
    if (!channel) return undefined;
    let newest: Frame<T>;
    let shownMs = Number.NEGATIVE_INFINITY;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const show = (): void => {
      timer = undefined;
      shownMs = performance.now();
      setFrame(newest);
    };
    const leave = channels.subscribe<T>(channel, (next) => {
      newest = next;
      timer ??= setTimeout(show, shownMs + INTERVAL_MS - performance.now());
    });
    return () => {
      leave();
      clearTimeout(timer);
    };
  }, [channels, channel]);
  return frame?.channel === channel ? frame : undefined;
}

export type Outcome =
  { state: "sending" } | { state: "done"; result: unknown } | { state: "failed"; reason: string };

/** `publish` resolves with whether the robot took the value. */
export function usePublish(): [
  Outcome | undefined,
  publish: (channel: string, value: unknown) => Promise<boolean>,
] {
  const { channels } = useRobot();
  const [outcome, setOutcome] = useState<Outcome>();
  const publish = async (channel: string, value: unknown): Promise<boolean> => {
    const sending: Outcome = { state: "sending" };
    setOutcome(sending);
    const settled = await channels.publish(channel, value).then(
      (result): Outcome => ({ state: "done", result }),
      (error: unknown): Outcome => ({ state: "failed", reason: explain(error) }),
    );
    setOutcome((current) => (current === sending ? settled : current));
    return settled.state === "done";
  };
  return [outcome, publish];
}
