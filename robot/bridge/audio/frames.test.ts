import { expect, test } from "@jest/globals";
import { eventually } from "../../../test/support/eventually.ts";
import { framer, inTurn } from "./frames.ts";

test("sound of any lengths becomes whole frames, each in a buffer of its own", () => {
  const frames = [];
  const cut = framer(3, (frame) => frames.push(frame));
  const pool = Int16Array.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
  for (const [from, to] of [
    [0, 1],
    [1, 1],
    [1, 8],
    [8, 10],
  ])
    cut(pool.subarray(from, to));
  pool.fill(0);
  expect(frames.map(({ buffer }) => [...new Int16Array(buffer)])).toEqual([
    [1, 2, 3],
    [4, 5, 6],
    [7, 8, 9],
  ]);
});

test("behind a stalled encoder only the newest frames wait", async () => {
  const taken = [];
  const stall = Promise.withResolvers();
  const push = inTurn(2, async ([number]) => {
    taken.push(number);
    await stall.promise;
  });
  for (let number = 1; number <= 9; number++) push(Int16Array.of(number));
  expect(taken).toEqual([1]);
  stall.resolve();
  await eventually(() => expect(taken).toEqual([1, 8, 9]));
});
