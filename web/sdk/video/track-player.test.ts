import { expect, test } from "@jest/globals";
import { RTP_PERIOD } from "../../../protocol/video/timestamp.ts";
import { whipTimer } from "./track-player.ts";

test("a WHIP sender's picture ages when its frames come later and later, across a wrap", () => {
  const timer = whipTimer();
  const ageOf = (sentMs, seenMs) => seenMs - timer((RTP_PERIOD - 9000 + sentMs * 90) % RTP_PERIOD, seenMs);
  expect([ageOf(0, 1080), ageOf(50, 1100), ageOf(200, 2150)].map(Math.round)).toEqual([0, 0, 900]);
});
