import { expect, test } from "@jest/globals";
import { MAX_FRAME_AGE_MS } from "../../../media/video/pipeline.ts";
import { Rendition } from "../../../media/video/rendition.ts";
import { testSignal } from "../../../test/support/cleanup.ts";
import { eventually } from "../../../test/support/eventually.ts";
import { pause } from "../../../util/async/lifetime.ts";
import { createLog } from "../../../util/log.ts";
import { RunningCamera } from "./camera.ts";
import { checkedSettings } from "./settings.ts";

const START_MS = 100_000_000;
const grey = () => ({ format: "rgb", width: 16, height: 16, data: new Uint8Array(768) });

function open(options = {}) {
  const clock = { ms: START_MS };
  const settings = checkedSettings("front", options);
  const running = new RunningCamera("front", options, settings, {
    log: createLog("test"),
    now: () => clock.ms,
    signal: testSignal(),
  });
  /** Returns the capture times of a new rendition's frames, from the start. */
  const watch = (jpeg = true) => {
    const times = [];
    const rendition = new Rendition({ small: false, jpeg }, settings);
    rendition.carriers.add({ ready: true, send: ({ captureMs }) => times.push(captureMs - START_MS) });
    running.pipeline.add(rendition, testSignal());
    return times;
  };
  return { problem: running.problem, clock, watch, send: running.camera.send };
}

test("an unwatched camera does not so much as read a picture", () => {
  const { send, problem } = open();
  let reads = 0;
  send(new Proxy(grey(), { get: () => reads++ }));
  expect([reads, problem.get()]).toEqual([0, ""]);
});

test.each([
  ["JPEG", true],
  ["H.264", false],
])("while one picture is being made into %s, only the newest waits", async (_title, jpeg) => {
  const { send, clock, watch } = open();
  const times = watch(jpeg);
  for (let count = 0; count < 4; count++) {
    clock.ms += 100;
    send(grey());
  }
  await eventually(() => expect(times).toEqual([100, 400]));
});

test("a picture from before the last is dropped, since its timestamp could not say so", async () => {
  const { send, clock, watch } = open();
  const times = watch();
  send(grey());
  await eventually(() => expect(times).toEqual([0]));
  clock.ms += 100;
  send(grey(), START_MS - 5000);
  clock.ms += 100;
  send(grey());
  await eventually(() => expect(times).toEqual([0, 200]));
});

test("a dead camera's last frame is repeated with its own time, and no longer once a timestamp could wrap", async () => {
  const { send, clock, watch } = open();
  const times = watch(false);
  send(grey());
  clock.ms += MAX_FRAME_AGE_MS;
  await eventually(() => expect(times).toEqual([0, 0]));
  clock.ms += 1000;
  await pause(900, testSignal());
  expect(times).toEqual([0, 0]);
});

test.each([
  ["the wall clock", 1.8e12],
  ["hours ago", 0],
  ["NaN", Number.NaN],
])("a capture time from %s is refused, since it could pass for fresh", (_title, captureMs) => {
  const { send, problem, watch } = open();
  watch();
  send(grey(), captureMs);
  expect(problem.get()).toContain("capture time");
});

test("H.264 that never has a keyframe is asked for one, and then named", () => {
  let asked = 0;
  const { send, problem, watch } = open({ onKeyframeRequest: () => asked++ });
  watch();
  const unit = { format: "h264", data: Uint8Array.of(0, 0, 0, 1, 0x41, 0x9a, 0x02) };
  send(unit);
  expect([asked, problem.get()]).toEqual([1, ""]);
  for (let count = 0; count < 600; count++) send(unit);
  expect(problem.get()).toContain("no IDR keyframes");
});
