import { expect, test } from "@jest/globals";
import { afterRight, afterTime, afterWrong, allowance, freshGuesses } from "./guess-limit.ts";

const HOUR_MS = 3600_000;

/** Guesses as fast as it is allowed for a year, and returns how many it made. */
function guessForAYear(sourceOf, each = () => {}) {
  let guesses = freshGuesses();
  let count = 0;
  for (let step = 0; step < 365.25 * 24 * 4; step++) {
    while (allowance(guesses, sourceOf(count)).attemptsRemaining > 0)
      guesses = afterWrong(guesses, sourceOf(count++));
    each(guesses);
    guesses = afterTime(guesses, HOUR_MS / 4);
  }
  return count;
}

test("a caller has three tries, then waits, twice as long each round", () => {
  let guesses = freshGuesses();
  const seen = [];
  for (let round = 0; round < 2; round++) {
    for (let i = 0; i < 3; i++) {
      guesses = afterWrong(guesses, "a");
      seen.push(Object.values(allowance(guesses, "a")));
    }
    expect(allowance(guesses, "b").attemptsRemaining).toBe(3);
    guesses = afterTime(guesses, allowance(guesses, "a").waitMs);
  }
  expect(seen).toEqual([
    [2, 0],
    [1, 0],
    [0, 30_000],
    [2, 0],
    [1, 0],
    [0, 60_000],
  ]);
});

test("a year of guessing from ever new addresses covers under 1% of the PINs", () => {
  const count = guessForAYear((n) => `address ${n}`);
  expect(count).toBeGreaterThan(8000);
  expect(count).toBeLessThan(10_000);
});

test("one address guessing for a year never locks the owner out", () => {
  let least = 3;
  guessForAYear(
    () => "attacker",
    (guesses) => {
      least = Math.min(least, allowance(guesses, "owner").attemptsRemaining);
    },
  );
  expect(least).toBe(3);
});

test("the right PIN clears that caller's count but gives no guess back", () => {
  const wrong = afterWrong(afterWrong(freshGuesses(), "a"), "a");
  expect(afterRight(wrong, "a")).toEqual({ budget: wrong.budget, callers: [] });
});
