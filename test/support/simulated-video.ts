/** A rendition, a link each way and a page, on an injected clock. */

import { withDefaults } from "../../media/video/picture.ts";
import { Rendition } from "../../media/video/rendition.ts";
import { Leg } from "../../protocol/gen/reins/v1/camera_pb.ts";
import { LEAD_REPORT_MS, REPORTED_ARRIVALS } from "../../protocol/video/reports.ts";

const PACKET_BYTES = 1500;
const FRAME_MS = 33.4;
const CAMERA = { width: 1280, height: 720 };

/** A trace, as in bench/video/trace.ts, of a link whose bits per second follow the time. */
export function madeUpTrace(bitrateAt, durationMs = 60_000) {
  const trace = [];
  for (let ms = 0, packets = 0; ms < durationMs; ms++)
    for (packets += bitrateAt(ms) / 8000 / PACKET_BYTES; packets >= 1; packets--) trace.push(ms);
  return [...trace, durationMs];
}

/** Returns what sends bytes into the link's queue, and tells when the last of them leaves it. */
function linkOf(trace) {
  let [chance, room] = [0, PACKET_BYTES];
  const timeOf = () => trace[chance % trace.length] + Math.floor(chance / trace.length) * trace.at(-1);
  return (bytes, nowMs) => {
    for (; timeOf() < nowMs; room = PACKET_BYTES) chance++;
    for (room -= bytes; room < 0; room += PACKET_BYTES) chance++;
    return timeOf();
  };
}

/** A process that gets the processor for half of the time, in turns of up to `mostMs`. Tells when it next runs. */
function scheduleOf(mostMs, random) {
  const pauses = [{ fromMs: 0, toMs: 0 }];
  return (nowMs) => {
    while (mostMs > 0 && pauses.at(-1).toMs < nowMs) {
      const fromMs = pauses.at(-1).toMs + mostMs * random();
      pauses.push({ fromMs, toMs: fromMs + mostMs * random() });
    }
    return Math.max(nowMs, pauses.findLast(({ fromMs }) => fromMs <= nowMs).toMs);
  };
}

/**
 * Returns the picture on the screen ten times a second. `jitterMs` delays three frames in ten, and `pausesMs` starves
 * the robot, the hub or the page of processor time.
 */
export function simulateVideo({
  forward,
  back,
  durationMs,
  delayMs = 20,
  jitterMs = 0,
  reportLoss = 0,
  beforeHub = false,
  sceneBitrate = Infinity,
  pausesMs = {},
}) {
  let seed = 1;
  const random = () => {
    seed = (seed * 1664525 + 1013904223) >>> 0;
    return seed / 2 ** 32;
  };
  const [sendFrame, sendReport] = [linkOf(forward), linkOf(back)];
  const [robotRuns, hubRuns, pageRuns] = ["robot", "hub", "page"].map((name) =>
    scheduleOf(pausesMs[name], random),
  );
  const [frames, reports, samples] = [[], [], []];
  let [nowMs, captureMs, reportedMs, keyframes, width, arrivals, shown] = [0, 0, 0, 0, 0, [], undefined];

  const rendition = new Rendition({ small: false, jpeg: false }, withDefaults({}));
  const send = ({ data, ...frame }) => {
    const arrivalMs =
      sendFrame(1.06 * data.length + 60, hubRuns(nowMs)) +
      delayMs +
      (random() < 0.3 ? jitterMs * random() : 0);
    const shownMs = Math.max(frames.at(-1)?.shownMs ?? 0, pageRuns(arrivalMs + 12 + 16 * random()));
    frames.push({ ...frame, bits: 8 * data.length, arrivalMs, shownMs });
  };
  rendition.carriers.add({
    ready: true,
    send,
    get silent() {
      return beforeHub && nowMs - frames[0]?.captureMs > 700;
    },
  });
  rendition.follow("page");

  const capture = () => {
    const bits = rendition.frameBits(30, nowMs);
    if (bits === 0) return;
    const size = rendition.sizeFor(CAMERA, 30, nowMs);
    const key = rendition.wantsKey(nowMs) || size.width !== width;
    [width, keyframes] = [size.width, keyframes + Number(key)];
    const data = {
      length: Math.round((Math.min(bits, sceneBitrate / 30) / 8) * (key ? 1.7 : 0.8 + 0.3 * random())),
    };
    rendition.send({ ...size, data, key, captureMs: nowMs }, nowMs);
  };
  for (; nowMs < durationMs; nowMs += 2) {
    const running = robotRuns(nowMs) === nowMs;
    if (running && nowMs >= captureMs) {
      while (captureMs <= nowMs) captureMs += FRAME_MS;
      capture();
    }
    const before = shown;
    while (frames[0]?.shownMs <= nowMs) shown = frames.shift();
    if (shown !== before) arrivals = [...arrivals, shown].slice(-REPORTED_ARRIVALS);
    if (shown !== before || (nowMs - reportedMs >= LEAD_REPORT_MS && pageRuns(nowMs) === nowMs)) {
      reportedMs = nowMs;
      if (random() >= reportLoss) reports.push({ atMs: hubRuns(sendReport(300, nowMs) + delayMs), arrivals });
    }
    while (running && reports[0]?.atMs <= nowMs) rendition.control.hear(reports.shift().arrivals, nowMs);
    if (nowMs % 100 === 0 && shown)
      samples.push({
        atMs: nowMs,
        ageMs: nowMs - shown.captureMs,
        bitrate: shown.bits * 30,
        width: shown.width,
        keyframes,
        narrow: rendition.narrowLeg() !== Leg.UNSPECIFIED,
      });
  }
  return samples;
}
