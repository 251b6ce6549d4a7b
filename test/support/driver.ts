import { HEARTBEAT_MS } from "../../protocol/drive/protocol.ts";
import { callBidiStream } from "../../protocol/rpc/call-stream.ts";
import { Value } from "../../util/async/value.ts";
import { eventually } from "./eventually.ts";
import { owned } from "./process.ts";

/** Limits so wide that a loaded machine trips none of them. Timing is tested on the safety core's own clock. */
export const PATIENT = { watchdogMs: 3000, maxAgeMs: 10_000, fullSpeedDelayMs: 60_000 };

/** A Drive call with nothing between the test and the wire. `heard` has the newest message of each kind. */
export function openDrive(teleop, acquire = {}) {
  const life = new AbortController();
  const twist = new Value(undefined);
  const heard = {};
  let stream;
  let sequence = 0;
  const send = (kind, value = {}) => stream.send({ message: { case: kind, value } });
  const command = (action, fields = {}) => {
    const { generation, epoch, clockMs: echoMs } = heard.beacon;
    return { generation, epoch, echoMs, sequence: ++sequence, action, ...fields };
  };
  const closed = callBidiStream(teleop.drive, { signal: life.signal }, (opened) => {
    stream = opened;
    send("acquire", { blind: true, ...acquire });
    return ({ message }) => {
      heard[message.case] = message.value;
      if (message.case !== "beacon" || !twist.get()) return;
      send("command", command({ case: "twist", value: message.value.needsNeutral ? {} : twist.get() }));
    };
  }).catch((error) => error);
  const heartbeat = setInterval(() => send("heartbeat"), HEARTBEAT_MS);
  const driver = {
    heard,
    send,
    command,
    /** Resolves with the call's error, if it had one. */
    closed,
    hear: (kind) => eventually(() => heard[kind] ?? Promise.reject(new Error(`no ${kind} came`))),
    /** Answers every beacon with this twist, or with a neutral one when the robot asks for that. */
    hold: twist.set,
    stopHeartbeats: () => clearInterval(heartbeat),
  };
  return owned(driver, () => {
    clearInterval(heartbeat);
    life.abort();
  });
}
