import { expect, test } from "@jest/globals";
import { SendQueue } from "./send-queue.ts";

test("a waiting reader gets the items in order, and then the end", async () => {
  const queue = new SendQueue(2);
  const reading = Array.fromAsync(queue);
  expect([1, 2, 3].map((item) => queue.push(item))).toEqual([true, true, true]);
  queue.end();
  expect([await reading, queue.push(4)]).toEqual([[1, 2, 3], false]);
});

test("an error reaches a waiting reader, and another only after what waited", async () => {
  const [idle, busy] = [new SendQueue(2), new SendQueue(2)];
  const waiting = idle.next();
  busy.push(1);
  for (const queue of [idle, busy]) queue.end(new Error("cut"));
  await expect(waiting).rejects.toThrow("cut");
  expect(await busy.next()).toEqual({ done: false, value: 1 });
  await expect(busy.next()).rejects.toThrow("cut");
});

test("one item too many drops what waited", async () => {
  const queue = new SendQueue(2);
  expect([1, 2, 3].map((item) => queue.push(item))).toEqual([true, true, false]);
  await expect(queue.next()).rejects.toThrow("2 messages behind");
});
