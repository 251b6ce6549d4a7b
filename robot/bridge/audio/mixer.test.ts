import { expect, test } from "@jest/globals";
import { Mixer } from "./mixer.ts";

function setUp() {
  const played = [];
  const mixer = new Mixer((frame) => played.push([...frame]));
  const voice = () => {
    const life = new AbortController();
    const say = mixer.add(life.signal);
    return { say: (...samples) => say(Int16Array.from(samples)), leave: () => life.abort() };
  };
  return { played, mixer, voice };
}

test("one voice passes at once, and nothing of it once it has left", () => {
  const { played, mixer, voice } = setUp();
  const only = voice();
  only.say(1, -2);
  only.leave();
  only.say(3, 4);
  expect(played).toEqual([[1, -2]]);
  expect(mixer.open.get()).toBe(false);
});

test("two voices are added up, and clip in place of wrapping", () => {
  const { played, voice } = setUp();
  const [a, b] = [voice(), voice()];
  a.say(1, 30_000, -30_000);
  b.say(2, 30_000, -30_000);
  expect(played).toEqual([[3, 32_767, -32_768]]);
});

test("a voice that stalls holds up another by six frames at most, and not once it has left", () => {
  const { played, voice } = setUp();
  const [live, stalled] = [voice(), voice()];
  for (let count = 1; count <= 8; count++) live.say(count);
  expect(played).toEqual([[1], [2]]);
  stalled.leave();
  live.say(9);
  expect(played.flat()).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
});
